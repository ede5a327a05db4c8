"""Random arrays in awkward layouts, and the verdict on a result."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import scipy.fft
from numpy.typing import DTypeLike, NDArray

import fftd

Array: TypeAlias = NDArray[Any]

REAL_TYPES = ["f4", "f8", "f2", ">f4", ">f8", "?", "i1", "u1", "i2", "u2", ">i2", "i4", "i8", "u8"]
COMPLEX_TYPES = ["c8", "c16", ">c8", ">c16"]
ORTHO_DST_IS_RIGHT = np.isclose(np.linalg.norm(scipy.fft.dst([1, 0, 0], norm="ortho")), 1)


def pick(random: np.random.Generator, choices: Sequence[Any]) -> Any:
    return choices[int(random.integers(len(choices)))]


def noise(random: np.random.Generator, shape: Sequence[int], dtype: DTypeLike = "c16") -> Array:
    kind = np.dtype(dtype).kind
    values = random.standard_normal(shape) + 1j * random.standard_normal(shape)
    if kind in "fc":
        return np.array(values if kind == "c" else values.real, dtype)
    return np.array(random.integers(-9 * (kind == "i"), 2 if kind == "b" else 9, shape), dtype)


def scattered(random: np.random.Generator, values: Array) -> Array:
    """The same values with axes in any order, gaps, reversals and perhaps no alignment."""
    order = random.permutation(values.ndim)
    steps = [pick(random, [1, 1, 1, 2, -1, -3]) for _ in order]
    shape = [values.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    record = [("pad", "u1", (pick(random, [0, 0, 0, 0, 3, 8]),)), ("value", values.dtype)]
    offset, size = pick(random, [0, 0, 0, 1]), int(np.prod(shape)) * np.dtype(record).itemsize
    memory = pick(random, [np.empty, fftd.empty])(offset + size, np.uint8)
    memory[:] = 0xFF  # NaN in every float
    whole: Array = np.ndarray(shape, record, memory, offset)
    view = whole["value"][tuple(slice(None, None, step) for step in steps)]
    view = view.transpose(np.argsort(order))
    view[...] = values
    return view


def assert_close(result: Array, expected: Array, dtype: DTypeLike | None = None) -> None:
    """`dtype` is the result's, if that of `expected` is wider."""
    assert isinstance(result, np.ndarray | np.generic)
    assert (result.shape, result.dtype) == (expected.shape, dtype or expected.dtype)
    if result.dtype.kind not in "fc":
        assert np.array_equal(result, expected)
        return
    tolerance = {16: 2e-3, 32: 1e-5, 64: 1e-12}[np.finfo(result.dtype).bits]
    error = np.linalg.norm(np.ravel(result.astype("c16") - expected))
    # The second term is for an exact zero, which rounding can miss.
    assert error <= tolerance * (np.linalg.norm(np.ravel(expected.astype("c16"))) + 0.1)
