"""Runs a case from a random layout in memory, and checks every byte in and around its arrays."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.random import Generator

import formats
import generate
import libfftd as fftd
import reference
from case import Case, spell
from libfftd import Array, Client, Description

MARGIN = 64  # elements
# As a float of any width these are NaN or huge, so nothing may read a gap, even to multiply by 0.
INPUT_GAP, OUTPUT_GAP = 0xFF, 0xFE


def draw_strides(random: Generator, shape: Sequence[int]) -> list[int]:
    """Row-major for one array in three. The others are permuted, padded and reversed at random."""
    plain = random.integers(3) == 0
    order = reversed(range(len(shape))) if plain else random.permutation(len(shape))
    strides, step = [0] * len(shape), 1
    for i in order:
        step += 0 if plain else int(random.choice([0, 0, 0, 1, 3]))
        strides[i] = step if plain or random.integers(4) else -step
        step *= max(shape[i], 1)
    return strides


class Region:
    """One array, amid bytes that are not its own."""

    def __init__(
        self, memory: Array, start: int, shape: Sequence[int], strides: list[int], dtype: Any
    ) -> None:
        """`start` is the array's lowest byte in `memory`."""
        steps = [stride * dtype.itemsize for stride in strides]
        below = sum((n - 1) * -step for n, step in zip(shape, steps, strict=True) if step < 0)
        self.memory = memory
        self.span = memory[start : start + self.elements(shape, strides) * dtype.itemsize]
        self.array: Array = np.ndarray(shape, dtype, memory, start + below, steps)

    @staticmethod
    def elements(shape: Sequence[int], strides: list[int]) -> int:
        return 1 + sum((n - 1) * abs(stride) for n, stride in zip(shape, strides, strict=True))


class Trial:
    """A plan with its arrays. It can run many times, and holds both until close()."""

    def __init__(self, client: Client, random: Generator, case: Case, shared: bool = False) -> None:
        """With `shared`, no array lies in ordinary memory."""
        self.only_shared = shared
        self.client, self.random, self.case = client, random, case
        self.description = d = Description.from_buffer_copy(case.description)
        self.shared: list[Array] = []
        self.job = 0

        self.inputs = self._place("input", "in_stride", case.input, d.steps & fftd.SPLIT_INPUT)
        blank = np.zeros(case.expected.shape, formats.dtype_of(d.out_type))
        self.outputs = self._place("output", "out_stride", blank, d.steps & fftd.SPLIT_OUTPUT)
        if case.second is not None:
            self.inputs |= self._place("second", "second_stride", case.second, split=0)
        constant = None if d.steps & fftd.TWO_INPUTS else self.inputs.pop("second", None)
        if constant:
            for axis in reference.axes_of(d):
                axis.second_stride *= axis.second_extent > 0

        with self._named():
            self.plan = client.plan(d, constant.span if constant else None)
        if constant:
            constant.memory.fill(INPUT_GAP)  # the plan must have its own copy

    def _place(self, name: str, field: str, stored: Array, split: int) -> dict[str, Region]:
        strides = draw_strides(self.random, stored.shape)
        for axis, stride in zip(reference.axes_of(self.description), strides, strict=True):
            setattr(axis, field, stride)
        parts = {name: stored["re"], f"{name}_imag": stored["im"]} if split else {name: stored}
        return {name: self._region(part, strides) for name, part in parts.items()}

    def _region(self, stored: Array, strides: list[int]) -> Region:
        size = (Region.elements(stored.shape, strides) + 2 * MARGIN) * stored.itemsize
        if self.only_shared or self.random.integers(3):
            memory = self.client.alloc([size], np.uint8)
            self.shared.append(memory)
        else:
            memory = np.empty(size, np.uint8)
        memory.fill(INPUT_GAP)
        start = (MARGIN + int(self.random.choice([0, 0, 1, 3]))) * stored.itemsize
        region = Region(memory, start, stored.shape, strides, stored.dtype)
        region.array[...] = stored
        return region

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except (AssertionError, fftd.Error) as error:
            raise AssertionError(f"{error}\nin {spell(self.description)}") from None

    def submit(self) -> None:
        for region in self.outputs.values():
            region.memory.fill(OUTPUT_GAP)
        self.before = [region.memory.copy() for region in self.inputs.values()]
        spans = {name: region.span for name, region in (self.inputs | self.outputs).items()}
        with self._named():
            self.job = self.client.submit(self.plan, 0, **spans)

    def check(self) -> None:
        """Waits for the job, and spoils its output."""
        with self._named():
            self.client.wait(self.job)
            parts = [region.array for region in self.outputs.values()]
            stored = np.stack(parts, -1).copy().view(formats.dtype_of(self.description.out_type))
            self.case.check(stored[..., 0])

            for region, before in zip(self.inputs.values(), self.before, strict=True):
                assert not np.count_nonzero(region.memory != before), "an input was written"
            for region in self.outputs.values():
                gap = np.full(region.array.itemsize, OUTPUT_GAP, np.uint8)
                region.array[...] = gap.view(region.array.dtype)[0]
                assert not np.count_nonzero(region.memory != OUTPUT_GAP), "a gap was written"

    def run(self) -> None:
        self.submit()
        self.check()

    def close(self) -> None:
        self.client.destroy(self.plan)
        for memory in self.shared:
            self.client.free(memory)


def assert_right(client: Client, random: Generator, case: Case) -> None:
    trial = Trial(client, random, case)
    trial.run()
    trial.close()


def assert_family_is_right(
    client: Client, random: Generator, family: generate.Family, count: int = 6
) -> None:
    for case in generate.cases(random, family, count):
        assert_right(client, random, case)
