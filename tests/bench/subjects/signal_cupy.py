"""Signal operations in CuPy, from and to host arrays. Methods:

    pageable    on NumPy's own arrays
    pinned      on arrays from cupyx.empty_pinned()
    upload      the limit that the link sets: only a pinned copy of the input to the device

Pointwise steps are fused, and a batch is computed in pieces while the next ones arrive.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext

import cupy
import cupyx
import cupyx.scipy.signal
import numpy as np

import harness
import operations
from operations import Array, Convolution, Registration, Spectrum

PIECE_BYTES = 64 << 20

windowed = cupy.ElementwiseKernel(
    "uint8 sample, float32 offset, float32 weight",
    "float32 part",
    "part = (sample - offset) * weight",
    "windowed",
)
sum_of_squares = cupy.ReductionKernel(
    "float32 part", "float64 total", "part * part", "a + b", "total = a", "0", "sum_of_squares"
)
cross_phase = cupy.ElementwiseKernel(
    "complex64 x, complex64 h",
    "complex64 phase",
    "complex<float> cross = x * conj(h); phase = cross / fmaxf(abs(cross), 1e-30f)",
    "cross_phase",
)


class Pipeline:
    """Each pass copies host arrays to the device, and gives them piece by piece as they arrive."""

    def __init__(self, *arrays: Array) -> None:
        self.pairs = [(host, cupy.empty(host.shape, host.dtype)) for host in arrays]
        self.parts = operations.cut(len(arrays[0]), max(PIECE_BYTES // arrays[0][0].nbytes, 1))
        self.copier = cupy.cuda.Stream(non_blocking=True)

    def __iter__(self) -> Iterator[list[cupy.ndarray]]:
        for part in self.parts:
            for host, device in self.pairs:
                device[part].set(host[part], stream=self.copier)
            cupy.cuda.get_current_stream().wait_event(self.copier.record())
            yield [device[part] for _, device in self.pairs]


def spectrum_call(spectrum: Spectrum) -> Callable[[], None]:
    assert not spectrum.overlaps
    frames = len(spectrum.input)
    pipeline = Pipeline(spectrum.input.reshape(frames, -1))
    window = cupy.asarray(np.repeat(spectrum.window / spectrum.window.sum(), 2).astype(np.float32))

    def call() -> None:
        sums = []
        for (samples,) in pipeline:
            parts = windowed(samples, np.float32(spectrum.OFFSET), window)
            bins = cupy.fft.fft(parts.view(np.complex64))
            sums.append(sum_of_squares(bins.view(np.float32), axis=0))
        total = np.sum([piece.get() for piece in sums], 0)
        spectrum.output[:] = total.reshape(-1, 2).sum(1) / frames

    return call


def convolution_call(convolution: Convolution) -> Callable[[], None]:
    image = cupy.empty(convolution.input.shape, np.float32)
    kernel = cupy.asarray(convolution.filter)

    def call() -> None:
        image.set(convolution.input)
        result = cupyx.scipy.signal.fftconvolve(image, kernel)
        cupy.ascontiguousarray(result, np.float32).get(out=convolution.output)

    return call


def registration_call(registration: Registration) -> Callable[[], None]:
    pipeline = Pipeline(registration.input, registration.second)
    shape = registration.input.shape[1:]

    def call() -> None:
        peaks = []
        for moved, images in pipeline:
            phases = cross_phase(cupy.fft.rfft2(moved), cupy.fft.rfft2(images))
            surfaces = cupy.fft.irfft2(phases, shape).reshape(len(moved), -1)
            places = cupy.abs(surfaces).argmax(axis=1)
            peaks.append((places, surfaces[cupy.arange(len(moved)), places]))
        for part, (places, heights) in zip(pipeline.parts, peaks, strict=True):
            output = registration.output[part]
            output[:] = 0
            output[:, 0], output[:, 1] = np.unravel_index(places.get(), shape)
            output[:, 3] = heights.get()

    return call


class Upload:
    def __init__(self, host: Array) -> None:
        self.host, self.device = host, cupy.empty(host.shape, host.dtype)

    def time_call(self) -> int:
        start = time.monotonic_ns()
        self.device.set(self.host)
        cupy.cuda.runtime.deviceSynchronize()
        return time.monotonic_ns() - start

    def poison(self) -> None:
        self.device.data.memset(0, self.device.nbytes)
        cupy.cuda.runtime.deviceSynchronize()

    def check(self) -> None:
        for row in 0, len(self.host) // 2, len(self.host) - 1:
            if not np.array_equal(self.device[row].get(), self.host[row]):
                sys.exit(f"wrong result: row {row} did not reach the device")


def load(method: str, words: list[str]) -> nullcontext[harness.Trial]:
    operation = operations.make(np.empty if method == "pageable" else cupyx.empty_pinned, words)
    if method == "upload":
        return nullcontext(Upload(operation.input))
    match operation:
        case Spectrum():
            call = spectrum_call(operation)
        case Convolution():
            call = convolution_call(operation)
        case Registration():
            call = registration_call(operation)
        case _:
            sys.exit(f"cannot do {words[0]}")
    return nullcontext(operations.Trial(operation, call))


if __name__ == "__main__":
    harness.serve(load)
