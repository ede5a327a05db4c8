"""Signal operations in shared buffers, by the fftd at $FFTD_SOCKET with libfftd in $FFTD_BUILD."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import harness
import libfftd as fftd
import operations
from libfftd import Client, Role, Type
from operations import Convolution, Dct, Operation, Registration, Spectrum


def plan(client: Client, operation: Operation) -> int:
    request: fftd.Spectral | fftd.Convolution
    shape = operation.input.shape
    match operation:
        case Dct():
            return client.plan_dct(Role.DCT2, Type.FLOAT32, shape, 0b10, fftd.SCALE_BACKWARD)
        case Spectrum():
            request = fftd.Spectral(
                operation=fftd.WELCH,
                type=Type.UINT8_IQ,
                offset=operation.OFFSET,
                length=operation.samples,
                frame_length=operation.bins,
                hop=operation.hop,
                detrend=fftd.DETREND_MEAN if operation.overlaps else fftd.DETREND_NONE,
                scaling=fftd.SPECTRUM,
            )
        case Convolution():
            request = fftd.Convolution(
                operation=fftd.CONVOLVE,
                type=Type.FLOAT32,
                rank=2,
                shape=shape,
                filter_shape=operation.filter.shape,
                filter=fftd.Memory.of(operation.filter),
            )
        case Registration():
            request = fftd.Convolution(
                operation=fftd.CORRELATE,
                mode=fftd.MODE_CIRCULAR,
                steps=fftd.TWO_INPUTS | fftd.PHASE_ONLY | fftd.PEAK_ONLY,
                type=Type.FLOAT32,
                rank=2,
                batch=shape[0],
                shape=shape[1:],
                filter_shape=shape[1:],
            )
    return client.plan_short(request)[0]


@contextmanager
def load(_method: str, words: list[str]) -> Iterator[operations.Trial]:
    with closing(Client(Path(os.environ["FFTD_BUILD"]), Path(os.environ["FFTD_SOCKET"]))) as client:
        operation = operations.make(client.alloc, words)
        arrays = {"input": operation.input, "output": operation.output}
        if isinstance(operation, Registration):
            arrays["second"] = operation.second
        call = partial(client.execute, plan(client, operation), 0, **arrays)
        yield operations.Trial(operation, call)


if __name__ == "__main__":
    harness.serve(load)
