"""Sample types, and the steps before and after an FFT."""

from functools import partial

import numpy as np
import pytest

import formats
import generate
import libfftd as fftd
from case import Case, axis, batch, describe
from libfftd import Role, Type
from trial import Trial, assert_family_is_right, assert_right


@pytest.mark.parametrize("kind", Type, ids=lambda kind: kind.name)
def test_every_sample_type_with_and_without_scale_and_offset(client, random, kind):
    for features in [], ["scale"]:
        family = partial(generate.transform, features=features, in_type=kind)
        assert_family_is_right(client, random, family, 2)


@pytest.mark.parametrize("feature", generate.FEATURES)
def test_each_step_on_its_own(client, random, feature):
    assert_family_is_right(client, random, partial(generate.transform, features=[feature]))


@pytest.mark.parametrize("family", ["spectrogram", "average", "split", "overlap_add"])
def test_steps_that_go_together(client, random, family):
    assert_family_is_right(client, random, generate.FAMILIES[family], 12)


def test_random_compositions(client, random):
    assert_family_is_right(client, random, generate.composition, 80)


@pytest.mark.parametrize("shape", [(192,), (64, 64, 64)], ids=str)
def test_float16_is_computed_in_float32(client, random, shape):
    """The sum of the larger array is twice what a float16 can hold."""
    d = describe(Type.FLOAT16, Type.COMPLEX64, *(axis(Role.FFT, n) for n in shape))
    assert_right(client, random, Case(d, random.random(shape).astype(np.float16)))


def test_every_finite_float16_is_read_and_written_exactly(client, random):
    values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    values = values[np.isfinite(values)]
    d = describe(Type.FLOAT16, Type.COMPLEX32, batch(values.size), axis(Role.FFT, 1))
    client.pack(d)
    plan, output = client.plan(d), np.ones((values.size, 2), np.float16)
    client.execute(plan, input=values, output=output)
    np.testing.assert_array_equal(output, np.stack([values, np.zeros_like(values)], -1))


def test_int32_keeps_every_bit_in_float64(client, random):
    top = 2**31 - 100
    d = describe(Type.INT32, Type.COMPLEX128, batch(3), axis(Role.HALVED, 64), in_offset=top)
    assert_right(client, random, Case(d, random.integers(top - 99, top + 99, (3, 64), np.int32)))


def test_decibels_are_right_in_weak_bins_too(client, random):
    levels = np.linspace(-150, 150, 50)[:, None] + random.uniform(-10, 10, (50, 64))
    spectra = 10 ** (levels / 20) * np.exp(2j * np.pi * random.random(levels.shape))
    d = describe(Type.COMPLEX64, Type.FLOAT32, batch(50), axis(Role.FFT, 64), result=fftd.DECIBELS)
    client.pack(d)
    output = np.zeros(levels.shape, np.float32)
    client.execute(client.plan(d), input=np.fft.ifft(spectra).astype(np.complex64), output=output)
    formats.assert_close(output, levels, Type.FLOAT32)


def test_average_is_summed_in_float64(client, random):
    """In float32, the weak frames would be too small to add anything to the strong one."""
    frames = 20_000
    d = describe(
        Type.FLOAT32,
        Type.FLOAT32,
        axis(Role.FRAMES, frames, extent=2 * frames, flags=fftd.AVERAGE),
        axis(Role.HALVED, 2),
        result=fftd.POWER,
        hop=2,
    )
    signal = np.zeros((2 * frames, 1), np.float32)
    signal[::2], signal[0] = 1, 6000
    assert_right(client, random, Case(d, signal))


def test_an_average_starts_afresh_in_each_job(client, random):
    axes = batch(2), batch(300, flags=fftd.AVERAGE), axis(Role.FFT, 64)
    d = describe(Type.INT16_IQ, Type.FLOAT32, *axes, result=fftd.POWER)
    trial = Trial(client, random, Case.of(random, d))
    trial.run()
    trial.run()


def test_a_capture_of_many_chunks_averages_to_one_spectrum(client, random, service):
    frames = 300 if "chunk_size" in service.config else 30_000
    d = describe(
        Type.UINT8_IQ,
        Type.FLOAT32,
        axis(Role.FRAMES, frames, extent=48 * frames, lead=5, flags=fftd.AVERAGE),
        axis(Role.FFT, 64, second_extent=64, flags=fftd.SHIFT),
        result=fftd.DECIBELS,
        steps=fftd.REMOVE_MEAN,
        second_type=Type.FLOAT32,
        hop=48,
        in_offset=127.5,
    )
    assert_right(client, random, Case.of(random, d))


def test_plans_of_one_shape_keep_their_own_windows(client, random):
    frame = axis(Role.HALVED, 64, second_extent=64)
    d = describe(Type.FLOAT32, Type.COMPLEX64, batch(3), frame, second_type=Type.FLOAT32)
    trials = [Trial(client, random, Case.of(random, d)) for _ in range(2)]
    for trial in 2 * trials:
        trial.run()


@pytest.mark.parametrize("shared", [False, True], ids=["ordinary", "shared"])
def test_split_parts_may_interleave_and_be_transformed_in_place(client, random, shared):
    rows, row = (
        batch(50, in_stride=128, out_stride=128),
        axis(Role.FFT, 64, in_stride=2, out_stride=2),
    )
    d = describe(Type.COMPLEX128, Type.COMPLEX128, rows, row)
    d.steps = fftd.SPLIT_INPUT | fftd.SPLIT_OUTPUT
    parts = (client.alloc if shared else np.empty)([50 * 128], np.float64)
    parts[:] = random.standard_normal(parts.size)
    numbers = parts.view(np.complex128).reshape(50, 64)
    expected = np.fft.fft(numbers)
    client.execute(
        client.plan(d), input=parts, input_imag=parts[1:], output=parts, output_imag=parts[1:]
    )
    formats.assert_close(numbers, expected, Type.FLOAT64)
