"""How numbers are stored in each of fftd's types, and when two arrays of them count as equal."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from libfftd import Array, Type

# The real and the complex type that are made of each kind of number.
TYPES = {
    "float16": (Type.FLOAT16, Type.COMPLEX32),
    "float32": (Type.FLOAT32, Type.COMPLEX64),
    "float64": (Type.FLOAT64, Type.COMPLEX128),
    "int8": (Type.INT8, Type.INT8_IQ),
    "uint8": (Type.UINT8, Type.UINT8_IQ),
    "int16": (Type.INT16, Type.INT16_IQ),
    "int32": (Type.INT32, Type.INT32_IQ),
}
PARTS: dict[int, str] = {kind: part for part, kinds in TYPES.items() for kind in kinds}
REAL, COMPLEX = zip(*TYPES.values(), strict=True)

TOLERANCES = {"float16": 1e-5, "float32": 1e-5, "float64": 1e-13}


def dtype_of(kind: int) -> np.dtype[Any]:
    part = PARTS[kind]
    return np.dtype([("re", part), ("im", part)] if kind in COMPLEX else part)


def draw(random: Generator, kind: int, shape: Sequence[int]) -> Array:
    """Normal floats, or integers over their whole range."""
    part, count = np.dtype(PARTS[kind]), (*shape, 2 if kind in COMPLEX else 1)
    if part.kind == "f":
        parts = random.standard_normal(count).astype(part)
    else:
        parts = random.integers(np.iinfo(part).min, np.iinfo(part).max, count, part, endpoint=True)
    return parts.view(dtype_of(kind))[..., 0]


def store(numbers: Array, kind: int) -> Array:
    parts = [numbers.real, numbers.imag] if kind in COMPLEX else [numbers]
    return np.stack(parts, -1).astype(PARTS[kind], order="C").view(dtype_of(kind))[..., 0]


def load(stored: Array, offset: float = 0, scale: float = 1) -> Array:
    """What the samples stand for, in float64 or complex128."""
    if stored.dtype.names:
        return load(stored["re"], offset, scale) + 1j * load(stored["im"], offset, scale)
    return (stored.astype(np.float64) - offset) * scale


def norm(numbers: Array) -> float:
    return float(np.sqrt(np.sum(np.abs(numbers) ** 2)))


def assert_close(actual: Array, expected: Array, kind: int) -> None:
    """float16 is held to float32's error, plus what rounding the exact result would cost."""
    assert actual.shape == expected.shape
    finite = bool(np.isfinite(actual).all())
    assert finite
    error, allowed = norm(actual - expected), TOLERANCES[PARTS[kind]] * norm(expected)
    if PARTS[kind] == "float16":
        allowed = 2 * allowed + norm(load(store(expected, kind)) - expected)
    assert error <= allowed, f"relative error {error / (norm(expected) or 1):.3g}"


def assert_close_in_decibels(actual: Array, expected: Array, kind: int) -> None:
    """Compares the powers: the logarithm of a nearly empty bin is only rounding noise."""
    assert_close(10 ** (actual / 10), 10 ** (expected / 10), kind)
