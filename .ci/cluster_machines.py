"""A Spark master, two workers and an S3 server on loopback, as far apart as one machine allows."""

import json
import os
import random
import signal
import socket
import socketserver
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyspark

ROOT = Path(__file__).resolve().parent.parent
JAR = ROOT / "jobs/target/whetstone.jar"
SPARK = Path(pyspark.__path__[0])
WORKERS = ("127.0.0.2", "127.0.0.3")
KEY, SECRET, REGION = "tester", "loopback-secret", "us-east-1"

# Every JVM here is short-lived, and they share the cores.
QUICK = " ".join(x for x in (ROOT / ".mvn/test-jvm.options").read_text().splitlines() if x.startswith("-"))


def wait_for(what: str, condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 180
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited in vain for {what}")
        time.sleep(0.05)


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def free_port(*offsets: int) -> int:
    """A port that is free, as are those at these offsets. All lie below the range that the kernel hands out."""
    while True:
        port = random.randrange(12000, 22000)
        try:
            for offset in (0, *offsets):
                socket.create_server(("127.0.0.1", port + offset)).close()
            return port
        except OSError:
            continue


@dataclass(frozen=True)
class Held:
    """An executor that waits at its Gate: with a task's work done (`worked`), or amid its verdicts."""

    pid: int
    event: str
    attempt: int
    worker: str


@dataclass(frozen=True)
class Submission:
    status: int
    errors: str
    events: list[dict[str, Any]]


class Machines(ExitStack):
    """Of `work`, a worker sees `shared` and its own folder. Whatever else it writes there is private to it."""

    def __init__(self, work: Path) -> None:
        super().__init__()
        self.work = work
        self.driver = work / "driver"
        self.shared = work / "shared"
        for folder in (self.driver, self.shared, work / "logs"):
            folder.mkdir(parents=True)
        self.master_port = free_port()
        self.s3_port = free_port(1, 2, 3, 10000, 10001, 10002, 10003)
        self.workers: dict[int, str] = {}

        # Bound and deaf, so that a request to the hub fails.
        hub = self.enter_context(socket.socket())
        hub.bind(("127.0.0.1", 0))
        self.environment = {
            **{
                name: os.environ[name] for name in ("PATH", "HOME", "JAVA_HOME", "WHETSTONE_WEED") if name in os.environ
            },
            "SPARK_HOME": str(SPARK),
            "SPARK_SCALA_VERSION": "2.13",
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_DAEMON_JAVA_OPTS": f"{QUICK} -XX:+UseSerialGC -Dspark.master.rest.enabled=false",
            "SPARK_LAUNCHER_OPTS": QUICK,
            "OPT_OUT_TRACKING": "true",
            "AWS_EC2_METADATA_DISABLED": "true",
            "HF_HOME": str(self.driver / "hub"),
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}",
        }

    def start(self) -> None:
        self.spawn("s3", [ROOT / ".ci/s3-server", self.work / "s3", self.s3_port])
        daemon = ["bash", SPARK / "bin/spark-class"]
        master = ["org.apache.spark.deploy.master.Master", "--host", "127.0.0.1", "--port", self.master_port]
        self.spawn("master", [*daemon, *master, "--webui-port", 0])
        wait_for("the master", lambda: listens(self.master_port))
        for host in WORKERS:
            own = self.work / host
            own.mkdir()
            apart: list[object] = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/"]
            apart += ["--tmpfs", ROOT, "--tmpfs", self.work, "--chdir", own]
            for seen in (SPARK, self.shared, own):
                apart += ["--bind", seen, seen]
            worker = ["org.apache.spark.deploy.worker.Worker", "--host", host, "--webui-port", 0, "--work-dir", own]
            worker += ["--cores", 1, "--memory", "4g", f"spark://127.0.0.1:{self.master_port}"]
            more = {"SPARK_LOCAL_IP": host, "SPARK_LOCAL_DIRS": str(own / "scratch")}
            self.workers[self.spawn(host, [*apart, *daemon, *worker], more).pid] = host
        wait_for("the workers", lambda: self.log("master").read_text().count("Registering worker") >= len(WORKERS))
        wait_for("the S3 server", lambda: listens(self.s3_port))

    def log(self, name: str) -> Path:
        return self.work / "logs" / f"{name}.log"

    def spawn(
        self, name: str, command: Sequence[object], more: dict[str, str] | None = None
    ) -> subprocess.Popen[bytes]:
        """Starts a process in a group of its own, which ends with these machines."""
        with self.log(name).open("w") as log:
            process = subprocess.Popen(
                [str(word) for word in command],
                cwd=self.driver,
                env=self.environment | (more or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

        def stop() -> None:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

        self.callback(stop)
        return process

    def submit(
        self,
        name: str,
        profile: str,
        arguments: Sequence[object],
        variables: dict[str, str] | None = None,
        watch: Callable[[Held], None] = lambda held: None,
    ) -> Submission:
        """Runs Whetstone under a profile of conf/. An executor goes on from its Gate once `watch` has returned."""
        events = self.work / "logs" / name
        events.mkdir()
        workers, faults = self.workers, []

        class Keeper(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                try:
                    # An executor that was killed may leave a connection with nothing in it.
                    for pid, event, attempt in map(bytes.split, self.rfile.readline().splitlines()):
                        watch(Held(int(pid), event.decode(), int(attempt), workers[os.getpgid(int(pid))]))
                except ProcessLookupError:
                    pass
                except Exception as fault:
                    faults.append(fault)

        with socketserver.TCPServer(("127.0.0.1", 0), Keeper) as gate:
            settings = {
                "spark.ui.enabled": "false",
                "spark.eventLog.enabled": "true",
                "spark.eventLog.dir": events,
                "spark.eventLog.compress": "false",
                "spark.eventLog.rolling.enabled": "false",
                "spark.driver.extraJavaOptions": QUICK,
                "spark.executor.extraJavaOptions": QUICK,
                "spark.hadoop.fs.s3a.endpoint": f"http://127.0.0.1:{self.s3_port}",
                "spark.hadoop.fs.s3a.endpoint.region": REGION,
                "spark.hadoop.fs.s3a.path.style.access": "true",
                "spark.hadoop.fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
                "spark.hadoop.fs.s3a.access.key": KEY,
                "spark.hadoop.fs.s3a.secret.key": SECRET,
            }
            if profile == "standalone":
                settings |= {
                    "spark.master": f"spark://127.0.0.1:{self.master_port}",
                    "spark.cores.max": len(WORKERS),
                    "spark.scheduler.maxRegisteredResourcesWaitingTime": "180s",
                    "spark.plugins": "Gate",
                    "spark.gate.port": gate.server_address[1],
                }
            variables = variables or {}
            on_s3 = any(str(word).startswith("s3a:") for word in (*arguments, *variables.values()))
            jars = [self.driver / "plugin.jar", *(s3_jars() if on_s3 else [])]
            command = ["bash", SPARK / "bin/spark-submit", "--properties-file", ROOT / f"conf/spark-{profile}.conf"]
            for key, value in settings.items():
                command += ["--conf", f"{key}={value}"]
            command += ["--jars", ",".join(map(str, jars)), JAR]
            threading.Thread(target=gate.serve_forever, daemon=True).start()
            try:
                status = self.spawn(name, [*command, *arguments], variables).wait(timeout=900)
            finally:
                gate.shutdown()
        if faults:
            raise faults[0]
        lines = [line for file in events.glob("[!.]*") for line in file.read_text().splitlines()]
        return Submission(status, self.log(name).read_text(), [json.loads(line) for line in lines])


def s3_jars() -> list[Path]:
    """The launcher's jars that Spark lacks: Hadoop's S3 driver, and the AWS SDK."""
    artifacts = {jar.name.rsplit("-", 1)[0] for jar in SPARK.glob("jars/*.jar")}
    return [jar for jar in JAR.parent.glob("spark/*.jar") if jar.name.rsplit("-", 1)[0] not in artifacts]
