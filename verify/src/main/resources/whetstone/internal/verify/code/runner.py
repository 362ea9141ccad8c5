"""Builds and runs a program. The program may take this process over, so it is never told what is expected."""

from __future__ import annotations

import builtins
import marshal
import os
import resource
import site
import sys

import confinement
import plain_values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What sites such as LeetCode import for a solution, and the data sets from them take for granted.
PRELUDE = ["typing", "collections", "itertools", "functools", "heapq", "bisect", "math"]
PRELUDE_MODULES = [*PRELUDE, "sys", "re", "string", "random", "operator"]
SIGKILL = 9


def main() -> None:
    channel, settings = confinement.enter()
    task, program = confinement.loads(channel.read()), channel.read()
    site.setquit()
    sys.argv = ["main.py"]
    if task["task"] == "build":
        channel.write(build(task, program))
    elif task["task"] == "calls":
        Server(channel, settings).serve(task, program.decode())
    else:
        run_on_inputs(channel, settings, task["command"], program)


def build(task: dict[str, Any], source: bytes) -> bytes:
    """The files that the compiler wrote, or nothing if it failed."""
    os.mkdir("built")
    with open(task["file"], "wb") as file:
        file.write(source)
    if os.spawnv(os.P_WAIT, task["command"][0], task["command"]) != 0:
        return b""
    files = {}
    for folder, _, names in os.walk("built"):
        for name in names:
            with open(os.path.join(folder, name), "rb") as built:
                files[os.path.join(folder, name)] = built.read()
    return marshal.dumps(files)


def install(command: list[str], program: bytes) -> list[str]:
    """Writes out what was built. Returns the command, with the main class if it is Java's."""
    mains = []
    for path, content in marshal.loads(program).items():
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o700), "wb") as file:
            file.write(content)
        # The constants of a class that has main(String[]).
        if path.endswith(".class") and b"\0\4main" in content and b"([Ljava/lang/String;)V" in content:
            mains.append(path[len("built/") : -len(".class")].replace("/", "."))
    mains.sort(key=lambda name: (name != "Main", "$" in name, name))
    return command + mains[:1]


def run_on_inputs(channel: confinement.Channel, settings: dict[str, Any], command: list[str], program: bytes) -> None:
    """Answers each input with + and the output of a new process, or with - if that failed."""
    try:
        code = None if command else compile(program.decode(), "main.py", "exec", dont_inherit=True)
    except Exception:
        return
    if command:
        command = install(command, program)
    else:
        # Some ways in which multiprocessing starts a worker read the script again.
        with open("main.py", "wb") as script:
            script.write(program)
    channel.write(b"")
    while True:
        # Files, not pipes: fast readers ask for the size of their input, or map it.
        stdin, stdout = scratch_file(channel.read()), scratch_file(b"")
        child = os.fork()
        if child == 0:
            channel.close()
            os.dup2(stdin, 0)
            os.dup2(stdout, 1)
            if code is None:
                os.execv(command[0], command)
            # Returning lets the interpreter end as it would for a script: threads joined, buffers flushed.
            exec(code, module("__main__"))
            return
        _, status, usage = os.wait4(child, 0)
        # Process 2 under process 1 has a namespace of its own, so "all processes" are this sandbox's alone.
        if settings["sandboxed"] and (os.getpid(), os.getppid()) == (2, 1):
            try:
                os.kill(-1, SIGKILL)
            except ProcessLookupError:
                pass
        with open(stdout, "rb") as file:
            file.seek(0)
            output = file.read()
        os.close(stdin)
        within_limits = (
            usage.ru_utime + usage.ru_stime <= settings["seconds"]
            and peak_memory(usage) <= settings["memory"]
            and len(output) < settings["output"]
        )
        channel.write(b"+" + output if status == 0 and within_limits else b"-")
        # The next child would start with it, and be charged for it.
        del output


def scratch_file(content: bytes) -> int:
    descriptor = os.open(".stream", os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    os.unlink(".stream")
    with open(descriptor, "wb", closefd=False) as file:
        file.write(content)
    os.lseek(descriptor, 0, os.SEEK_SET)
    return descriptor


def peak_memory(usage: resource.struct_rusage) -> int:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def module(name: str) -> dict[str, Any]:
    sys.modules[name] = type(sys)(name)
    vars(sys.modules[name]).update(__file__="main.py", __builtins__=builtins)
    return vars(sys.modules[name])


def pieces(starter: str, source: str) -> list[Any]:
    """The program, compiled: whole code after the starter's, or a body that continues it, indented or not."""
    starter_lines = starter.rstrip() + "\n"
    readings = [[confinement.completed(starter), source]]
    if starter:
        readings += [[starter_lines + source], [starter_lines + "    " + source.replace("\n", "\n    ")]]
    for reading in readings:
        try:
            return [compile(piece, "main.py", "exec", dont_inherit=True) for piece in reading]
        except SyntaxError:
            continue
    raise SyntaxError


class Server(plain_values.Codec):
    """Holds a program, and does to it what the tests ask."""

    def __init__(self, channel: confinement.Channel, settings: dict[str, Any]) -> None:
        self.channel = channel
        self.output = settings["output"]
        self.memory = settings["memory"]
        self.stdout = scratch_file(b"")
        # Not __main__, so that a demonstration under `if __name__ == "__main__"` does not run.
        self.names = module("solution")
        self.handles: dict[int, Any] = {}
        self.copies: dict[int, Any] = {}

    def serve(self, task: dict[str, Any], source: str) -> None:
        os.dup2(self.stdout, 1)
        os.register_at_fork(after_in_child=self.channel.close)
        sys.setrecursionlimit(confinement.DEEPEST_RECURSION)
        if task["function"]:
            for library in map(__import__, PRELUDE):
                names = getattr(library, "__all__", dir(library))
                self.names.update({name: getattr(library, name) for name in names if not hasattr(builtins, name)})
            self.names.update({name: __import__(name) for name in PRELUDE_MODULES})
            # Else an empty program would solve a problem that asks for gcd.
            self.names.pop(task["function"], None)
        try:
            for piece in pieces(task["starter"], source):
                exec(piece, self.names)
            self.exchange(None)
        finally:
            # No waiting for threads that the program left.
            os._exit(1)

    def exchange(self, message: Any) -> Any:
        """Sends a message, then serves requests until the tests return a value to it."""
        while True:
            usage = resource.getrusage(resource.RUSAGE_SELF)
            if peak_memory(usage) > self.memory or os.fstat(self.stdout).st_size >= self.output:
                os._exit(1)
            self.channel.write(confinement.dumps(message))
            operation, content = confinement.loads(self.channel.read())
            self.copies = {}
            if operation == "return":
                return self.decode(content)
            try:
                message = ["return", *self.perform(operation, self.decode(content))]
            except Exception as error:
                message = ["raise", self.encode(type(error)), str(error)]

    def perform(self, operation: str, operands: list[Any]) -> tuple[Any, list[Any]]:
        """The result, and each argument that was changed in place, with its position."""
        if operation == "call":
            function, arguments, keywords = operands
            given = [*arguments, *keywords.values()]
            before = [self.encode(argument) for argument in given]
            result = self.encode(function(*arguments, **keywords))
            after = [self.encode(argument) for argument in given]
            return result, [[index, now] for index, now in enumerate(after) if now != before[index]]
        operations: dict[str, Any] = {
            "name": self.named,
            "function": self.function,
            "apply": lambda function, arguments: function(*arguments),
            "getitem": lambda target, key: target[key],
            "setitem": lambda target, key, value: target.__setitem__(key, value),
            "state": lambda target: [type(target).__name__, plain_values.attributes(target)],
        }
        return self.encode((operations.get(operation) or getattr(builtins, operation))(*operands)), []

    def named(self, name: str) -> Any:
        if name not in self.names:
            raise NameError(name)
        return self.names[name]

    def function(self, name: str) -> Any:
        solution = self.names.get("Solution")
        return getattr(solution(), name) if solution and hasattr(solution, name) else self.named(name)

    def encode_object(self, value: Any) -> dict[str, Any]:
        if isinstance(value, type) and issubclass(value, Exception):
            lineage = [kind.__name__ for kind in value.__mro__ if issubclass(kind, Exception)]
            return {"exception": lineage}
        if isinstance(value, type) and plain_values.is_builtin(value):
            return {"type": value.__name__}
        self.handles[id(value)] = value
        return {"handle": id(value)}

    def decode_object(self, tag: str, content: Any) -> Any:
        if tag == "handle":
            return self.handles[content]
        if tag == "builtin":
            return getattr(builtins, content)
        if tag == "iterator":
            return iter(self.decode(content))
        if tag == "callback":
            return lambda *arguments, **keywords: self.exchange(["call", self.encode([content, arguments, keywords])])
        number, name, attributes = content
        if attributes is not None:
            self.copies[number] = copy = object.__new__(self.names.get(name) or type(name, (), {}))
            for attribute, value in self.decode(attributes).items():
                object.__setattr__(copy, attribute, value)
        return self.copies[number]
