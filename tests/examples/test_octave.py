"""The MEX function in a live Octave, against NumPy, with each of the two complex APIs."""

import os
import select
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
import scipy.io

from example import SOURCES, assert_close, environment, require
from rig import BUILD, ROOT, TIMEOUT_S, daemon, eventually


class Octave:
    def __init__(self, process):
        self.process = process

    def error(self, code):
        """Runs one line, and gives the identifier and message of its error, or else nothing."""
        report = "printf('%s %s', e.identifier, strrep(e.message, \"\\n\", ' '))"
        print(
            f"try, {code}; catch e, {report}; end; disp(''); fflush(stdout);",
            file=self.process.stdin,
            flush=True,
        )
        assert select.select([self.process.stdout], [], [], TIMEOUT_S)[0], "Octave hangs"
        line = self.process.stdout.readline()
        assert line, "Octave died"
        return line.strip()

    def run(self, code):
        assert self.error(code) == ""

    def transform(self, length=8):
        """The spectrum of 1, 2, ... n is known in closed form."""
        exact = f"n = {length}; y = [n * (n + 1) / 2, n ./ (exp(-2i * pi * (1:n-1) / n) - 1)]"
        self.run(f"{exact}; assert(fftd_fft(1:n), y, 1e-10)")


@pytest.fixture(scope="module", params=[[], ["-R2018a"]], ids=["separate", "interleaved"])
def mex_directory(request, tmp_path_factory):
    require("mkoctfile", "octave-cli")
    directory = tmp_path_factory.mktemp("mex")
    flags = ["-Wall", "-Wextra", "-Werror", f"-I{ROOT}/client/include", f"-L{BUILD}", "-lfftd"]
    source = SOURCES / "octave/fftd_fft.c"
    subprocess.check_call(["mkoctfile", "--mex", *request.param, source, *flags], cwd=directory)
    return directory


@contextmanager
def start_octave(fftctl, directory):
    """Fails unless Octave then exits cleanly."""
    with subprocess.Popen(
        ["octave-cli", "--norc", "--quiet", "--no-history"],
        cwd=directory,
        env=environment(fftctl),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield Octave(process)
            process.stdin.close()
            assert process.wait(TIMEOUT_S) == 0
        finally:
            process.kill()


@pytest.fixture(scope="module")
def octave(fftctl, mex_directory):
    with start_octave(fftctl, mex_directory) as octave:
        yield octave


# The shape of x, the arguments after it, and the n and axis that they mean to NumPy.
CALLS = [
    ((1, 1), "", None, 0),
    ((1, 1), ", 4", 4, 0),
    ((1, 17), "", None, 1),
    ((17, 1), "", None, 0),
    ((1, 17), ", [], 1", None, 0),
    ((1, 1, 6), ", []", None, 2),
    ((12, 5), "", None, 0),
    ((12, 5), ", 1", 1, 0),
    ((12, 5), ", 7", 7, 0),
    ((12, 5), ", int8(16), 2", 16, 1),
    ((3, 10, 4), ", 6, 2", 6, 1),
    ((3, 2, 5, 4), ", [], 3", None, 2),
    ((1000, 300), ", 1024", 1024, 0),
]


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
@pytest.mark.parametrize(("option", "reference"), [("", np.fft.fft), (", 'inverse'", np.fft.ifft)])
def test_results_are_numpys(octave, tmp_path, random, dtype, option, reference):
    file = tmp_path / "data.mat"
    for shape, arguments, n, axis in CALLS:
        real, imag = random.standard_normal((2, *shape))
        x = (real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)
        scipy.io.savemat(file, {"x": x})
        octave.run(f"load {file}; y = fftd_fft(x{arguments}{option}); save -v6 {file} x y")
        after = scipy.io.loadmat(file)
        assert np.array_equal(after["x"], x)
        assert after["y"].real.dtype == x.real.dtype
        assert_close(after["y"], reference(x.astype(complex), n, axis))
        octave.run(f"assert(size(y), size(fft(x{arguments})))")


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("fftd_fft()", "usage"),
        ("fftd_fft(1, 1, 1, 1)", "usage"),
        ("[a, b] = fftd_fft(1)", "usage"),
        ("fftd_fft([])", "x is empty"),
        ("fftd_fft(zeros(3, 0), 4)", "x is empty"),
        ("fftd_fft('text')", "not char"),
        ("fftd_fft(int16(1:4))", "not int16"),
        ("fftd_fft(true)", "not logical"),
        ("fftd_fft({1})", "not cell"),
        ("fftd_fft(struct())", "not struct"),
        ("fftd_fft(@sin)", "not function_handle"),
        ("fftd_fft(speye(3))", "not sparse"),
        ("fftd_fft(1:4, 'symmetric')", "the only option is 'inverse'"),
        ("fftd_fft(1:4, '')", "the only option is 'inverse'"),
        ("fftd_fft(1:4, [], 3)", "dim is 3, but x has 2 dimensions"),
        ("fftd_fft(1:4, [], 0)", "dim must be a positive whole number"),
        *[
            (f"fftd_fft(1:4, {n})", "n must be a positive whole number")
            for n in ["0", "-1", "2.5", "NaN", "Inf", "2i", "[2 2]", "{}"]
        ],
    ],
)
def test_a_bad_argument_is_named(octave, call, reason):
    error = octave.error(call)
    assert error.startswith("fftd:argument ")
    assert reason in error
    octave.transform()


def test_a_result_too_large_for_memory_is_an_error(octave):
    assert octave.error("fftd_fft(1:4, 2^50)")
    octave.transform()


def held(fftctl):
    status = fftctl.json("status")
    return status["clients"], status["plan_handles"]


def test_the_latest_plans_are_kept(alone, mex_directory):
    with daemon(alone), start_octave(alone, mex_directory) as octave:
        for length in [8, 9] * 10:
            octave.transform(length)
        octave.run("fftd_fft(1:8, [], [], 'inverse')")
        assert alone.json("status")["jobs"]["completed"] == 21
        assert held(alone) == (1, 2)

        for length in [*range(10, 40), 8]:
            octave.transform(length)
        eventually(lambda: held(alone) == (1, 16))


def test_clearing_leaks_nothing_and_the_next_call_works(alone, mex_directory):
    with daemon(alone), start_octave(alone, mex_directory) as octave:
        descriptors = set()
        for what in ["fftd_fft", "all", "functions"] * 3:
            octave.transform()
            assert held(alone) == (1, 1)
            octave.run(f"clear {what}")
            eventually(lambda: held(alone) == (0, 0))
            descriptors.add(len(os.listdir(f"/proc/{octave.process.pid}/fd")))
        assert len(descriptors) == 1


def test_plans_outlive_a_restart_of_the_daemon(alone, mex_directory):
    with start_octave(alone, mex_directory) as octave:
        error = octave.error("fftd_fft(1:8)")
        assert error.startswith("fftd:failed ")
        assert str(alone.socket) in error

        for _ in range(2):
            with daemon(alone):
                octave.transform()
                assert alone.json("status")["jobs"]["completed"] == 1
                assert held(alone) == (1, 1)
