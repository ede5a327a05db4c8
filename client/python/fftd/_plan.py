"""From NumPy's arrays to libfftd's descriptions, and running a job on them."""

import _thread
import functools
import os
from collections.abc import Callable, Sequence
from ctypes import c_uint64, c_void_p
from typing import Any, NamedTuple

import numpy as np

from . import _client, _library, _memory
from ._client import WAIT_MS
from ._library import ARRAYS, BATCH, E_TIMEOUT, MAX_AXES, TYPES, check, submit_arrays, wait
from ._memory import Array, address_of

CANCEL_MS = 250
MAX_SIGNAL_PLANS = 32  # one with a window takes a descriptor
NUMBERS = "biufc"  # the kinds of NumPy's numeric types


def float_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type in which scipy.fft computes such input."""
    if dtype.kind not in "fc":
        return np.dtype(np.float64)
    chosen = np.promote_types(dtype, np.float32)
    if chosen not in TYPES:
        raise NotImplementedError(f"fftd computes in float32 or float64, and cannot keep {dtype}")
    return chosen


def real_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(dtype.char.lower())


def complex_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.promote_types(dtype, np.complex64)


class Layout(NamedTuple):
    """Where the elements that a job touches lie. Strides are in bytes."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @staticmethod
    def of(array: Array) -> "Layout":
        return Layout(array.dtype, array.shape, array.strides)

    @staticmethod
    def packed(dtype: np.dtype[Any], shape: tuple[int, ...]) -> "Layout":
        strides = [dtype.itemsize]
        for count in shape[:0:-1]:
            strides.insert(0, strides[0] * count)
        return Layout(dtype, shape, tuple(strides))

    def is_describable(self) -> bool:
        return self.dtype in TYPES and self.has_whole_strides()

    def has_whole_strides(self) -> bool:
        return not any(step % self.dtype.itemsize for _, step in self.axes)

    @property
    def axes(self) -> list[tuple[int, int]]:
        """Counts and strides. NumPy leaves any stride on an axis that has no second element."""
        return [(n, step * (n > 1)) for n, step in zip(self.shape, self.strides, strict=True)]

    def span(self) -> tuple[int, int]:
        """From element 0 to the lowest byte, and from there to the end."""
        reaches = [(count - 1) * step for count, step in self.axes]
        return sum(min(r, 0) for r in reaches), sum(map(abs, reaches)) + self.dtype.itemsize


def describable(array: Array, otherwise: np.dtype[Any]) -> Array:
    """The array itself if fftd can read it, and else a copy of that type."""
    return array if Layout.of(array).is_describable() else array.astype(otherwise)


def traceable(array: Array, more_axes: int = 0) -> Array:
    """The same for a program, whose values have up to so many more axes than the array."""
    if array.dtype.kind not in NUMBERS:
        raise NotImplementedError(f"fftd computes with NumPy's numbers, not {array.dtype}")
    if array.ndim > (most := _library.MAX_VALUE_RANK - more_axes):
        raise NotImplementedError(f"this operation takes up to {most} axes, not {array.ndim}")
    dtype = float_type(array.dtype)
    is_known = array.dtype in _library.PROGRAM_TYPES and array.dtype != np.uint64
    return array if is_known and Layout.of(array).has_whole_strides() else array.astype(dtype)


class Axis(NamedTuple):
    role: int
    extent: int
    length: int
    flags: int = 0
    lead: int = 0
    second_extent: int = 0

    @staticmethod
    def batch(count: int) -> "Axis":
        return Axis(BATCH, count, count)

    @staticmethod
    def of(description: _library.Description, index: int) -> "Axis":
        axis = description.axes[index]
        return Axis(*(getattr(axis, name) for name in Axis._fields))


def _describe(axes: Sequence[Axis], sides: Sequence[Layout], fields: Any) -> _library.Description:
    kept = [i for i, axis in enumerate(axes) if axis != Axis.batch(1)]
    if len(kept) > MAX_AXES:
        raise NotImplementedError(f"fftd takes up to {MAX_AXES} axes, not {len(kept)}")
    description = _library.Description(rank=len(kept), **fields)
    for name, side in zip(("in", "out", "second"), sides, strict=False):
        setattr(description, f"{name}_type", TYPES[side.dtype])
        strides = [step // side.dtype.itemsize for _, step in side.axes]
        for place, i in enumerate(kept):
            setattr(description.axes[place], f"{name}_stride", strides[i])
    for place, i in enumerate(kept):
        for name, value in axes[i]._asdict().items():
            setattr(description.axes[place], name, value)
    return description


# The arrays of every job that libfftd has not handed back, by the id of its handle.
_in_flight: dict[int, object] = {}
os.register_at_fork(after_in_child=_in_flight.clear)


def _abandon(client: c_void_p, job: c_uint64) -> None:
    """Cancels a job. If fftd is slow to confirm that, a thread waits and then frees the arrays."""

    def collect(timeout_ms: int) -> bool:
        if wait(client, job, timeout_ms) == E_TIMEOUT:
            return False
        _memory.forget_recent()
        del _in_flight[id(job)]
        return True

    _library.cancel(client, job)
    if not collect(CANCEL_MS):
        _thread.start_new_thread(collect, (-1,))


def run_job(
    client: c_void_p,
    submit: Any,
    arguments: tuple[Any, ...],
    arrays: object,
    watch: Callable[[c_uint64], None] | None = None,
    meanwhile: Callable[[], None] | None = None,
) -> None:
    """Submits a job, calls `meanwhile`, and waits. `watch` is called with the job now and then."""
    job = c_uint64()
    key = id(job)
    _in_flight[key] = job, arrays
    try:
        if not (status := submit(client, *arguments, job)):
            if meanwhile:
                meanwhile()
            while (status := wait(client, job, WAIT_MS)) == E_TIMEOUT:
                if watch:
                    watch(job)
    except BaseException:
        _abandon(client, job)
        raise
    del _in_flight[key]
    if status:
        _memory.forget_recent()  # a lost worker may still write the result
        check(status)


class Plan(_library.Owner):
    """A plan of libfftd's. `sides` are the input, the output and any second input.

    A `window` is a second input that stays with the plan: a row of float64, unless it has a side.
    A cache may drop the plan at any time, since it lasts as long as a thread is using it.
    """

    def __init__(
        self, axes: Sequence[Axis], sides: Sequence[Layout], window: bytes = b"", **fields: float
    ) -> None:
        description = _describe(axes, sides, {"direction": _library.FORWARD, **fields})
        if window and len(sides) == 2:
            description.second_type = TYPES[np.dtype(np.float64)]
            for axis in description.axes[: description.rank]:
                axis.second_stride = bool(axis.second_extent)
        self.spans = [*(side.span() for side in sides[: 2 if window else 3]), (0, 0)][:3]
        self.client = _client.handle()
        _client.interruptibly(lambda: self._create(description, window))

    def _create(self, description: _library.Description, window: bytes) -> None:
        client, handle = self.client, c_uint64()
        check(_library.plan_create_with(client, description, window or None, len(window), handle))
        self.handle, self.release = handle, functools.partial(_library.plan_destroy, client, handle)

    def run(self, source: Array, result: Array, second: Array | None = None) -> None:
        """Runs one job on arrays that have the plan's layouts."""
        (in_origin, in_bytes), (out_origin, out_bytes), (second_origin, second_bytes) = self.spans
        arrays = ARRAYS.pack(
            ARRAYS.size,
            address_of(source) + in_origin,
            in_bytes,
            address_of(result) + out_origin,
            out_bytes,
            0 if second is None else address_of(second) + second_origin,
            second_bytes,
        )
        run_job(self.client, submit_arrays, (self.handle, arrays, 0), (source, result, second))


signal_plan = functools.lru_cache(MAX_SIGNAL_PLANS)(Plan)
