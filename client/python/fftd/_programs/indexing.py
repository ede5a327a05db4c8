"""Reading and writing parts of arrays, and padding them."""

import itertools
import operator
from typing import Any

import numpy as np

from .arithmetic import cast, where
from .recording import Shape, refuse
from .shapes import broadcast_to, concatenate, copy, ravel, reshape, with_count
from .tape import Slot
from .traced import BOOL, OUTSIDE, Traced, axis_index, implements, kind_of, record, traced, value_of

MAX_RUNS = 64  # of evenly spaced indices in a list: each is a slice

Ranges = tuple[int, ...]  # the first index, the count and the step along each axis


def _is_array(item: Any) -> bool:
    if type(item) is Traced or type(item) in (bool, np.bool_, list, tuple, range):
        return True
    return isinstance(item, np.ndarray) and (item.ndim > 0 or item.dtype == BOOL)


def _is_mask(item: Any) -> bool:
    return _is_array(item) and np.dtype(kind_of(item)) == BOOL


def _spelled_out(key: Any, rank: int) -> list[Any]:
    """With an item for each axis, and None for each new one."""
    items = list(key) if type(key) is tuple else [key]
    dots = [i for i, item in enumerate(items) if item is Ellipsis]
    if len(dots) > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    used = sum(
        np.ndim(item) if _is_mask(item) else item is not None and item is not Ellipsis
        for item in items
    )
    if used > rank:
        raise IndexError(f"too many indices: the array has {rank} axes, but {used} were indexed")
    place = dots[0] if dots else len(items)
    items[place : place + 1] = [slice(None)] * (rank - used)
    return items


def _part(items: list[Any], whole: Shape) -> tuple[Ranges, Shape]:
    """The slice that plain indices select, and the shape that NumPy gives it."""
    ranges: list[int] = []
    shape: list[int] = []
    for item in items:
        if item is None:
            shape.append(1)
            continue
        axis = len(ranges) // 3
        if type(item) is slice:
            kept = range(*item.indices(whole[axis]))
            ranges += kept.start if kept else 0, len(kept), kept.step if len(kept) > 1 else 1
            shape.append(len(kept))
        elif -whole[axis] <= (index := operator.index(item)) < whole[axis]:
            ranges += index % whole[axis], 1, 1
        else:
            raise IndexError(f"index {index} is out of bounds for axis {axis} of {whole}")
    return tuple(ranges), tuple(shape)


def _refuse_arrays(items: list[Any]) -> None:
    if any(map(_is_mask, items)):
        refuse(
            "the shape of what a mask selects depends on data",
            "keep the shape, as in np.where(mask, x, 0), x = np.where(mask, y, x) or x[mask] = 0",
        )
    if any(type(item) is Traced for item in items):
        refuse("programs cannot index by data", f"select with np.where and reduce, or {OUTSIDE}")
    if any(map(_is_array, items)):
        refuse(
            "programs take a list of indices only to read, and only beside slices",
            "index one axis at a time, or use slices",
        )


def _places(count: int, before: Shape) -> Any:
    """An axis's indices, behind these axes, so that NumPy picks from them and words any error."""
    return np.broadcast_to(np.arange(count), (*before, count))


@implements(operator.getitem)
def getitem(x: Traced, key: Any) -> Traced:
    items = _spelled_out(key, x.ndim)
    picks = [i for i, item in enumerate(items) if item is not None and type(item) is not slice]
    if len(picks) == 1 and _is_array(item := items[picks[0]]) and type(item) is not Traced:
        indices = np.asarray(item)
        if indices.dtype != BOOL or indices.ndim == 1:
            axis = sum(before is not None for before in items[: picks[0]])
            chosen = _places(x.shape[axis], (1,) * axis)[..., item][(0,) * axis]
            items[picks[0]] = slice(None)
            return take(getitem(x, tuple(items)), chosen, picks[0])
    _refuse_arrays(items)

    ranges, shape = _part(items, x.shape)
    part = x
    if ranges != _part([slice(None)] * x.ndim, x.shape)[0]:
        part = record(ranges[1::3], x.dtype, "slice", x.value.call, ranges)
    part = reshape(part, shape)
    if not shape:
        return copy(part)
    view = x.alias(part)
    view.origin = x, x.version, (ranges, shape)
    return view


def _fit(piece: Any, x: Traced, shape: Shape) -> Traced:
    """As an assignment casts and broadcasts it."""
    value = cast(piece, x.dtype)
    extra = max(value.ndim - len(shape), 0)
    if value.shape[:extra] == (1,) * extra:
        value = reshape(value, value.shape[extra:])
    return broadcast_to(value, shape)


def _set_masked(x: Traced, items: list[Any], piece: Any) -> None:
    axis = next(i for i, item in enumerate(items) if type(item) is not slice)
    mask = traced(items[axis])
    after = x.shape[axis + mask.ndim :]
    # NumPy lets a mask's empty axis stand for one of any length.
    if any(count not in (0, x.shape[axis + i]) for i, count in enumerate(mask.shape)):
        raise IndexError(f"a mask of shape {mask.shape} does not match the array's {x.shape}")
    if np.ndim(piece) > len(after) and np.shape(piece)[-len(after) - 1] != 1:
        refuse(
            "how many elements a mask selects depends on data",
            "write x = np.where(mask, y, x), with y of the shape of x",
        )
    value = _fit(piece, x, (*x.shape[:axis], 1, *after))
    if not mask.size:
        return
    value = reshape(value, (*x.shape[:axis], *(1,) * mask.ndim, *after))
    x.write(where(reshape(mask, mask.shape + (1,) * len(after)), value, x).value)


@implements(operator.setitem)
def setitem(x: Traced, key: Any, piece: Any) -> None:
    if not x.shape:
        refuse("this writes to a single number", "assign to the variable, as in x = y")
    items = _spelled_out(key, x.ndim)
    narrowing = [item for item in items if type(item) is not slice or item != slice(None)]
    if len(narrowing) == 1 and _is_mask(narrowing[0]):
        _set_masked(x, items, piece)
        return
    _refuse_arrays(items)

    ranges, shape = _part(items, x.shape)
    value = reshape(_fit(piece, x, shape), ranges[1::3]).value
    # `x[i] += y` writes to the view x[i], and then assigns that view, which brings x up to date.
    origin = piece.origin if type(piece) is Traced else None
    if origin and origin[0] is x and origin[1:] == (x.version, (ranges, shape)):
        x.version = piece.version
    x.write(record(x.shape, x.dtype, "replace", x.value.call, ranges, value.call).value)


def _runs(indices: list[int]) -> list[tuple[int, int, int]]:
    """The first index, the count and the step of each."""
    runs: list[tuple[int, int, int]] = []
    for index in indices:
        if runs:
            first, count, step = runs[-1]
            if count == 1 or index == first + count * step:
                runs[-1] = first, count + 1, index - first if count == 1 else step
                continue
        if len(runs) == MAX_RUNS:
            refuse(f"these indices make more than {MAX_RUNS} slices", OUTSIDE)
        runs.append((index, 1, 1))
    return runs


@implements(np.take)
def take(a: Any, indices: Any, axis: Any = None) -> Traced:
    if type(indices) is Traced:
        _refuse_arrays([indices])
    x, along = (ravel(a), 0) if axis is None else (a, axis_index(axis, a.ndim))
    places = _places(x.shape[along], tuple(min(count, 1) for count in x.shape[:along]))
    chosen = places.take(indices.pin() if isinstance(indices, Slot) else indices, along)
    parts = []
    for first, count, step in _runs(np.ravel(chosen).tolist()) or [(0, 0, 1)]:
        part = getitem(x, (slice(None),) * along + (slice(first, None, step or 1),))
        part = getitem(part, (slice(None),) * along + (slice(count if step else 1),))
        parts.append(broadcast_to(part, with_count(x.shape, along, count)))
    shape = (*x.shape[:along], *np.shape(chosen)[along:], *x.shape[along + 1 :])
    return reshape(concatenate(parts, along), shape)


@implements(np.pad)
def pad(array: Traced, pad_width: Any, mode: Any = "constant", *, constant_values: Any = 0) -> Any:
    widths: Any = np.broadcast_to(pad_width, (array.ndim, 2)) if np.size(pad_width) else []
    before, after = (tuple(operator.index(pair[side]) for pair in widths) for side in (0, 1))
    if any(width < 0 for width in itertools.chain(before, after)):
        raise ValueError("index can't contain negative values")
    if mode in ("edge", "wrap", "reflect", "symmetric"):
        for axis, count in enumerate(array.shape):
            if before[axis] or after[axis]:
                array = take(array, np.pad(range(count), (before[axis], after[axis]), mode), axis)
        return copy(array)
    if mode != "constant" or np.ndim(constant_values):
        refuse(
            "programs pad with one constant, or by edge, wrap, reflect or symmetric",
            "join the parts with np.concatenate",
        )
    shape = tuple(map(sum, zip(array.shape, before, after, strict=True)))
    fill = value_of(constant_values, array.dtype)
    return record(shape, array.dtype, "pad", array.value.call, before, after, fill.call)
