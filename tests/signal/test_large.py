"""One transform that is larger than a chunk, and that cannot be cut as a batch can."""

from functools import partial

import pytest

import generate
import libfftd as fftd
from trial import assert_family_is_right

LINE, IMAGE = (1 << 16,), (256, 256)


@pytest.mark.parametrize("lengths", [LINE, IMAGE], ids=["line", "image"])
def test_steps_around_an_fft(client, random, lengths):
    assert_family_is_right(client, random, partial(generate.composition, lengths=lengths))


@pytest.mark.parametrize("steps", [0, fftd.TWO_INPUTS])
@pytest.mark.parametrize("mode", ["same", "circular"])
def test_convolution_of_an_image_with_one_as_large(client, random, mode, steps):
    family = partial(generate.convolution, mode=mode, steps=steps, pairs=[(n, n) for n in IMAGE])
    assert_family_is_right(client, random, family, 1)
