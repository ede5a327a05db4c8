"""Whatever a description says, the answer is a reason or a result."""

import math
from collections import Counter
from itertools import compress

import numpy as np

import generate
import libfftd as fftd
import reference
from case import spell
from generate import pick

ROUNDS = 1000
MAX_JOBS = 100  # each may bring a GPU a new length
ROOM = 1 << 18
MAX_POINTS = 1 << 18
REFUSALS = ("FFTD_E_INVALID", "FFTD_E_RANGE", "FFTD_E_LIMIT")

SIZES = [-1, 0, 1, 2, 7, 12, 2**60, 2**63 - 1, -(2**63)]
FACTORS = [0, -1, 1e-300, 1e300, math.inf, math.nan]
FIELDS = {
    **dict.fromkeys(["in_type", "out_type", "second_type"], range(16)),
    **dict.fromkeys(["direction", "scaling", "operation", "result", "rank"], range(5)),
    **dict.fromkeys(["in_offset", "in_scale", "gain"], FACTORS),
    "steps": [0, *(1 << bit for bit in range(9))],
    "hop": SIZES,
}
AXIS_FIELDS = {
    **dict.fromkeys(["extent", "length", "lead", "second_extent"], SIZES),
    **dict.fromkeys(["in_stride", "out_stride", "second_stride"], SIZES),
    "role": range(14),
    "flags": range(5),
}


def spoil(random, d):
    on_axis = d.rank and generate.toss(random)
    struct, fields = (d.axes[random.integers(d.rank)], AXIS_FIELDS) if on_axis else (d, FIELDS)
    name = pick(random, [*fields])
    value = pick(random, fields[name])
    setattr(struct, name, d.steps ^ value if name == "steps" else value)


def points(d):
    return math.prod(max(axis.length, axis.second_extent) for axis in reference.axes_of(d))


def test_random_field_values_give_an_error_or_a_result(client, random):
    names = ["input", "input_imag", "second", "output", "output_imag"]
    arrays = {name: client.alloc([ROOM], np.uint8) for name in names}
    for array in arrays.values():
        array[:] = random.integers(256, size=ROOM)
    outcomes = Counter()

    for _ in range(ROUNDS):
        d = pick(random, [*generate.FAMILIES.values()])(random)
        client.pack(d)
        for _ in range(generate.between(random, 1, 4)):
            spoil(random, d)
        two_inputs = d.steps & fftd.TWO_INPUTS
        used = [True, d.steps & fftd.SPLIT_INPUT, two_inputs, True, d.steps & fftd.SPLIT_OUTPUT]
        try:
            plan = client.plan(d, arrays["second"] if d.second_type and not two_inputs else None)
            if points(d) <= MAX_POINTS and outcomes["result"] < MAX_JOBS:
                client.execute(plan, **dict(compress(arrays.items(), used)))
                outcomes["result"] += 1
            client.destroy(plan)
        except fftd.Error as error:
            assert error.status in REFUSALS and error.sentence, f"{error}\nin {spell(d)}"
            outcomes["error"] += 1
    assert min(outcomes["result"], outcomes["error"]) >= 50
