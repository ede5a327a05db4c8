"""The signal operations that are timed: their arrays, and checks that cost little beside them.

Work is the name of an operation and its sizes, as in "convolution 4000 97".
"""

import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Allocate = Callable[[Sequence[int], DTypeLike], Array]

TOLERANCE = 1e-5
THREADS = ThreadPoolExecutor(len(os.sched_getaffinity(0)))


def cut(count: int, size: int) -> list[slice]:
    return [slice(first, min(first + size, count)) for first in range(0, count, size)]


def in_parallel(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    return list(THREADS.map(function, items))


def noise(allocate: Allocate, *shape: int) -> Array:
    """float32 with a mean of 0."""
    array = allocate(shape, np.float32)
    flat = array.reshape(-1)

    def fill(part: slice) -> None:
        np.random.default_rng().random(dtype=np.float32, out=flat[part])
        flat[part] -= 0.5

    in_parallel(fill, cut(flat.size, 1 << 20))
    return array


def require_close(actual: Array, expected: Array) -> None:
    error = np.sqrt(np.sum((actual - expected) ** 2) / np.sum(expected**2))
    if not error <= TOLERANCE:
        sys.exit(f"wrong result: its relative error is {error:.3g}")


class Spectrum:
    """The mean power of the Hann-windowed frames of an unsigned 8-bit I/Q capture.

    The capture is a random sequence of a few half frames. So it has few different frames, and the
    exact result follows from how often each occurs.
    """

    OFFSET = 127.5
    HALVES = 8
    overlaps = False

    def __init__(self, allocate: Allocate, samples: int, bins: int) -> None:
        random = np.random.default_rng()
        self.samples, self.bins = samples, bins
        self.hop = bins // 2 if self.overlaps else bins
        self.window = 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(bins) / bins)
        self.halves = random.integers(256, size=(self.HALVES, bins), dtype=np.uint8)
        self.order = random.integers(self.HALVES, size=2 * samples // bins)
        self.input = allocate((samples // bins, bins, 2), np.uint8)
        self.output = allocate((bins,), np.float32)

        rows = self.input.reshape(-1, bins)
        in_parallel(
            lambda part: self.halves.take(self.order[part], 0, rows[part], "clip"),
            cut(len(rows), 1024),
        )

    def check(self) -> None:
        pairs = (self.order[:-1] * self.HALVES + self.order[1:])[:: 1 if self.overlaps else 2]
        halves = (self.halves - self.OFFSET).view(np.complex128)
        frames = np.array([np.concatenate([a, b]) for a in halves for b in halves])
        if self.overlaps:
            frames -= frames.mean(1, keepdims=True)
        powers = np.abs(np.fft.fft(frames * self.window) / self.window.sum()) ** 2
        counts = np.bincount(pairs, minlength=len(frames))
        require_close(self.output, np.average(powers, 0, counts))


class Welch(Spectrum):
    """With the defaults of scipy.signal.welch: frames overlap by half, and lose their mean."""

    overlaps = True


class Convolution:
    """Of a square image with a square filter, in mode full."""

    def __init__(self, allocate: Allocate, side: int, filter_side: int) -> None:
        self.input = noise(allocate, side, side)
        self.filter = noise(allocate, filter_side, filter_side)
        self.output = allocate((side + filter_side - 1,) * 2, np.float32)

    def check(self) -> None:
        """Summing along an axis turns it into a convolution of two lines."""
        for axis in 0, 1:
            x, h, y = (a.sum(axis, np.float64) for a in (self.input, self.filter, self.output))
            require_close(y, np.convolve(x, h))


class Dct:
    """Of type II, along each row."""

    def __init__(self, allocate: Allocate, rows: int, length: int) -> None:
        self.input = noise(allocate, rows, length)
        self.output = allocate((rows, length), np.float32)

    def check(self) -> None:
        """A weighted sum of the rows has the same sum of their transforms."""
        weights = np.random.default_rng().uniform(1, 2, len(self.input))
        x, y = (np.einsum("i,ij->j", weights, array) for array in (self.input, self.output))
        mirrored = np.fft.fft(np.concatenate([x, x[::-1]]))[: x.size]
        require_close(y, (mirrored * np.exp(-0.5j * np.pi * np.arange(x.size) / x.size)).real)


class Registration:
    """Phase correlation of pairs of square images. Each row of the output is a struct fftd_peak."""

    def __init__(self, allocate: Allocate, pairs: int, side: int) -> None:
        self.shifts = np.random.default_rng().integers(side, size=(pairs, 2))
        self.second = noise(allocate, pairs, side, side)
        self.input = allocate((pairs, side, side), np.float32)
        self.output = allocate((pairs, 5), np.float64)
        in_parallel(
            lambda i: np.copyto(self.input[i], np.roll(self.second[i], self.shifts[i], (0, 1))),
            range(pairs),
        )

    def check(self) -> None:
        if not np.array_equal(self.output[:, :2], self.shifts):
            sys.exit("wrong result: a peak is not where the image has moved to")
        require_close(self.output[:, 2:], np.tile([0.0, 1.0, 0.0], (len(self.shifts), 1)))


Operation = Spectrum | Convolution | Dct | Registration

OPERATIONS: dict[str, Callable[[Allocate, int, int], Operation]] = {
    "spectrum": Spectrum,
    "welch": Welch,
    "convolution": Convolution,
    "dct": Dct,
    "registration": Registration,
}


def make(allocate: Allocate, words: list[str]) -> Operation:
    name, first, second = words
    return OPERATIONS[name](allocate, int(first), int(second))


@dataclass
class Trial:
    operation: Operation
    call: Callable[[], object]  # fills the operation's output

    def time_call(self) -> int:
        start = time.monotonic_ns()
        self.call()
        return time.monotonic_ns() - start

    def poison(self) -> None:
        self.operation.output.fill(np.nan)

    def check(self) -> None:
        self.operation.check()
