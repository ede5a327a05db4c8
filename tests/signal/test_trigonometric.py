"""DCT and DST."""

from functools import partial

import numpy as np
import pytest
import scipy.fft

import formats
import generate
import libfftd as fftd
from case import Case, axis, batch, describe
from libfftd import Role, Type
from trial import assert_family_is_right, assert_right

pytestmark = pytest.mark.parametrize("role", generate.TRIGONOMETRIC, ids=lambda role: role.name)


@pytest.mark.parametrize("length", [1, 2, 7, 12])
def test_every_scaling_in_both_directions(client, random, role, length):
    length = max(length, 2 if role == Role.DCT1 else 1)
    for scaling in range(4):
        for direction in fftd.FORWARD, fftd.INVERSE:
            kind = generate.pick(random, [Type.FLOAT32, Type.FLOAT64])
            axes = batch(9), axis(role, length)
            d = describe(kind, kind, *axes, scaling=scaling, direction=direction)
            assert_right(client, random, Case.of(random, d))


def test_any_axes_with_padding_and_cropping(client, random, role):
    assert_family_is_right(client, random, partial(generate.trigonometric, roles=[role]))


def test_another_kind_on_each_axis(client, random, role):
    roles = [role, generate.pick(random, generate.TRIGONOMETRIC)]
    assert_family_is_right(client, random, partial(generate.trigonometric, roles=roles), 3)


@pytest.mark.parametrize(("mask", "axes"), [(0, (0, 1, 2)), (0b101, (0, 2))])
def test_short_call_is_dctn_or_dstn_and_their_inverses(client, random, role, mask, axes):
    x = random.standard_normal((7, 2, 12))
    scaling, norm = generate.pick(
        random, [(fftd.SCALE_BACKWARD, None), (fftd.SCALE_FORWARD, "forward")]
    )
    output = np.zeros_like(x)
    plan = client.plan_dct(role, Type.FLOAT64, x.shape, mask, scaling)
    for direction, prefix in (fftd.FORWARD, ""), (fftd.INVERSE, "i"):
        client.execute(plan, direction, input=x, output=output)
        function = getattr(scipy.fft, f"{prefix}{role.name[:3].lower()}n")
        expected = function(x, int(role.name[3]), axes=axes, norm=norm)
        formats.assert_close(output, expected, Type.FLOAT64)


@pytest.mark.parametrize("windowed", [False, True])
def test_one_transform_that_is_larger_than_a_chunk(client, random, role, windowed):
    lengths = (192, 256)
    axes = [axis(role, n, second_extent=n if windowed else 0) for n in lengths]
    d = describe(Type.FLOAT32, Type.FLOAT32, *axes, second_type=Type.FLOAT32 if windowed else 0)
    assert_right(client, random, Case.of(random, d))
