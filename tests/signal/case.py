"""A description, the arrays that go with it, and the result that they must give."""

from ctypes import Structure
from dataclasses import dataclass, field
from typing import Any

from numpy.random import Generator

import formats
import libfftd as fftd
import reference
from libfftd import Array, Axis, Description, Role, Type


def axis(role: Role, length: int, **fields: int) -> Axis:
    return Axis(**{"role": role, "extent": length, "length": length} | fields)


def batch(count: int, **fields: int) -> Axis:
    return axis(Role.BATCH, count, **fields)


def describe(in_type: int, out_type: int, *axes: Axis, **fields: Any) -> Description:
    """Without strides, which are a trial's choice."""
    fields = {"direction": fftd.FORWARD} | fields
    return Description(in_type=in_type, out_type=out_type, rank=len(axes), axes=axes, **fields)


def spell(d: Description) -> str:
    """Every field that is not 0."""

    def fields(struct: Structure) -> str:
        values = {name: getattr(struct, name) for name, *_ in struct._fields_ if name != "axes"}
        return " ".join(f"{name}={value}" for name, value in values.items() if value)

    return "\n  axis ".join(map(fields, [d, *reference.axes_of(d)]))


@dataclass
class Case:
    """The arrays are as they are stored, and have every axis of the description."""

    description: Description
    input: Array
    second: Array | None = None
    expected: Array = field(init=False)

    def __post_init__(self) -> None:
        self.expected = reference.compute(self.description, *self.numbers())

    @staticmethod
    def of(random: Generator, d: Description) -> "Case":
        """With random arrays. A window stays clear of 0, so that it can be divided out."""
        x = formats.draw(random, d.in_type, reference.input_shape(d))
        shape = reference.second_shape(d)
        if d.operation != fftd.TRANSFORM:
            return Case(d, x, formats.draw(random, d.second_type, shape))
        if d.second_type:
            return Case(d, x, formats.store(random.uniform(0.5, 1.5, shape), d.second_type))
        return Case(d, x)

    def numbers(self) -> tuple[Array, Array | None]:
        d = self.description
        x = formats.load(self.input, d.in_offset, d.in_scale or 1)
        return x, None if self.second is None else formats.load(self.second)

    def check(self, stored: Array) -> None:
        d, actual = self.description, formats.load(stored)
        if d.steps & fftd.PEAK_ONLY:
            self._check_peaks(actual)
        elif d.result == fftd.DECIBELS and d.out_type != Type.FLOAT16:
            formats.assert_close_in_decibels(actual, self.expected, d.out_type)
        else:
            formats.assert_close(actual, self.expected, d.out_type)

    def _check_peaks(self, actual: Array) -> None:
        d = self.description
        found, wanted = (
            y.swapaxes(0, reference.transformed(d)[0]) for y in (actual, self.expected)
        )
        assert found[:3].tolist() == wanted[:3].tolist()
        is_double = "float64" in (formats.PARTS[d.in_type], formats.PARTS[d.second_type])
        formats.assert_close(found[3:], wanted[3:], Type.FLOAT64 if is_double else Type.FLOAT32)
