"""Signals to give to fftctl, and how close its results must be."""

from typing import Any

import numpy as np


def noise(shape: int | tuple[int, ...], dtype: Any, seed: int = 1) -> Any:
    """Integers cover their whole range, so that a wrong sign or width shows."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return random.random(shape) < 0.5
    if dtype.kind in "iu":
        return np.frombuffer(random.bytes(np.prod(shape) * dtype.itemsize), dtype).reshape(shape)
    values: Any = random.standard_normal(shape)
    if dtype.kind == "c":
        values = values + 1j * random.standard_normal(shape)
    return values.astype(dtype)


def widen(array: Any) -> Any:
    """References are computed in double precision."""
    return array.astype(complex if array.dtype.kind == "c" else float)


def assert_close(result: Any, reference: Any, single: bool) -> None:
    assert result.shape == reference.shape
    error = np.linalg.norm(result - reference) / np.linalg.norm(reference)
    assert error <= (1e-5 if single else 1e-13)
