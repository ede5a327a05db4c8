"""Programs that run with libfftd-fftw.so, and a private fftd that a test may harm."""

import json
import os
import re
import secrets
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import service

import rig

SEED = int(os.environ.get("FFTD_TEST_SEED", secrets.randbits(32)))
LIBRARY = rig.BUILD / "libfftd-fftw.so"
# A sanitized library can be loaded only after ASan's runtime.
RUNTIMES = re.findall(r"/\S*libasan\S*", subprocess.check_output(["ldd", LIBRARY], text=True))


class Daemon:
    """Starts out absent."""

    def __init__(self, fftctl: rig.Fftctl) -> None:
        self.fftctl, self.service = fftctl, service.Service(fftctl, None)
        self.process: subprocess.Popen[bytes] | None = None

    def environment(self, *others: Path, **variables: str) -> dict[str, str]:
        """For the preload. Variables are named without FFTD_FFTW_."""
        return {k: v for k, v in os.environ.items() if not k.startswith("FFTD_FFTW_")} | {
            "LD_PRELOAD": " ".join(map(str, [*RUNTIMES, LIBRARY, *others])),
            "ASAN_OPTIONS": "detect_leaks=0:quarantine_size_mb=0",
            "OPENBLAS_NUM_THREADS": "1",
            "FFTD_SOCKET": str(self.fftctl.socket),
            **{f"FFTD_FFTW_{name}": value for name, value in variables.items()},
        }

    def start(self, config: str = "", env: dict[str, str] | None = None) -> None:
        path = self.fftctl.socket.with_name("fftd.conf")
        path.write_text(self.service.config + config)
        options = ["--socket", self.fftctl.socket, "--config", path, "--backend", service.BACKEND]
        self.process = subprocess.Popen([rig.BUILD / "fftd", *map(str, options)], env=env)
        self.fftctl.run("health", "--wait", rig.TIMEOUT_S // 2)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def jobs(self, which: str = "completed") -> int:
        return int(self.service.status()["jobs"][which])

    def plans(self) -> int:
        return int(self.service.status()["plan_handles"])

    @contextmanager
    def stopped(self, pid: int | None = None) -> Iterator[None]:
        """fftd itself, unless another process is named."""
        assert self.process
        pid = pid or self.process.pid
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)

    @contextmanager
    def killed_during_next_job(self) -> Iterator[None]:
        """The block sets off a job, and must not wait for it."""
        with self.stopped(self.service.worker()["pid"]):
            yield
            rig.eventually(lambda: self.jobs("unfinished"))
            self.kill()


@contextmanager
def private_daemon() -> Iterator[Daemon]:
    with rig.private_socket() as fftctl:
        daemon = Daemon(fftctl)
        try:
            yield daemon
        finally:
            daemon.kill()


class Program:
    """A process that is spoken to in lines."""

    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        self.errors = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self.process = subprocess.Popen(
            command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.errors
        )
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout

    def __enter__(self) -> "Program":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        with self.process, self.errors:
            pass

    def write(self, data: bytes) -> None:
        self.input.write(data)
        self.input.flush()

    def read_line(self) -> bytes:
        assert select.select([self.output], [], [], rig.TIMEOUT_S)[0], self.said()
        line = self.output.readline()
        assert line, self.said()
        return line

    def said(self) -> str:
        self.errors.seek(0)
        return self.errors.read()

    def report(self) -> list[str]:
        return re.findall(r"^libfftd-fftw\[\d+\]: (.*)", self.said(), re.MULTILINE)

    def finish(self, code: int = 0) -> None:
        self.input.close()
        assert self.process.wait(rig.TIMEOUT_S) == code, self.said()

    # For caller.py.

    def send(self, *command: object) -> None:
        self.write(json.dumps(command).encode() + b"\n")

    def receive(self) -> Any:
        answer = json.loads(self.read_line())
        if "error" in answer:
            raise AssertionError(answer["error"])
        return answer["result"]

    def ask(self, *command: object) -> Any:
        self.send(*command)
        return self.receive()


def caller(daemon: Daemon, *others: Path, **variables: str) -> Program:
    """Unless told otherwise, it offers fftd every transform."""
    command = [sys.executable, "-B", str(Path(__file__).with_name("caller.py")), str(SEED)]
    return Program(command, daemon.environment(*others, **({"MIN_BYTES": "0"} | variables)))


def impulse(daemon: Daemon, **variables: str) -> list[str]:
    """Runs impulse.c, which transforms 4096 bytes, and returns what the library said."""
    command = [str(rig.BUILD / "tests/fftw-impulse")]
    with Program(command, daemon.environment(**variables)) as program:
        program.finish()
        return program.report()
