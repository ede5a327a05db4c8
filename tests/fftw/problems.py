"""Calls of FFTW's planners, and where FFTW's manual says that their elements lie."""

import math
from dataclasses import dataclass, replace

import numpy as np

BASIC, GURU = ("1d", "2d", "3d", "rank"), ("guru", "guru64")
KINDS = ("dft", "dft_r2c", "dft_c2r", "r2r")
SPLIT_KINDS = ("split_dft", "split_dft_r2c", "split_dft_c2r")
PLANNERS = [(interface, kind) for interface in (*BASIC, "many", *GURU) for kind in KINDS]
PLANNERS += [(interface, kind) for interface in GURU for kind in SPLIT_KINDS]

FORWARD, BACKWARD = -1, 1
R2HC, HC2R, DHT, REDFT00, RODFT11 = 0, 1, 2, 3, 10
MEASURE, UNALIGNED, ESTIMATE, WISDOM_ONLY = 0, 1 << 1, 1 << 6, 1 << 21
LENGTHS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17)


@dataclass(frozen=True)
class Side:
    shape: tuple[int, ...]  # the loops first
    strides: tuple[int, ...]  # in elements
    is_complex: bool
    embed: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Problem:
    interface: str
    kind: str
    single: bool
    n: tuple[int, ...]
    loops: tuple[int, ...]
    input: Side
    output: Side
    in_place: bool = False
    sign: int = FORWARD
    r2r: tuple[int, ...] = ()
    flags: int = ESTIMATE


def row_major(stored: tuple[int, ...], step: int = 1) -> tuple[int, ...]:
    return tuple(step * math.prod(stored[i + 1 :]) for i in range(len(stored)))


def packed(
    kind: str = "dft",
    n: tuple[int, ...] = (12, 10),
    loops: tuple[int, ...] = (),
    interface: str = "guru",
    single: bool = False,
    in_place: bool = False,
) -> Problem:
    real = (*loops, *n)
    halved = kind.endswith(("r2c", "c2r"))
    bins = (*real[:-1], n[-1] // 2 + 1) if halved else real
    stored = (*real[:-1], 2 * bins[-1]) if halved and in_place else real
    samples, spectrum = Side(real, row_major(stored), False), Side(bins, row_major(bins), True)
    source = samples if kind.endswith(("r2c", "r2r")) else spectrum
    target = samples if kind.endswith(("c2r", "r2r")) else spectrum
    return Problem(interface, kind, single, n, loops, source, target, in_place)


def embedded(random: np.random.Generator, side: Side, signs: list[int]) -> Side:
    """A layout that the advanced interface can express."""
    embed = tuple(count + int(random.integers(3)) for count in side.shape[1:])
    is_given = random.random() < 0.7
    stored = embed if is_given else side.shape[1:]
    sign = int(random.choice(signs))
    if random.random() < 0.5:
        strides = row_major((side.shape[0], *stored), sign * int(random.integers(1, 3)))
    else:  # the transforms interleave
        strides = (1, *row_major(stored, sign * side.shape[0]))
    return replace(side, strides=strides, embed=embed if is_given else None)


def scattered(random: np.random.Generator, side: Side, signs: list[int]) -> Side:
    """Axes in any order, with gaps."""
    strides, step = [0] * len(side.shape), int(random.integers(1, 3))
    for axis in random.permutation(len(side.shape)):
        strides[axis] = step * int(random.choice(signs))
        step = step * side.shape[axis] + int(random.integers(2))
    return replace(side, strides=tuple(strides))


def draw(random: np.random.Generator, interface: str, kind: str, single: bool) -> Problem:
    def counts(choices: tuple[int, ...], many: int) -> tuple[int, ...]:
        return tuple(int(count) for count in random.choice(choices, many))

    rank = int(interface[0]) if interface[0].isdigit() else int(random.choice([1, 1, 1, 2, 3, 4]))
    r2r = counts(tuple(range(REDFT00, RODFT11 + 1)), rank)
    n = counts(LENGTHS + (100, 131, 1024) * (rank == 1), rank)
    n = tuple(max(length, 1 + (how == REDFT00)) for length, how in zip(n, r2r, strict=True))
    loop_rank = 0 if interface in BASIC else 1 if interface == "many" else int(random.integers(3))
    halved = kind.endswith(("r2c", "c2r"))
    in_place = random.random() < 0.4 and not (halved and kind in SPLIT_KINDS)
    problem = packed(kind, n, counts((1, 2, 3), loop_rank), interface, single, in_place)
    problem = replace(problem, sign=int(random.choice([FORWARD, BACKWARD])), r2r=r2r)
    if interface in BASIC or (in_place and halved):
        return problem
    arrange = embedded if interface == "many" else scattered
    # FFTW 3.3.10's own planner crashes on some reversed arrays with more axes.
    signs = [-1, 1] if rank == 1 and loop_rank <= 1 else [1]
    source = arrange(random, problem.input, signs)
    return replace(
        problem, input=source, output=source if in_place else arrange(random, problem.output, signs)
    )
