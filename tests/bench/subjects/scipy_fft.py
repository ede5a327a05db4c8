"""scipy.fft on every core."""

import os
import sys
import time
from contextlib import nullcontext

import numpy as np
import scipy.fft
from numpy.typing import NDArray

import harness

SPOTS = 4
TOLERANCE = 1e-4


def energy_of(array: NDArray[np.complex64]) -> float:
    return float(np.square(array.view(np.float32)).sum(dtype=np.float64))


class Trial:
    def __init__(self, axes: list[str]) -> None:
        random = np.random.default_rng()
        shape = [int(axis.strip("[]")) for axis in axes]
        parts = random.random((*shape, 2), dtype=np.float32) - np.float32(0.5)
        self.input = parts.view(np.complex64).reshape(shape)
        self.axes = [i for i, axis in enumerate(axes) if not axis.startswith("[")]
        self.energy = energy_of(self.input) * float(np.prod([shape[i] for i in self.axes]))
        indices = [tuple(int(k) for k in random.integers(shape)) for _ in range(SPOTS)]
        self.spots = {index: self.direct_bin(index) for index in indices}
        self.workers = len(os.sched_getaffinity(0))
        self.output: NDArray[np.complex64] | None = None

    def direct_bin(self, index: tuple[int, ...]) -> complex:
        """Sums it from the definition. einsum, unlike a product by BLAS, leaves no threads busy."""
        rest = self.input[tuple(slice(None) if i in self.axes else k for i, k in enumerate(index))]
        for axis in reversed(self.axes):
            length = self.input.shape[axis]
            twiddles = np.exp(-2j * np.pi * (np.arange(length) * index[axis] % length) / length)
            rest = np.einsum("...j,j", rest, twiddles)
        return complex(rest.item())

    def time_call(self) -> int:
        self.output = None  # freeing the last result is not part of the call
        start = time.monotonic_ns()
        self.output = output = scipy.fft.fftn(self.input, axes=self.axes, workers=self.workers)
        elapsed = time.monotonic_ns() - start
        for index, value in self.spots.items():
            if not abs(output[index] - value) <= TOLERANCE * (self.energy / output.size) ** 0.5:
                sys.exit(f"wrong result: point {index} is {output[index]}, not {value}")
        return elapsed

    def poison(self) -> None:
        self.output = None

    def check(self) -> None:
        energy = 0 if self.output is None else energy_of(self.output)
        if not abs(energy / self.energy - 1) <= TOLERANCE:
            sys.exit(f"wrong result: its energy is {energy}, not {self.energy}")


if __name__ == "__main__":
    harness.serve(lambda _method, axes: nullcontext(Trial(axes)))
