"""NVIDIA's Multi-Process Service, as a peer. Only programs that are pointed at it use it."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .machine import TIMEOUT_S, output_of, wait_until


def find_control() -> str | None:
    path = os.pathsep.join([*os.get_exec_path(), "/usr/local/nvidia/bin"])
    return shutil.which("nvidia-cuda-mps-control", path=path)


class Service:
    def __init__(self, control: str, home: str) -> None:
        self.control = control
        self.env = os.environ | {
            "CUDA_MPS_PIPE_DIRECTORY": home,
            "CUDA_MPS_LOG_DIRECTORY": home,
            # It looks there for nvidia-cuda-mps-server.
            "PATH": os.pathsep.join([*os.get_exec_path(), os.path.dirname(control)]),
        }

    def ask(self, command: str) -> str:
        return output_of(self.control, env=self.env, text=f"{command}\n")

    def server_pids(self) -> list[str]:
        return [word for word in self.ask("get_server_list").split() if word.isdigit()]

    def quit(self) -> None:
        try:
            servers = self.server_pids()
        finally:
            self.ask("quit")
        wait_until(lambda: not any(map(_is_running, servers)), "the MPS server to end")


def _is_running(pid: str) -> bool:
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


@contextmanager
def serve(control: str) -> Iterator[Service]:
    with tempfile.TemporaryDirectory(prefix="fftd-mps-", ignore_cleanup_errors=True) as home:
        service = Service(control, home)
        # No pipes: the daemon that it leaves behind would hold them open.
        null = subprocess.DEVNULL
        subprocess.run(
            [control, "-d"],
            env=service.env,
            stdin=null,
            stdout=null,
            stderr=null,
            timeout=TIMEOUT_S,
            check=True,
        )
        try:
            yield service
        finally:
            service.quit()
