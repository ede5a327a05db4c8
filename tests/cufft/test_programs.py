"""The programs of programs.c, relinked and preloaded."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from cases import assert_close
from libraries import HAS_GPU, LIBRARY, NO_GPU, PROGRAMS, complaints, real_cufft_path
from service import Service

import rig

SAMPLES = np.arange(32) ** 2 - 1j * np.arange(32)
SPECTRUM = np.fft.fft(SAMPLES)
COLUMNS = np.fft.fft(SAMPLES.reshape(8, 4), axis=0).ravel()
PACKED = np.fft.fft(SAMPLES.reshape(4, 8), axis=1).ravel()

needs_gpu = pytest.mark.skipif(not HAS_GPU, reason=NO_GPU)
ON_DEVICE = ["relinked-mock", "relinked-cuda", "linked-cuda"]
each_build = pytest.mark.parametrize(
    "build",
    [
        pytest.param(build, marks=[needs_gpu] if "cuda" in build else [])
        for build in ["relinked-host", "linked-11", "linked-12", *ON_DEVICE]
    ],
)


def preloading():
    """By its name alone, since a path in LD_PRELOAD can hold no space."""
    path = ":".join(filter(None, [str(rig.BUILD), os.environ.get("LD_LIBRARY_PATH")]))
    return {"LD_PRELOAD": LIBRARY.name, "LD_LIBRARY_PATH": path}


def output_of(command, variables):
    options = {"capture_output": True, "text": True, "timeout": rig.TIMEOUT_S}
    done = subprocess.run(command, env=os.environ | variables, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout, complaints(done.stderr)


def assert_prints(text, *arrays):
    assert_close(np.array(text.split(), "f4").view("c8"), np.concatenate(arrays))


def run(build, program, *arrays):
    """It must print these arrays. Gives what the library said."""
    variables = preloading() if build.startswith("linked") else {}
    text, said = output_of([PROGRAMS / build, program], variables)
    assert_prints(text, *arrays)
    return said


@each_build
def test_one_plan_is_used_before_and_after_a_reset(build):
    said = run(build, "reset", SPECTRUM, SPECTRUM, SPECTRUM)
    assert ["default stream takes its place" in line for line in said] == [True] * (
        build in ON_DEVICE
    )


@each_build
def test_a_launch_with_no_threads_spoils_nothing_and_keeps_its_error(build):
    assert run(build, "launch", SPECTRUM) == []


@each_build
def test_columns_with_embeds(build):
    assert run(build, "columns", COLUMNS) == []


@each_build
def test_null_embeds_make_them_packed_rows_with_one_warning(build):
    (line,) = run(build, "columns-without-embeds", PACKED, PACKED)
    assert "istride 4, idist 1, ostride 4 and odist 1 are ignored" in line


@each_build
def test_one_embed_without_the_other_is_refused(build):
    first, second = run(build, "columns-with-one-embed", COLUMNS)
    assert "only the input has an embed" in first
    assert "only the output has an embed" in second


@needs_gpu
@pytest.mark.parametrize(
    ("program", "arrays"),
    [
        ("columns", [COLUMNS]),
        ("columns-without-embeds", [PACKED, PACKED]),
        ("columns-with-one-embed", [COLUMNS]),
    ],
)
def test_cufft_itself_does_the_same(program, arrays):
    assert_prints(output_of([PROGRAMS / "linked-cuda", program], {})[0], *arrays)


@each_build
def test_2048_x_1600_over_2000_x_1600_is_refused(build):
    (line,) = run(build, "overrun", COLUMNS)
    if build in ON_DEVICE:
        assert line == (
            "the input needs 26214400 bytes (2048 x 1600 complex64), "
            "but its device allocation ends after 25600000"
        )
    else:
        assert line.startswith("the input of 26214400 bytes")


def test_no_call_of_a_preloaded_program_reaches_cufft():
    assert output_of([PROGRAMS / "linked-12", "unsupported"], preloading()) == (
        "1\n16\n16\n",
        ["cufftXtGetSizeMany() is not supported"],
    )


def test_every_call_of_a_worker_does(tmp_path):
    worker = shutil.copy(PROGRAMS / "linked-12", tmp_path / "fftd-worker-cuda")
    (tmp_path / "mock").symlink_to(PROGRAMS / "mock")
    longest = "real cufftXtGetSizeMany 1 2 3 4 5 6 7 8 9 10 11 12 13 14\n0\n"
    expected = "real cufftDestroy\n0\n" + 2 * longest
    assert output_of([worker, "unsupported"], preloading()) == (expected, [])


def test_an_fftd_that_inherits_the_preload_serves_on_its_own_device(monkeypatch):
    with rig.private_socket() as fftctl:
        for name, value in (preloading() | {"FFTD_SOCKET": str(fftctl.socket)}).items():
            monkeypatch.setenv(name, value)
        service = Service(fftctl, None)
        with service.running():
            with open(f"/proc/{service.worker()['pid']}/maps") as maps:
                assert LIBRARY.name in maps.read()
            assert run("linked-12", "columns", COLUMNS) == []
            assert service.status()["jobs"]["completed"] == 1


def test_fftctl_run_keeps_the_preload_from_its_daemon():
    command = [
        rig.BUILD / "fftctl",
        "run",
        "--",
        "sh",
        "-c",
        'echo "$FFTD_SOCKET $LD_PRELOAD"; cat',
    ]
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | preloading(), **options) as process:
        socket, preload = process.stdout.readline().split()
        pid = rig.Fftctl(Path(socket)).json("status")["pid"]
        assert b"LD_PRELOAD" not in Path(f"/proc/{pid}/environ").read_bytes()
        assert preload == LIBRARY.name


def exports(path):
    if not shutil.which("nm"):
        pytest.skip("needs nm, from binutils")
    listing = subprocess.check_output(["nm", "-D", "--defined-only", path], text=True)
    return set(re.findall(r" T (\w+)", listing))


def test_it_exports_only_cuffts_names_and_links_no_cuda():
    assert all(name.startswith(("cufft", "__cufft")) for name in exports(LIBRARY))
    assert not re.search(r"^\s*libcu", subprocess.check_output(["ldd", LIBRARY], text=True), re.M)


def test_it_has_every_function_of_the_real_cufft():
    if not (path := real_cufft_path()):
        pytest.skip("built without a CUDA toolkit")
    theirs = exports(path)
    assert "cufftXtExec" in theirs
    assert theirs - exports(LIBRARY) == set()
