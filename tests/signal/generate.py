"""Random cases of each family of operations.

Lengths come from small pools, because a GPU compiles kernels for each length that it has not seen.
"""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator

import libfftd as fftd
import reference
from case import Case, axis, batch, describe
from formats import COMPLEX, PARTS, REAL, TYPES, norm
from libfftd import Axis, Description, Role, Type

T = TypeVar("T")
Family = Callable[[Generator], Description]

LINES = [(1,), (2,), (7,), (12,), (45,), (64,)]
SHAPES = [*LINES, (7, 12), (45, 2), (2, 7, 12)]
BATCHES = [(), (3,), (50,), (2, 9), (1, 5)]
FLOATS = [Type.FLOAT16, Type.FLOAT32, Type.FLOAT64]
TRIGONOMETRIC = [role for role in Role if role >= Role.DCT1]
TRANSFORMED = [Role.FFT, Role.HALVED, *TRIGONOMETRIC]

# Along each axis, the elements of the input and of the filter.
PAIRS = {
    1: [[(40, 9)], [(33, 16)], [(48, 1)], [(1, 12)], [(9, 40)]],
    2: [[(12, 5), (9, 4)], [(7, 2), (12, 1)], [(4, 9), (5, 12)]],
    3: [[(5, 3), (7, 2), (9, 4)]],
}
MODES = ["full", "same", "valid", "circular"]

RESULTS = {"magnitude": fftd.MAGNITUDE, "power": fftd.POWER, "decibels": fftd.DECIBELS}
FEATURES = [
    *("scale", "split input", "frames", "mean", "window"),
    *(*RESULTS, "average", "gain", "fold", "shift", "float16 output", "split output"),
]


def pick(random: Generator, choices: Sequence[T]) -> T:
    return choices[between(random, 0, len(choices) - 1)]


def toss(random: Generator) -> bool:
    return bool(random.integers(2))


def between(random: Generator, low: int, high: int) -> int:
    return int(random.integers(low, high, endpoint=True))


def _some(random: Generator, features: Sequence[str]) -> list[str]:
    return [name for name in features if random.integers(3) == 0]


def _among_batches(random: Generator, axes: list[Axis]) -> list[Axis]:
    axes = axes.copy()
    is_large = math.prod(axis.length for axis in axes if axis.role in TRANSFORMED) > 10_000
    for count in pick(random, BATCHES[:2] if is_large else BATCHES):
        axes.insert(between(random, 0, len(axes)), batch(count))
    return axes


def _padded_or_cropped(random: Generator, role: Role, length: int) -> Axis:
    return axis(role, length, extent=pick(random, [length, between(random, 1, length + 3)]))


def _output_type(random: Generator, is_complex: bool) -> Type:
    return TYPES[pick(random, ["float32", "float64"])][is_complex]


def _direction_and_scaling(random: Generator) -> dict[str, Any]:
    return {
        "direction": pick(random, [fftd.FORWARD, fftd.INVERSE]),
        "scaling": between(random, 0, 3),
    }


def _offset_and_scale(random: Generator, kind: int) -> dict[str, Any]:
    """Brings samples to about the size of 1."""
    part = np.dtype(PARTS[kind])
    size = 1 if part.kind == "f" else np.iinfo(part).max
    scale = pick(random, [1, -1]) * random.uniform(0.5, 2) / size
    return {"in_offset": random.uniform(0, 0.5) * size, "in_scale": scale}


# ---- Transforms ----


def _frames(random: Generator, frame: Axis) -> tuple[Axis, int]:
    """Gives the axis and the hop. The last frame ends before, with or after the signal."""
    frame.extent = min(frame.extent, frame.length)
    hop, count = (
        between(random, 1, frame.extent + 2),
        pick(random, [1, 4, 37 if frame.length < 100 else 5]),
    )
    reach = (count - 1) * hop + frame.extent
    lead = pick(random, [0, between(random, 0, min(frame.extent + 1, reach - 1))])
    tail = pick(random, [0, between(random, -3, frame.extent + hop)])
    return axis(Role.FRAMES, count, extent=max(reach - lead - tail, 1), lead=lead), hop


def transform(
    random: Generator, features: Collection[str], in_type: int = 0, lengths: Sequence[int] = ()
) -> Description:
    """Has those of FEATURES that can go together, with whatever else they need."""
    results = [result for name, result in RESULTS.items() if name in features]
    if "fold" in features:
        results = [fftd.POWER, fftd.DECIBELS]
    elif "average" in features:
        results = results or list(RESULTS.values())
    result = pick(random, results or [fftd.VALUES])
    in_type = in_type or pick(
        random, REAL if "fold" in features else COMPLEX if "split input" in features else [*Type]
    )
    if in_type in REAL:
        halved = "fold" in features or toss(random)
    else:
        halved = not (result or {"frames", "shift", "split output"} & {*features}) and toss(random)
    complex_out = not result and not (halved and in_type in COMPLEX)

    lengths = lengths or pick(random, LINES if "frames" in features else SHAPES)
    own = [_padded_or_cropped(random, Role.FFT, length) for length in lengths]
    if halved:
        pick(random, own).role = Role.HALVED
    hop = 0
    if "frames" in features:
        frames, hop = _frames(random, own[0])
        own.insert(between(random, 0, 1), frames)

    d = describe(
        in_type,
        TYPES["float16"][complex_out]
        if "float16 output" in features
        else _output_type(random, complex_out),
        *_among_batches(random, own),
        result=result,
        hop=hop,
        **_direction_and_scaling(random),
        **_offset_and_scale(random, in_type) if "scale" in features else {},
    )
    _add_steps(random, d, features)
    return d


def _add_steps(random: Generator, d: Description, features: Collection[str]) -> None:
    possible = {
        "split input": fftd.SPLIT_INPUT * (d.in_type in COMPLEX),
        "split output": fftd.SPLIT_OUTPUT * (d.out_type in COMPLEX),
        "mean": fftd.REMOVE_MEAN,
        "fold": fftd.FOLD,
    }
    d.steps |= sum(step for name, step in possible.items() if name in features)
    if "gain" in features:
        d.gain = random.uniform(0.01, 3)
    if "window" in features:
        d.second_type = pick(random, FLOATS)
        for i in reference.transformed(d):
            d.axes[i].second_extent = reference.samples_taken(d, d.axes[i])
    if "shift" in features:
        for i in reference.find(d, Role.FFT):
            d.axes[i].flags = pick(random, [fftd.SHIFT, fftd.SHIFT, 0])
    if "average" in features and (axes := reference.find(d, Role.BATCH, Role.FRAMES)):
        d.axes[pick(random, axes)].flags = fftd.AVERAGE


def composition(random: Generator, lengths: Sequence[int] = ()) -> Description:
    features = [name for name in FEATURES if name != "frames" or len(lengths) < 2]
    return transform(random, _some(random, features), lengths=lengths)


def overlap_add(random: Generator) -> Description:
    (length,), halved = pick(random, LINES), toss(random)
    width = pick(random, [length, between(random, 1, length)])
    frame = axis(Role.HALVED if halved else Role.FFT, length, second_extent=width)
    frame.extent = length // 2 + 1 if halved else length
    hop, count = between(random, 1, width), pick(random, [1, 4, 37])
    lead = pick(random, [0, between(random, 0, width - 1)])
    samples = max((count - 1) * hop + width - lead + pick(random, [0, -3, 5]), 1)
    samples = pick(random, [samples, samples, between(random, 1, samples)])
    own = [frame]
    own.insert(between(random, 0, 1), axis(Role.OVERLAP_ADD, samples, extent=count, lead=lead))
    d = describe(
        pick(random, COMPLEX),
        _output_type(random, not halved),
        *_among_batches(random, own),
        direction=fftd.INVERSE,
        scaling=between(random, 0, 3),
        hop=hop,
        second_type=pick(random, FLOATS),
    )
    _add_steps(random, d, _some(random, ["split input", "split output", "gain"]))
    return d


def trigonometric(random: Generator, roles: Sequence[Role] = TRIGONOMETRIC) -> Description:
    own = []
    for length in pick(random, [(2,), (7,), (12,), (1, 7), (7, 12), (12, 2, 7)]):
        role = pick(random, roles)
        own.append(_padded_or_cropped(random, role, max(length, 2 if role == Role.DCT1 else 1)))
    hop = 0
    if len(own) == 1 and toss(random):
        frames, hop = _frames(random, own[0])
        own.append(frames)
    in_type = pick(random, REAL)
    d = describe(
        in_type,
        _output_type(random, is_complex=False),
        *_among_batches(random, own),
        hop=hop,
        **_direction_and_scaling(random),
        **_offset_and_scale(random, in_type) if toss(random) else {},
    )
    _add_steps(random, d, _some(random, ["mean", "window", "gain"]))
    return d


# ---- Convolution and correlation ----


def filtered_axis(n: int, m: int, mode: str) -> Axis:
    """In the modes valid and circular, the input is the larger array."""
    if mode in ("valid", "circular"):
        n, m = max(n, m), min(n, m)
    lead = {"full": m - 1, "same": m // 2}.get(mode, 0)
    length = {"full": n + m - 1, "valid": n - m + 1}.get(mode, n)
    return axis(Role.FFT, length, extent=n, second_extent=m, lead=lead)


def convolution(
    random: Generator,
    mode: str = "",
    steps: int = 0,
    pairs: Sequence[tuple[int, int]] = (),
) -> Description:
    """Or a correlation. What is not given is random."""
    mode = mode or pick(random, MODES)
    pairs = pairs or pick(random, PAIRS[between(random, 1, 3)])
    only_correlates = steps & (fftd.PHASE_ONLY | fftd.PEAK_ONLY)
    # Products of small integers could tie for the peak.
    kinds = [*Type][:4] if steps & fftd.PEAK_ONLY else [*Type]
    in_type, second_type = pick(random, kinds), pick(random, kinds)
    out_type = _output_type(random, in_type in COMPLEX or second_type in COMPLEX)
    d = describe(
        in_type,
        Type.FLOAT64 if steps & fftd.PEAK_ONLY else out_type,
        *_among_batches(random, [filtered_axis(n, m, mode) for n, m in pairs]),
        operation=fftd.CORRELATE if only_correlates or toss(random) else fftd.CONVOLVE,
        steps=steps | fftd.CIRCULAR * (mode == "circular"),
        second_type=second_type,
        **_offset_and_scale(random, in_type) if toss(random) else {},
    )
    _add_steps(random, d, _some(random, ["split input", "split output", "gain"]))
    return d


# ---- Cases ----


def _is_fair(case: Case) -> bool:
    """Whether a correct program can meet the tolerance, whatever its rounding errors."""
    d, (x, second) = case.description, case.numbers()
    if np.count_nonzero(case.expected) < 8:  # so few sums could all nearly cancel
        return False
    taken = math.prod(reference.samples_taken(d, d.axes[i]) for i in reference.transformed(d))
    if d.steps & fftd.REMOVE_MEAN and taken < 3:
        return False
    if d.steps & fftd.PHASE_ONLY:  # a weak bin has no reliable phase
        assert second is not None
        cross = np.abs(reference.cross_spectrum(d, x, second))
        return bool(cross.min() > 0 and norm(cross) * norm(1 / cross) < 30 * cross.size)
    if d.result == fftd.DECIBELS:
        floor = case.expected.max() - 40 if d.out_type == Type.FLOAT16 else -np.inf
        return bool(case.expected.min() > floor)
    return PARTS[d.out_type] != "float16" or 1 < np.abs(case.expected).max() < 6e4


def cases(random: Generator, family: Family, count: int) -> Iterator[Case]:
    while count:
        case = Case.of(random, family(random))
        if _is_fair(case):
            count -= 1
            yield case


FAMILIES: dict[str, Family] = {
    "composition": composition,
    "spectrogram": partial(transform, features=["scale", "frames", "mean", "window", "power"]),
    "average": partial(transform, features=["frames", "window", "average"]),
    "split": partial(transform, features=["split input", "split output"]),
    "overlap_add": overlap_add,
    "trigonometric": trigonometric,
    "filter": convolution,
    "two_inputs": partial(convolution, steps=fftd.TWO_INPUTS),
    "registration": partial(
        convolution, mode="circular", steps=fftd.TWO_INPUTS | fftd.PHASE_ONLY | fftd.PEAK_ONLY
    ),
}
