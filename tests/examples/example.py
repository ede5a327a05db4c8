"""Running an example against a private fftd, and judging its numbers."""

import os
import shutil
import subprocess
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

from rig import BUILD, ROOT, TIMEOUT_S, Fftctl

SOURCES = ROOT / "client/examples"


def environment(fftctl: Fftctl) -> dict[str, str]:
    libraries = filter(None, [str(BUILD), os.environ.get("LD_LIBRARY_PATH")])
    return os.environ | {"FFTD_SOCKET": str(fftctl.socket), "LD_LIBRARY_PATH": ":".join(libraries)}


def run(fftctl: Fftctl, command: list[Any], data: bytes, code: int = 0) -> bytes:
    """Gives what it printed: on stdout if it is to succeed, and otherwise on stderr."""
    done = subprocess.run(
        command,
        input=data,
        env=environment(fftctl),
        capture_output=True,
        timeout=TIMEOUT_S,
        check=False,
    )
    assert done.returncode == code, done.stderr
    assert not (done.stdout if code else done.stderr)
    return done.stderr if code else done.stdout


def require(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed: `make test-examples` installs it")


def assert_close(result: NDArray[Any], reference: NDArray[Any]) -> None:
    tolerance = 2e-6 if np.finfo(result.dtype).bits == 32 else 5e-15
    assert result.shape == reference.shape
    assert np.linalg.norm(result - reference) <= tolerance * np.linalg.norm(reference)
