"""The plans of fftd_signal.h beside the functions of scipy.signal that they are named after."""

import math

import numpy as np
import pytest
import scipy.signal

import formats
import generate
import libfftd as fftd
from generate import between, pick, toss
from libfftd import Type

ROUNDS = 10


def run(client, request, x, **more):
    """Gives the result, and the type that it was written in."""
    plan, shape = client.plan_short(request)
    memory = np.full(shape.bytes, 0xFF, np.uint8)
    client.execute(plan, input=np.ascontiguousarray(x), output=memory, **more)
    client.destroy(plan)
    stored = memory.view(formats.dtype_of(shape.type)).reshape(shape.count[: shape.rank])
    return formats.load(stored), shape.type


class Spectral:
    """A random signal, and the same random options for libfftd and for SciPy."""

    def __init__(self, random, operation, scalings=("density", "spectrum")):
        self.random = random
        fft_length = pick(random, [12, 45, 64])
        width = pick(random, [fft_length, between(random, 8, fft_length)])
        hop = between(random, 1, width // 2 if operation == fftd.ISTFT else width)
        self.request = fftd.Spectral(
            operation=operation,
            type=pick(random, [*Type]),
            length=between(random, 2 * width, 900),
            channels=between(random, 1, 3),
            frame_length=width,
            hop=hop,
            fft_length=fft_length,
            sample_rate=pick(random, [1, 44100]),
        )
        self.options = {"nperseg": width, "noverlap": width - hop, "nfft": fft_length}
        self.options["fs"] = self.request.sample_rate
        self.choose("scaling", dict(zip(scalings, (fftd.DENSITY, fftd.SPECTRUM), strict=True)))
        if toss(random):
            self.options["window"] = window = random.uniform(0.5, 1.5, width)
            self.request.window, self.request.window_length = window.ctypes.data, width

    def choose(self, name, values):
        """One of the values, or the default."""
        if toss(self.random):
            self.options[name] = pick(self.random, [*values])
            setattr(self.request, name, values[self.options[name]])

    def flag(self, flag, **options):
        if chosen := toss(self.random):
            self.request.flags |= flag
            self.options |= options
        return chosen

    def analyse(self, client, function, decibels_per_decade=0):
        request = self.request
        self.choose("detrend", {False: fftd.DETREND_NONE, "constant": fftd.DETREND_MEAN})
        request.precision = pick(self.random, [0, Type.FLOAT32, Type.FLOAT64])
        request.offset, request.scale = pick(self.random, [(0, 1), (0.5, 0.25)])
        two_sided = self.flag(fftd.TWO_SIDED) or request.type in formats.COMPLEX

        x = formats.draw(self.random, request.type, (request.channels, request.length))
        numbers = formats.load(x, request.offset, request.scale)
        expected = function(numbers, return_onesided=not two_sided, **self.options)[-1]
        expected = np.moveaxis(expected, 1, -1)
        if two_sided and self.flag(fftd.SHIFT_BINS):
            expected = np.fft.fftshift(expected, -1)
        in_decibels = decibels_per_decade and self.flag(fftd.IN_DECIBELS)

        actual, kind = run(client, request, x.T if self.flag(fftd.INTERLEAVED) else x)
        wanted = request.precision or request.type
        assert (formats.PARTS[kind] == "float64") == (formats.PARTS[wanted] == "float64")
        actual = 10 ** (actual / decibels_per_decade) if in_decibels else actual
        formats.assert_close(actual, expected, kind)


def test_stft(client, random):
    for _ in range(ROUNDS):
        spectral = Spectral(random, fftd.STFT, ("psd", "spectrum"))
        spectral.flag(fftd.NO_BOUNDARY, boundary=None)
        spectral.flag(fftd.NO_PADDING, padded=False)
        spectral.analyse(client, scipy.signal.stft)


@pytest.mark.parametrize(
    ("name", "mode", "decibels_per_decade"),
    [("psd", 0, 10), ("magnitude", fftd.MODE_MAGNITUDE, 20), ("complex", fftd.MODE_COMPLEX, 0)],
)
def test_spectrogram(client, random, name, mode, decibels_per_decade):
    for _ in range(ROUNDS):
        spectral = Spectral(random, fftd.SPECTROGRAM)
        spectral.request.mode, spectral.options["mode"] = mode, name
        spectral.analyse(client, scipy.signal.spectrogram, decibels_per_decade)


def test_welch(client, random):
    for _ in range(ROUNDS):
        Spectral(random, fftd.WELCH).analyse(client, scipy.signal.welch, 10)


def test_istft(client, random):
    for _ in range(ROUNDS):
        spectral = Spectral(random, fftd.ISTFT, ("psd", "spectrum"))
        request = spectral.request
        request.type = pick(random, [Type.COMPLEX64, Type.COMPLEX128])
        request.length = between(random, 20, 50)
        if request.window:  # the ends of a Hann window are too small to divide by
            spectral.flag(fftd.NO_BOUNDARY, boundary=False)
        two_sided = spectral.flag(fftd.TWO_SIDED, input_onesided=False)
        bins = request.fft_length if two_sided else request.fft_length // 2 + 1

        x = formats.draw(random, request.type, (request.channels, request.length, bins))
        _, expected = scipy.signal.istft(formats.load(x).swapaxes(1, 2), **spectral.options)
        expected = expected.T if spectral.flag(fftd.INTERLEAVED) else expected
        actual, kind = run(client, request, x)
        assert formats.PARTS[kind] == formats.PARTS[request.type]
        formats.assert_close(actual, expected, kind)


def circular_sum(name, x, h):
    if name == "correlate":
        return sum(
            h[k].conj() * np.roll(x, np.negative(k), range(x.ndim)) for k in np.ndindex(h.shape)
        )
    return sum(h[k] * np.roll(x, k, range(x.ndim)) for k in np.ndindex(h.shape))


@pytest.mark.parametrize("mode", generate.MODES)
@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_convolution(client, random, name, mode):
    for pairs in [(40, 9)], [(9, 40)], [(12, 5), (9, 4)], [(4, 9), (5, 12)], generate.PAIRS[3][0]:
        shape, filter_shape = zip(*pairs, strict=True)
        if mode == "circular" and math.prod(shape) < math.prod(filter_shape):
            continue
        request = fftd.Convolution(
            operation=fftd.CONVOLVE if name == "convolve" else fftd.CORRELATE,
            mode=generate.MODES.index(mode),
            type=pick(random, [*Type]),
            filter_type=pick(random, [*Type]),
            rank=len(shape),
            batch=3,
            shape=shape,
            filter_shape=filter_shape,
        )
        x = formats.draw(random, request.type, (3, *shape))
        h = formats.draw(random, request.filter_type, (3, *filter_shape))
        if toss(random):
            request.steps = fftd.TWO_INPUTS
            actual, kind = run(client, request, x, second=h)
        else:
            h[1:], request.filter = h[0], fftd.Memory.of(h[0])
            actual, kind = run(client, request, x)

        function = getattr(scipy.signal, name)
        expected = [
            circular_sum(name, *pair) if mode == "circular" else function(*pair, mode, "direct")
            for pair in zip(formats.load(x), formats.load(h), strict=True)
        ]
        formats.assert_close(actual, np.array(expected), kind)
