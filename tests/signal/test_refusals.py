"""What makes no sense is refused when planning, with the reason.

Each case changes a description that is known to be accepted: a name such as `lead_1` is that field
of axis 1.
"""

import math
import re

import numpy as np
import pytest

import libfftd as fftd
from case import axis, batch, describe
from generate import filtered_axis
from libfftd import Role, Type

SECOND = np.ones(4096, np.float32)


def plain():
    return describe(Type.COMPLEX64, Type.COMPLEX64, batch(3), axis(Role.FFT, 12))


def power():
    axes = batch(3), axis(Role.FRAMES, 4, extent=30), axis(Role.HALVED, 12, second_extent=12)
    fields = {"hop": 6, "result": fftd.POWER, "second_type": Type.FLOAT32}
    return describe(Type.FLOAT32, Type.FLOAT32, *axes, **fields)


def synthesis():
    axes = axis(Role.OVERLAP_ADD, 30, extent=4), axis(Role.FFT, 12, second_extent=12)
    fields = {"hop": 6, "direction": fftd.INVERSE, "second_type": Type.FLOAT32}
    return describe(Type.COMPLEX64, Type.COMPLEX64, *axes, **fields)


def dct():
    return describe(Type.FLOAT32, Type.FLOAT32, axis(Role.DCT1, 7), axis(Role.DST2, 12))


def filtering(mode="same"):
    axes = batch(1), batch(1), batch(1), filtered_axis(40, 9, mode)
    fields = {"operation": fftd.CORRELATE, "steps": fftd.CIRCULAR * (mode == "circular")}
    return describe(Type.FLOAT32, Type.FLOAT32, *axes, second_type=Type.FLOAT32, **fields)


def circular():
    return filtering("circular")


FOUR_AXES = {f"{name}_{i}": 1 for name in ("role", "second_extent") for i in range(3)}

NONSENSE = [
    (plain, {"in_type": 15}, "unknown input type 15"),
    (plain, {"out_type": Type.INT16_IQ}, "integers are for input only"),
    (plain, {"operation": 3}, "unknown operation 3"),
    (plain, {"result": 4}, "unknown result 4"),
    (plain, {"steps": 256}, "unknown steps 256"),
    (plain, {"role_1": 13}, "unknown role 13"),
    (plain, {"flags_1": 4}, "unknown flags"),
    (plain, {"in_offset": math.nan}, "finite"),
    (plain, {"in_scale": math.inf}, "finite"),
    (plain, {"gain": math.nan}, "finite"),
    (plain, {"hop": 6}, "a hop needs a frames"),
    (plain, {"lead_1": 1}, "axis 1 has a lead"),
    (plain, {"second_extent_1": 12}, "no second array"),
    (plain, {"result": fftd.POWER}, "need a real output"),
    (plain, {"flags_0": fftd.SHIFT}, "only a full FFT axis"),
    (plain, {"flags_0": fftd.AVERAGE}, "an average needs magnitudes"),
    (plain, {"steps": fftd.FOLD}, "folding needs"),
    (plain, {"steps": fftd.TWO_INPUTS}, "steps of a convolution"),
    (plain, {"steps": fftd.CIRCULAR}, "steps of a convolution"),
    (plain, {"steps": fftd.PHASE_ONLY}, "steps of a convolution"),
    (plain, {"steps": fftd.PEAK_ONLY}, "steps of a convolution"),
    (power, {"hop": 0}, "the hop is 0"),
    (power, {"hop": -6}, "the hop is -6"),
    (power, {"lead_1": -1}, "negative lead"),
    (power, {"second_extent_2": 11}, "window has 11 .* 12 samples"),
    (power, {"second_extent_0": 3}, "axis 0 has a second extent"),
    (power, {"second_type": Type.COMPLEX64}, "window must be real"),
    (power, {"extent_2": 13}, "frame has 13 .* 12"),
    (power, {"role_0": Role.FRAMES}, "only one frames"),
    (power, {"role_0": Role.FFT, "second_extent_0": 3}, "exactly one transformed axis"),
    (power, {"in_type": Type.COMPLEX64}, "needs real input"),
    (power, {"steps": fftd.SPLIT_INPUT}, "only a complex input"),
    (power, {"steps": fftd.SPLIT_OUTPUT}, "only a complex output"),
    (power, {"steps": fftd.FOLD, "role_2": Role.FFT}, "folding needs a halved"),
    (power, {"flags_2": fftd.SHIFT}, "only a full FFT axis"),
    (power, {"flags_2": fftd.AVERAGE}, "only a batch or frames axis"),
    (power, {"flags_0": fftd.AVERAGE, "flags_1": fftd.AVERAGE}, "2 axes are averaged"),
    (power, {"flags_1": fftd.AVERAGE, "length_1": 0}, "no average"),
    (power, {"steps": fftd.FOLD, "result": fftd.MAGNITUDE}, "powers or decibels"),
    (power, {"gain": -1, "result": fftd.DECIBELS}, "negative gain"),
    (synthesis, {"hop": 13}, "leaves gaps"),
    (synthesis, {"hop": 0}, "the hop is 0"),
    (synthesis, {"lead_0": 12}, "lead of 12 must be below"),
    (synthesis, {"second_type": 0, "second_extent_1": 0, "second_stride_1": 0}, "needs a window"),
    (synthesis, {"second_extent_1": 13}, "window has 13 .* 12"),
    (synthesis, {"result": fftd.POWER, "out_type": Type.FLOAT32}, "overlap-add goes with no"),
    (dct, {"extent_0": 1, "length_0": 1}, "type I needs 2"),
    (dct, {"role_1": Role.FFT}, "cannot be mixed"),
    (dct, {"in_type": Type.COMPLEX64}, "needs real input"),
    (dct, {"out_type": Type.COMPLEX64}, "real output"),
    (dct, {"result": fftd.POWER}, "no complex spectrum"),
    (dct, {"flags_1": fftd.SHIFT}, "only a full FFT axis"),
    (filtering, {"second_type": 0}, "no second array"),
    (filtering, {"second_extent_3": 0}, "filter has 0 elements"),
    (filtering, {"lead_3": 9}, "lead of 9"),
    (filtering, {"length_3": 0}, "at least 1 point"),
    (filtering, {"role_3": Role.HALVED}, "only batch and FFT axes"),
    (filtering, FOUR_AXES, "1 to 3 axes, not 4"),
    (filtering, {"second_type": Type.COMPLEX64}, "must be complex"),
    (filtering, {"out_type": Type.COMPLEX64}, "must be real"),
    (filtering, {"result": fftd.POWER}, "has no .* power"),
    (filtering, {"flags_3": fftd.SHIFT}, "no shift"),
    (filtering, {"steps": fftd.REMOVE_MEAN}, "has no .* mean removal"),
    (filtering, {"steps": fftd.PHASE_ONLY}, "needs a circular correlation"),
    (filtering, {"steps": fftd.PEAK_ONLY}, "float64 output"),
    (circular, {"lead_3": 1}, "no lead"),
    (circular, {"length_3": 41}, "must equal its extent"),
    (circular, {"second_extent_3": 41}, "fewer than the filter's 41"),
    (
        circular,
        {"operation": fftd.CONVOLVE, "steps": fftd.CIRCULAR | fftd.PHASE_ONLY},
        "needs a circular correlation",
    ),
]


def name(value):
    return getattr(value, "__name__", None) or (",".join(value) if isinstance(value, dict) else "")


def plan(client, d):
    return client.plan(d, SECOND if d.second_type and not d.steps & fftd.TWO_INPUTS else None)


def assert_refused(reason, call, *arguments, status="FFTD_E_INVALID", **options):
    with pytest.raises(fftd.Error) as refusal:
        call(*arguments, **options)
    assert refusal.value.status == status
    assert re.search(reason, refusal.value.sentence)


@pytest.mark.parametrize(("sensible", "changes", "reason"), NONSENSE, ids=name)
def test_nonsense_is_refused_with_its_reason(client, sensible, changes, reason):
    d = sensible()
    client.pack(d)
    plan(client, d)
    for field, value in changes.items():
        if field[-1].isdigit():
            setattr(d.axes[int(field[-1])], field[:-2], value)
        else:
            setattr(d, field, value)
    assert_refused(reason, plan, client, d)


def test_second_array_must_be_there_and_whole(client):
    d, without = filtering(), plain()
    client.pack(d)
    client.pack(without)
    assert_refused("needs a window or filter", client.plan, d)
    assert_refused("36 bytes.* 32", client.plan, d, SECOND[:8], status="FFTD_E_RANGE")
    assert_refused("no use for one", client.plan, without, SECOND)


@pytest.mark.parametrize(
    ("sensible", "step", "array"),
    [
        (plain, fftd.SPLIT_INPUT, "input_imag"),
        (plain, fftd.SPLIT_OUTPUT, "output_imag"),
        (filtering, fftd.TWO_INPUTS, "second"),
    ],
)
def test_a_job_must_bring_every_array_of_its_plan(client, sensible, step, array):
    d = sensible()
    d.steps = step
    client.pack(d)
    handle, arrays = plan(client, d), {"input": SECOND, "output": np.zeros(512, np.float32)}
    assert_refused("is NULL", client.execute, handle, **arrays)
    arrays[array] = np.zeros(2, np.float32)
    assert_refused("holds 8", client.execute, handle, **arrays, status="FFTD_E_RANGE")
    assert not arrays["output"].any()


def test_the_parts_of_a_split_output_may_not_overlap(client):
    d, output = plain(), np.zeros(512, np.float32)
    d.steps = fftd.SPLIT_OUTPUT
    client.pack(d)
    arrays = {"input": SECOND, "output": output, "output_imag": output[35:]}
    assert_refused("overlap", client.execute, client.plan(d), **arrays)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"hop": 0}, "hop"),
        ({"window": SECOND.ctypes.data, "window_length": 11}, "window"),
        ({"fft_length": 11}, "cannot hold a frame"),
        ({"length": 11}, "11 samples, but a frame takes 12"),
        ({"flags": fftd.SHIFT_BINS}, "one-sided"),
        ({"mode": fftd.MODE_COMPLEX}, "no choice of mode"),
        ({"operation": fftd.STFT, "flags": fftd.IN_DECIBELS}, "decibels|flags"),
        ({"operation": fftd.ISTFT}, "complex bins"),
        ({"operation": fftd.ISTFT, "type": Type.COMPLEX64, "hop": 12}, "NOLA"),
    ],
    ids=name,
)
def test_short_spectral_call_refuses_nonsense(client, changes, reason):
    fields = {
        "operation": fftd.WELCH,
        "type": Type.FLOAT32,
        "length": 30,
        "frame_length": 12,
        "hop": 6,
    }
    client.plan_short(fftd.Spectral(**fields))
    assert_refused(reason, client.plan_short, fftd.Spectral(**fields | changes))


def test_valid_mode_needs_one_array_to_fit_inside_the_other(client):
    request = fftd.Convolution(
        operation=fftd.CONVOLVE,
        type=Type.FLOAT32,
        rank=2,
        shape=(12, 4),
        filter_shape=(5, 9),
        filter=fftd.Memory.of(SECOND),
    )
    client.plan_short(request)
    request.mode = fftd.MODE_VALID
    assert_refused("valid", client.plan_short, request)
