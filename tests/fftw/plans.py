"""FFTW through ctypes, in a process that has libfftd-fftw.so preloaded."""

import ctypes
import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from problems import BASIC, GURU, SPLIT_KINDS, Problem, Side

MARGIN = 8  # reals before and after each array
UNTOUCHED_ERRNO = 4242


@functools.cache
def library(single: bool) -> ctypes.CDLL:
    """Loaded with RTLD_LOCAL. A function that is looked up in it is FFTW's own."""
    return ctypes.CDLL("libfftw3f.so.3" if single else "libfftw3.so.3", use_errno=True)


def call(name: str, single: bool, *arguments: object, plain: bool = False) -> Any:
    """Calls a function as a linked program would, or if `plain` past the preload."""
    own = library(single)
    prefix = ("s" if single else "d") + "fftw" if name.endswith("_") else "fftw" + "f" * single
    function = (own if plain else ctypes.CDLL(None, use_errno=True))[f"{prefix}_{name}"]
    function.restype = ctypes.c_void_p
    ctypes.set_errno(UNTOUCHED_ERRNO)
    result = function(*arguments)
    assert ctypes.get_errno() == UNTOUCHED_ERRNO, name
    return result


def ints(values: tuple[int, ...] | None, ctype: Any = ctypes.c_int) -> Any:
    return None if values is None else (ctype * len(values))(*values)


class Arrays:
    """Random memory for a problem, all in one block, with the offsets of its elements."""

    def __init__(self, problem: Problem, random: np.random.Generator) -> None:
        self.problem, self.size = problem, 0
        self.starts, self.inputs = self._place(problem.input)
        if problem.in_place:
            self.size = 0
        in_size = int(self.inputs.max(initial=0))
        starts, self.outputs = self._place(problem.output)
        self.starts += starts
        size = max(self.size, in_size + MARGIN)
        self.memory = random.standard_normal(size).astype("f" if problem.single else "d")

    def _place(self, side: Side) -> tuple[list[int], NDArray[Any]]:
        split = side.is_complex and self.problem.kind in SPLIT_KINDS
        width = 2 if side.is_complex and not split else 1
        offsets = np.arange(width)
        for count, stride in zip(side.shape, side.strides, strict=True):
            offsets = np.add.outer(offsets, np.arange(count) * stride * width).ravel()
        starts = []
        for _ in range(1 + split):
            starts.append(self.size + MARGIN - int(offsets.min(initial=0)))
            self.size = starts[-1] + int(offsets.max(initial=0)) + MARGIN
        return starts, np.add.outer(starts, offsets).ravel()

    def pointers(self) -> list[ctypes.c_void_p]:
        return [ctypes.c_void_p(self.memory[start:].ctypes.data) for start in self.starts]


def _guru_axes(p: Problem) -> list[object]:
    axes = list(zip((*p.loops, *p.n), p.input.strides, p.output.strides, strict=True))
    ctype = ctypes.c_ssize_t if p.interface == "guru64" else ctypes.c_int
    loops, dims = axes[: len(p.loops)], axes[len(p.loops) :]
    return [len(dims), ints(sum(dims, ()), ctype), len(loops), ints(sum(loops, ()), ctype)]


def _planner(p: Problem, pointers: list[ctypes.c_void_p]) -> tuple[str, list[object]]:
    """Its name, and its arguments up to the flags."""
    last: list[object] = [p.sign] if p.kind == "dft" else [ints(p.r2r)] if p.kind == "r2r" else []
    if p.interface in GURU:
        return f"plan_{p.interface}_{p.kind}", [*_guru_axes(p), *pointers, *last]
    if p.interface == "rank":
        return f"plan_{p.kind}", [len(p.n), ints(p.n), *pointers, *last]
    if p.interface in BASIC:
        last = list(p.r2r) if p.kind == "r2r" else last
        return f"plan_{p.kind}_{p.interface}", [*p.n, *pointers, *last]
    arguments = [len(p.n), ints(p.n), *p.loops]
    for pointer, side in zip(pointers, (p.input, p.output), strict=True):
        arguments += [pointer, ints(side.embed), side.strides[-1], side.strides[0]]
    return f"plan_many_{p.kind}", arguments + last


class Plan:
    def __init__(self, problem: Problem, random: np.random.Generator, plain: bool = False) -> None:
        self.problem, self.random, self.arrays = problem, random, Arrays(problem, random)
        name, arguments = _planner(problem, self.arrays.pointers())
        self.handle = ctypes.c_void_p(self.call(name, *arguments, problem.flags, plain=plain))

    def call(self, name: str, *arguments: object, plain: bool = False) -> Any:
        return call(name, self.problem.single, *arguments, plain=plain)

    def destroy(self, plain: bool = False) -> None:
        self.call("destroy_plan", self.handle, plain=plain)

    def check(self, new_arrays: bool = False, fortran: bool = False) -> None:
        """Executes it on random data, once past the preload and once through it."""
        arrays = Arrays(self.problem, self.random) if new_arrays else self.arrays
        name = f"execute_{self.problem.kind}" if new_arrays else "execute"
        pointers = arrays.pointers() if new_arrays else []
        before = self.random.standard_normal(arrays.memory.size).astype(arrays.memory.dtype)

        arrays.memory[:] = before
        self.call(name, self.handle, *pointers, plain=True)
        plain = arrays.memory.copy()
        arrays.memory[:] = before
        if fortran:
            self.call(name + "_", ctypes.byref(self.handle), *pointers)
        else:
            self.call(name, self.handle, *pointers)

        got, wanted = arrays.memory[arrays.outputs], plain[arrays.outputs]
        scale = max(np.linalg.norm(wanted), np.linalg.norm(before[arrays.inputs]))
        tolerance = 1e-5 if self.problem.single else 1e-13
        assert np.linalg.norm(got - wanted) <= tolerance * scale, self.problem
        # FFTW may spoil its input. Nothing else may change.
        unchanged = (arrays.memory == before) | (arrays.memory == plain)
        unchanged[arrays.outputs] = True
        assert unchanged.all(), self.problem
