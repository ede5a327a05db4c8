"""The C# example under Mono, against NumPy."""

import subprocess

import numpy as np
import pytest

from example import SOURCES, assert_close, require, run


@pytest.fixture(scope="module")
def spectrum(tmp_path_factory):
    require("mcs", "mono")
    program = tmp_path_factory.mktemp("csharp") / "Spectrum.exe"
    sources = SOURCES.glob("csharp/*.cs")
    subprocess.check_call(
        ["mcs", "-warnaserror", "-r:System.Numerics", f"-out:{program}", *sources]
    )
    return ["mono", program]


@pytest.mark.parametrize(("count", "points"), [(1, 1), (8, 8), (3001, 4096)])
def test_spectrum_is_numpys(fftctl, spectrum, random, count, points):
    samples = random.standard_normal(count)
    text = run(fftctl, spectrum, "\n".join(map(str, samples)).encode())
    assert_close(np.array(text.split(), float).view(complex), np.fft.rfft(samples, points))


@pytest.mark.parametrize(("text", "reason"), [(b"1 two", b"correct format"), (b"", b"no samples")])
def test_bad_input_is_refused(fftctl, spectrum, text, reason):
    assert reason in run(fftctl, spectrum, text, code=1)


def test_without_a_daemon_the_error_names_the_socket(alone, spectrum):
    assert bytes(alone.socket) in run(alone, spectrum, b"1 2", code=1)
