"""The package installs into a fresh environment, and needs nothing of the checkout's."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import rig

PYTHONS = [sys.executable, *os.environ.get("FFTD_TEST_PYTHONS", "").split()]

USE = """
import sys, fftd
assert list(fftd.fft.rfft([1, 1, 1, 1])) == [4, 0, 0]
assert fftd.signal.welch([1, -1] * 200)[1].argmax() == 128
paths = {line.split()[-1] for line in open("/proc/self/maps")}
ours = [path for path in paths if "libfftd" in path or "libprotobuf-c" in path]
assert len(ours) == 2 and all(path.startswith(sys.prefix) for path in ours), ours
from importlib.metadata import version
assert version("fftd") == fftd.__version__
"""
TYPED_USE = """
import fftd
x = fftd.empty((4, 8), "float32")
frequencies, powers = fftd.signal.welch(fftd.fft.irfft(fftd.fft.rfft(x, norm="ortho"), out=x))
fftd.fft.dctn(x, norm="orhto")
"""


class Environment:
    def __init__(self, python: str, directory: Path) -> None:
        self.directory = directory
        subprocess.run([python, "-m", "venv", directory / "venv"], check=True)

    def run(self, *arguments, code=0, **variables):
        inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "FFTD_BUILD")}
        done = subprocess.run(
            [self.directory / "venv/bin/python", "-B", *arguments],
            cwd=self.directory,
            env=inherited | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    def install(self, *requirements):
        self.run("-m", "pip", "install", "--no-compile", *requirements)


def the_wheel():
    (wheel,) = rig.BUILD.glob("fftd-*.whl")
    return wheel


@pytest.mark.parametrize("python", PYTHONS)
def test_the_wheel_passes_the_quick_tests_with_current_numpy_and_scipy(python, tmp_path, home):
    environment, jobs = Environment(python, tmp_path), home.jobs()
    environment.install(the_wheel())
    environment.run("-c", USE)
    assert home.jobs() == jobs + 2

    environment.install("scipy", "pytest")
    pytest_command = "-m", "pytest", "-q", "-p", "no:cacheprovider", rig.ROOT / "tests/python"
    report = environment.run(*pytest_command, FFTD_TEST_INSTALLED="1", FFTD_BUILD=str(rig.BUILD))
    print(environment.run("-V").strip(), report.splitlines()[-1])


def test_it_installs_from_a_git_url(tmp_path):
    if not (rig.ROOT / ".git").exists():
        pytest.skip("this copy of the source is not a git repository")
    environment = Environment(sys.executable, tmp_path)
    environment.install(f"git+file://{rig.ROOT}#subdirectory=client/python")
    environment.run("-c", USE)


def test_the_types_hold_against_numpys_and_catch_a_mistake(tmp_path):
    (tmp_path / "use.py").write_text(TYPED_USE)
    options = ["--strict", "--ignore-missing-imports", "--no-warn-unused-ignores"]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options, rig.ROOT / "client/python/fftd", "use.py"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    errors = [line for line in done.stdout.splitlines() if ": error:" in line]
    assert len(errors) == 1 and errors[0].startswith("use.py:5:"), done.stdout + done.stderr
