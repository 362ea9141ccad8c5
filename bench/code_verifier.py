"""Runs the MBPP and HumanEval reference solutions through the code verifier, and through plain Python.

Plain Python is the usual harness: one unconfined process for the solution with its tests appended. It is the
measure of speed, and of which verdicts are right. With --mutants, each solution has one operator or number changed.
"""

import argparse
import ast
import gzip
import json
import queue
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

SWAPS: dict[type, type] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.And: ast.Or,
    ast.Or: ast.And,
}
# Python's own limits for a mutant that loops or grows without end, and the verifier's seed.
PREAMBLE = (
    "import random as _r, resource as _l; _r.seed(0); "
    "_l.setrlimit(_l.RLIMIT_AS, (1 << 30,) * 2); _l.setrlimit(_l.RLIMIT_CPU, ({0},) * 2)"
)


@dataclass(frozen=True)
class Case:
    name: str
    answer: dict[str, Any]
    response: str
    program: str


def mbpp(data: Path) -> list[Case]:
    rows = map(json.loads, (data / "corpora/mbpp.jsonl").read_text(encoding="utf-8").splitlines())
    return [
        Case(
            f"MBPP/{row['task_id']}",
            {"assertions": row["test_list"], "setup": row["test_setup_code"]},
            row["code"],
            row["code"],
        )
        for row in rows
    ]


def humaneval(data: Path) -> list[Case]:
    rows = map(json.loads, gzip.decompress((data / "benchmarks/humaneval.jsonl.gz").read_bytes()).splitlines())
    return [
        Case(
            row["task_id"],
            {
                "assertions": [f"{row['test']}\ncheck({row['entry_point']})"],
                "starter": row["prompt"],
                "entry_point": row["entry_point"],
            },
            row["canonical_solution"],
            row["prompt"] + row["canonical_solution"],
        )
        for row in rows
    ]


def mutants(cases: list[Case]) -> list[Case]:
    """One for each solution that has something to change. The helpers in a starter are left alone."""
    changed = []
    for case in cases:
        tree = ast.parse(case.program)
        sites: list[tuple[ast.AST, str, Any]] = []
        for node in ast.walk(tree.body[-1] if "starter" in case.answer else tree):
            if isinstance(node, ast.Constant) and type(node.value) is int:
                sites.append((node, "value", node.value + 1))
            elif isinstance(node, ast.Compare) and type(node.ops[0]) in SWAPS:
                sites.append((node, "ops", [SWAPS[type(node.ops[0])](), *node.ops[1:]]))
            elif isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign) and type(node.op) in SWAPS:
                sites.append((node, "op", SWAPS[type(node.op)]()))
        if sites:
            setattr(*random.Random(case.name).choice(sites))
            source = ast.unparse(tree)
            answer = case.answer | {"time_limit": 1}
            changed.append(replace(case, answer=answer, response=f"```python\n{source}\n```", program=source))
    return changed


def plain_python(case: Case) -> bool:
    preamble = PREAMBLE.format(case.answer.get("time_limit", 60))
    source = "\n".join([preamble, case.program, case.answer.get("setup", ""), *case.answer["assertions"]])
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-S", "-c", source]
        return subprocess.run(command, cwd=folder, env={"PYTHONHASHSEED": "0"}, capture_output=True).returncode == 0


class Whetstone:
    """A `whetstone verify -` for each worker, which sends a line and waits for its verdict."""

    def __init__(self, launcher: str, workers: int) -> None:
        self.idle: queue.Queue[subprocess.Popen[str]] = queue.Queue()
        for _ in range(workers):
            pipe = subprocess.PIPE
            self.idle.put(subprocess.Popen([launcher, "verify", "-"], stdin=pipe, stdout=pipe, text=True))
            # Starting the JVM, and building the jar if need be, is not timed.
            for _ in range(self.idle.qsize()):
                self.passes(Case("start", {"assertions": ["assert one == 1"]}, "one = 1", ""))

    def passes(self, case: Case) -> bool:
        process = self.idle.get()
        try:
            assert process.stdin and process.stdout
            line = {"verifier": "code", "answer": json.dumps(case.answer), "response": case.response}
            print(json.dumps(line), file=process.stdin, flush=True)
            verdict = json.loads(process.stdout.readline())
        finally:
            self.idle.put(process)
        if verdict["correct"] is None:
            raise SystemExit(f"{case.name} has no verdict: {verdict['status']}")
        return bool(verdict["correct"])


def timed(passes: Callable[[Case], bool], cases: list[Case], workers: int) -> tuple[set[str], float]:
    """The cases that fail, and how many cases were run each second."""
    start = time.perf_counter()
    with ThreadPoolExecutor(workers) as pool:
        verdicts = list(pool.map(passes, cases))
    failed = {case.name for case, passed in zip(cases, verdicts, strict=True) if not passed}
    return failed, len(cases) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with corpora/mbpp.jsonl and benchmarks/humaneval.jsonl.gz")
    parser.add_argument("--mutants", action="store_true", help="run changed solutions instead")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--whetstone", default=str(Path(__file__).resolve().parent.parent / "whetstone"))
    options = parser.parse_args()
    whetstone = Whetstone(options.whetstone, options.workers)
    for name, cases in {"MBPP": mbpp(options.data), "HumanEval": humaneval(options.data)}.items():
        cases = mutants(cases) if options.mutants else cases
        ours, our_rate = timed(whetstone.passes, cases, options.workers)
        plain, plain_rate = timed(plain_python, cases, options.workers)
        print(f"{name}: {len(cases)} programs")
        print(f"  sandbox:      {len(cases) - len(ours)} pass, {our_rate:.1f} a second")
        print(f"  plain Python: {len(cases) - len(plain)} pass, {plain_rate:.1f} a second")
        print(f"  speed ratio:  {our_rate / plain_rate:.2f}")
        print(f"  pass only in the sandbox: {sorted(plain - ours)}")
        print(f"  fail only in the sandbox: {sorted(ours - plain)}")
        if not options.mutants:
            print(f"  fail in both: {sorted(ours & plain)}", flush=True)


if __name__ == "__main__":
    main()
