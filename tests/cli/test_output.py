"""The output is written whole or not at all, and whatever is not a plain file stays what it is."""

import io
import os
import resource
import signal
import stat
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

from rig import TIMEOUT_S


def assert_holds_spectrum(file, array):
    np.testing.assert_allclose(np.load(file), np.fft.fft(array), atol=1e-12)


def test_file_is_what_numpy_would_write(fftctl, ramp):
    fftctl.run("fft", "in.npy", "out.npy")
    np.save("again.npy", np.load("out.npy"))
    assert Path("out.npy").read_bytes() == Path("again.npy").read_bytes()


def test_output_may_be_the_input(fftctl, ramp):
    fftctl.run("fft", "in.npy", "in.npy")
    assert_holds_spectrum("in.npy", ramp)
    assert os.listdir() == ["in.npy"]


def test_new_file_follows_umask_and_old_one_keeps_its_permissions(fftctl, ramp):
    fftctl.run("fft", "in.npy", "out.npy", umask=0o027)
    assert stat.S_IMODE(os.stat("out.npy").st_mode) == 0o640
    os.chmod("out.npy", 0o600)
    fftctl.run("fft", "in.npy", "out.npy", umask=0o022)
    assert stat.S_IMODE(os.stat("out.npy").st_mode) == 0o600


@pytest.mark.parametrize("target_exists", [False, True])
def test_links_are_followed(fftctl, ramp, target_exists):
    os.mkdir("sub")
    os.symlink("sub/link", "out.npy")
    os.symlink("target.npy", "sub/link")
    if target_exists:
        Path("sub/target.npy").write_text("old")
    fftctl.run("fft", "in.npy", "out.npy")
    assert os.path.islink("out.npy") and os.path.islink("sub/link")
    assert_holds_spectrum("sub/target.npy", ramp)


def test_fifo_is_written_to(fftctl, ramp):
    os.mkfifo("fifo")
    with open(os.open("fifo", os.O_RDONLY | os.O_NONBLOCK), "rb") as fifo:
        fftctl.run("fft", "in.npy", "fifo")
        assert_holds_spectrum(io.BytesIO(fifo.read()), ramp)
    assert Path("fifo").is_fifo()


def test_open_file_without_a_name_is_written_to(fftctl, ramp):
    with tempfile.TemporaryFile(dir=".") as file:
        fftctl.run("fft", "in.npy", f"/dev/fd/{file.fileno()}", pass_fds=[file.fileno()])
        assert_holds_spectrum(file, ramp)
    assert os.listdir() == ["in.npy"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [("absent/out.npy", "No such file"), (".", "Is a directory"), ("loop", "symbolic links")],
)
def test_path_that_cannot_be_written(fftctl, ramp, path, cause):
    os.symlink("loop", "loop")
    assert cause in fftctl.refusal("fft", "in.npy", path)
    assert sorted(os.listdir()) == ["in.npy", "loop"]


@pytest.mark.parametrize("line", ["fft in.npy -", "status", "status --json"])
def test_full_standard_output_is_a_failure(fftctl, ramp, line):
    with open("/dev/full", "wb") as full:
        assert "No space left" in fftctl.refusal(*line.split(), stdout=full)


def test_write_that_fails_half_way_keeps_the_old_file(fftctl):
    """The limit has room for the output's buffer, which counts too, but not for its header."""
    array = np.ones(1 << 17, complex)
    np.save("in.npy", array)
    Path("out.npy").write_text("old")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (array.nbytes, array.nbytes))

    sentence = fftctl.refusal("fft", "in.npy", "out.npy", preexec_fn=limit_file_size)
    assert "cannot write out.npy: File too large" in sentence
    assert Path("out.npy").read_text() == "old"
    assert sorted(os.listdir()) == ["in.npy", "out.npy"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_signal_while_writing_leaves_nothing_behind(fftctl, number):
    np.save("in.npy", np.ones((4096, 1)))
    Path("out.npy").write_text("old")
    with subprocess.Popen(
        fftctl.command("fft", "in.npy", "out.npy", "--size", 1024),
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        while len(os.listdir()) == 2 and process.poll() is None:
            time.sleep(0.0005)
        process.send_signal(number)
        process.wait(TIMEOUT_S)
    assert sorted(os.listdir()) == ["in.npy", "out.npy"]
    if os.path.getsize("out.npy") == len("old"):
        assert process.returncode == -number
    else:  # it finished first
        np.testing.assert_allclose(np.load("out.npy"), 1)
