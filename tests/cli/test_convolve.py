"""`fftctl convolve` gives SciPy's answer."""

import io
import os
from pathlib import Path

import numpy as np
import pytest
from scipy import signal

from samples import assert_close, noise, widen


def convolve(fftctl, array, taps, *options):
    np.save("in.npy", array)
    np.save("filter.npy", taps)
    fftctl.run("convolve", "in.npy", "filter.npy", "out.npy", *options)
    return np.load("out.npy")


def reference(array, taps, mode="full", correlate=False):
    array, taps = widen(array), widen(taps)
    if mode != "circular":
        return (signal.correlate if correlate else signal.convolve)(array, taps, mode, "direct")
    axes = tuple(range(array.ndim))
    if correlate:
        return sum(
            taps[k].conj() * np.roll(array, -np.array(k), axes) for k in np.ndindex(taps.shape)
        )
    return sum(taps[k] * np.roll(array, k, axes) for k in np.ndindex(taps.shape))


@pytest.mark.parametrize("mode", ["full", "same", "valid", "circular"])
@pytest.mark.parametrize("correlate", [False, True])
@pytest.mark.parametrize("shapes", [(100, 8), ((12, 10), (4, 3)), ((6, 5, 8), (2, 3, 4))], ids=str)
def test_modes(fftctl, mode, correlate, shapes):
    array, taps = noise(shapes[0], "c16"), noise(shapes[1], "c16", seed=2)
    result = convolve(fftctl, array, taps, "--mode", mode, *["--correlate"] * correlate)
    assert_close(result, reference(array, taps, mode, correlate), single=False)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_filter_may_be_the_longer(fftctl, mode):
    array, taps = noise(8, "f8"), noise(100, "f8", seed=2)
    result = convolve(fftctl, array, taps, "--mode", mode)
    assert_close(result, reference(array, taps, mode), single=False)


@pytest.mark.parametrize("shapes", [(100, 8), ((12, 10), (4, 3))], ids=str)
@pytest.mark.parametrize(
    "types", ["f4 f4 f4", "f2 f4 f4", "f4 c8 c8", "u1 f4 f8", "i2 i1 f8", ">f4 i8 f8"]
)
def test_types(fftctl, shapes, types):
    array_type, taps_type, result_type = types.split()
    array, taps = noise(shapes[0], array_type), noise(shapes[1], taps_type, seed=2)
    result = convolve(fftctl, array, taps)
    assert result.dtype == result_type
    assert_close(result, reference(array, taps), single=result_type != "f8")


@pytest.mark.parametrize("orders", ["CC", "CF", "FC"])
def test_leading_axes_are_a_batch_in_either_order(fftctl, orders):
    array, taps = noise((20, 5, 12, 10), "f8"), noise((4, 3), "f8", seed=2)
    result = convolve(fftctl, np.array(array, order=orders[0]), np.array(taps, order=orders[1]))
    assert_close(result, signal.fftconvolve(array, taps[None, None], axes=(2, 3)), single=False)


def test_long_signal_from_pipe_to_pipe(fftctl):
    array, taps = noise(5_000_000, "f8"), noise(8, "f8", seed=2)
    np.save("in.npy", array)
    np.save("filter.npy", taps)
    done = fftctl.run("convolve", "-", "filter.npy", "-", input=Path("in.npy").read_bytes())
    assert_close(np.load(io.BytesIO(done.stdout)), np.convolve(array, taps), single=False)


@pytest.mark.parametrize(
    ("shapes", "mode", "cause"),
    [
        ((4, ()), "full", "filter.npy has 0 axes"),
        (((2,) * 4, (2,) * 4), "full", "a filter has 1 to 3"),
        ((4, (2, 2)), "full", "in.npy has only 1"),
        ((0, 2), "full", "in.npy has no elements"),
        ((2, 0), "full", "filter.npy has no elements"),
        (((2, 5), (3, 4)), "valid", "valid"),
        ((4, 5), "circular", "circular"),
    ],
)
def test_arrays_that_do_not_go_together(fftctl, shapes, mode, cause):
    np.save("in.npy", np.ones(shapes[0]))
    np.save("filter.npy", np.ones(shapes[1]))
    assert cause in fftctl.refusal("convolve", "in.npy", "filter.npy", "out.npy", "--mode", mode)
    assert sorted(os.listdir()) == ["filter.npy", "in.npy"]
