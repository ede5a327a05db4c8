"""An averaged spectrum from scipy.fft, in pieces that fit a cache, on every core.

scipy.signal.welch gives the same result, but does most of its work on one core.
"""

from contextlib import nullcontext

import numpy as np
import scipy.fft

import harness
import operations
from operations import Array, Spectrum

FRAMES_AT_ONCE = 64


def load(_method: str, words: list[str]) -> nullcontext[operations.Trial]:
    spectrum = operations.make(np.empty, words)
    assert isinstance(spectrum, Spectrum) and not spectrum.overlaps
    window = np.repeat(spectrum.window / spectrum.window.sum(), 2).astype(np.float32)
    frames = spectrum.input.reshape(len(spectrum.input), -1)

    def summed_squares(part: slice) -> Array:
        parts = np.subtract(frames[part], spectrum.OFFSET, dtype=np.float32)
        parts *= window
        parts = scipy.fft.fft(parts.view(np.complex64), overwrite_x=True).view(np.float32)
        return np.einsum("ij,ij->j", parts, parts)

    def call() -> None:
        sums = operations.in_parallel(summed_squares, operations.cut(len(frames), FRAMES_AT_ONCE))
        spectrum.output[:] = np.sum(sums, 0, np.float64).reshape(-1, 2).sum(1) / len(frames)

    return nullcontext(operations.Trial(spectrum, call))


if __name__ == "__main__":
    harness.serve(load)
