"""libfftd through ctypes, for tests and benchmarks. It mirrors the headers and adds no meaning."""

import ctypes
import math
from collections.abc import Sequence
from ctypes import Structure, byref, c_char_p, c_double, c_int64, c_uint32, c_uint64, c_void_p
from enum import IntEnum
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]

MAX_AXES = 32
WAIT_MS = 120_000


class Type(IntEnum):
    FLOAT32 = 1
    FLOAT64 = 2
    COMPLEX64 = 3
    COMPLEX128 = 4
    FLOAT16 = 5
    COMPLEX32 = 6
    INT8 = 7
    INT8_IQ = 8
    UINT8 = 9
    UINT8_IQ = 10
    INT16 = 11
    INT16_IQ = 12
    INT32 = 13
    INT32_IQ = 14


class Role(IntEnum):
    BATCH = 0
    FFT = 1
    HALVED = 2
    FRAMES = 3
    OVERLAP_ADD = 4
    DCT1 = 5
    DCT2 = 6
    DCT3 = 7
    DCT4 = 8
    DST1 = 9
    DST2 = 10
    DST3 = 11
    DST4 = 12


# fftd_types.h
FORWARD, INVERSE = 1, 2
SHIFT, AVERAGE = 1, 2
TRANSFORM, CONVOLVE, CORRELATE = range(3)
VALUES, MAGNITUDE, POWER, DECIBELS = range(4)
SCALE_BACKWARD, SCALE_ORTHO, SCALE_FORWARD, SCALE_NONE = range(4)
SPLIT_INPUT, SPLIT_OUTPUT, REMOVE_MEAN, FOLD = 1, 2, 4, 8
TWO_INPUTS, CIRCULAR, PHASE_ONLY, PEAK_ONLY = 16, 32, 64, 128

# fftd_signal.h
STFT, ISTFT, SPECTROGRAM, WELCH = range(1, 5)
INTERLEAVED, TWO_SIDED, SHIFT_BINS, IN_DECIBELS, NO_BOUNDARY, NO_PADDING = 1, 2, 4, 8, 16, 32
DETREND_NONE, DETREND_MEAN = 1, 2
DENSITY, SPECTRUM = 1, 2
MODE_PSD, MODE_MAGNITUDE, MODE_COMPLEX = range(1, 4)
MODE_FULL, MODE_SAME, MODE_VALID, MODE_CIRCULAR = range(4)


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Sized(Structure):
    """A struct that begins with its own size."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(size=ctypes.sizeof(self), **fields)


class Axis(Structure):
    _fields_ = [
        *_fields(c_int64, "extent length in_stride out_stride"),
        *_fields(c_uint32, "role flags"),
        *_fields(c_int64, "lead second_extent second_stride"),
    ]


class Description(Sized):
    _fields_ = [
        *_fields(c_uint32, "size in_type out_type direction scaling backend rank reserved"),
        ("axes", Axis * MAX_AXES),
        *_fields(c_uint32, "operation result steps second_type"),
        ("hop", c_int64),
        *_fields(c_double, "in_offset in_scale gain"),
    ]


class Options(Sized):
    _fields_ = [
        *_fields(c_uint32, "size flags"),
        ("socket", c_char_p),
        *_fields(c_uint32, "patience_ms copy_threads"),
    ]


class Memory(Structure):
    _fields_ = [("data", c_void_p), ("bytes", c_uint64)]

    @staticmethod
    def of(array: Array) -> "Memory":
        assert array.flags.c_contiguous
        return Memory(array.ctypes.data, array.nbytes)


class Arrays(Sized):
    _fields_ = [
        *_fields(c_uint32, "size deadline_ms"),
        *_fields(Memory, "input output second input_imag output_imag"),
    ]


class Shape(Structure):
    _fields_ = [*_fields(c_uint32, "type rank"), ("count", c_int64 * 4), ("bytes", c_uint64)]


class Spectral(Sized):
    _fields_ = [
        *_fields(c_uint32, "size operation type precision flags detrend scaling mode backend"),
        ("reserved", c_uint32),
        *_fields(c_int64, "length channels frame_length hop fft_length"),
        ("window", c_void_p),
        ("window_length", c_int64),
        *_fields(c_double, "sample_rate offset scale"),
    ]


class Convolution(Sized):
    _fields_ = [
        *_fields(c_uint32, "size operation mode steps type filter_type precision backend rank"),
        ("reserved", c_uint32),
        ("batch", c_int64),
        *_fields(c_int64 * 3, "shape filter_shape"),
        ("filter", Memory),
        *_fields(c_double, "offset scale"),
    ]


class Error(Exception):
    def __init__(self, status: str, sentence: str) -> None:
        super().__init__(f"{status}: {sentence}")
        self.status, self.sentence = status, sentence


class Client:
    """One connection. A call that fails raises Error. Plans and jobs are their handles."""

    def __init__(self, build: Path, socket: Path) -> None:
        self.library = ctypes.CDLL(str(build / "libfftd.so"))
        self.library.fftd_error.restype = self.library.fftd_status_name.restype = c_char_p
        self.handle = c_void_p()
        options = Options(socket=bytes(socket))
        self._check(self.library.fftd_connect(byref(options), byref(self.handle)))

    def close(self) -> None:
        self.library.fftd_disconnect(self.handle)

    def _check(self, status: int) -> None:
        if status:
            sentence = self.library.fftd_error().decode()
            raise Error(self.library.fftd_status_name(status).decode(), sentence)

    def _call(self, name: str, *arguments: object) -> None:
        self._check(self.library[f"fftd_{name}"](self.handle, *arguments))

    def _create(self, name: str, *arguments: object) -> int:
        handle = c_uint64()
        self._call(name, *arguments, byref(handle))
        return handle.value

    def alloc(self, shape: Sequence[int], dtype: DTypeLike) -> Array:
        """An array in a shared buffer, which lasts until free() or close()."""
        size, memory = math.prod(shape) * np.dtype(dtype).itemsize, c_void_p()
        self._call("alloc", c_uint64(size), byref(memory))
        assert memory.value
        return np.frombuffer((ctypes.c_char * size).from_address(memory.value), dtype).reshape(
            shape
        )

    def free(self, array: Array) -> None:
        self._call("free", c_void_p(array.ctypes.data))

    def pack(self, description: Description) -> None:
        self._check(self.library.fftd_pack(byref(description)))

    def plan(self, description: Description, second: Array | None = None) -> int:
        if second is None:
            return self._create("plan_create", byref(description))
        data, size = c_void_p(second.ctypes.data), c_uint64(second.nbytes)
        return self._create("plan_create_with", byref(description), data, size)

    def plan_short(self, request: Spectral | Convolution) -> tuple[int, Shape]:
        name = "plan_spectral" if isinstance(request, Spectral) else "plan_convolution"
        plan, shape = c_uint64(), Shape()
        self._call(name, byref(request), byref(plan), byref(shape))
        return plan.value, shape

    def plan_dct(self, kind: Role, of: Type, shape: Sequence[int], axes: int, scaling: int) -> int:
        counts = (c_int64 * len(shape))(*shape)
        return self._create("plan_dct", kind, of, len(shape), counts, axes, scaling)

    def destroy(self, plan: int) -> None:
        self._call("plan_destroy", c_uint64(plan))

    def submit(self, plan: int, flags: int = 0, **arrays: Array) -> int:
        """`arrays` are contiguous, and named as the fields of Arrays."""
        memories = Arrays(**{name: Memory.of(array) for name, array in arrays.items()})
        return self._create("submit_arrays", c_uint64(plan), byref(memories), flags)

    def wait(self, job: int) -> None:
        self._call("wait", c_uint64(job), WAIT_MS)

    def execute(self, plan: int, flags: int = 0, **arrays: Array) -> None:
        memories = Arrays(**{name: Memory.of(array) for name, array in arrays.items()})
        self._call("execute_arrays", c_uint64(plan), byref(memories), flags)
