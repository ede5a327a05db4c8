"""scikit-image's phase_cross_correlation, unmodified. Methods: plain, backend."""

import importlib
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np
import scipy.fft
from skimage.registration import phase_cross_correlation

import harness


class Trial:
    """Every call is checked."""

    def __init__(self, side: int) -> None:
        random = np.random.default_rng()
        self.fixed = random.random((side, side), dtype=np.float32)
        self.shift = tuple(random.integers(-side // 4, side // 4, 2))
        self.moved = np.roll(self.fixed, self.shift, (0, 1))

    def time_call(self) -> int:
        start = time.monotonic_ns()
        found, *_ = phase_cross_correlation(self.moved, self.fixed)
        elapsed = time.monotonic_ns() - start
        if tuple(found) != self.shift:
            sys.exit(f"wrong result: the shift is {found}, not {self.shift}")
        return elapsed

    def poison(self) -> None:
        pass

    def check(self) -> None:
        self.time_call()


@contextmanager
def load(method: str, words: list[str]) -> Iterator[Trial]:
    backend = importlib.import_module("fftd").scipy_backend if method == "backend" else None
    with scipy.fft.set_backend(backend, only=True) if backend else nullcontext():
        yield Trial(int(words[0]))


if __name__ == "__main__":
    harness.serve(load)
