"""fftd.signal's spectra of frames. fftd cuts, windows, transforms and reduces them in one job."""

import math
import warnings
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _library, _windows
from ._library import AVERAGE, FFT, FRAMES, HALVED, MAGNITUDE, OVERLAP_ADD, POWER, VALUES
from ._memory import Array, is_shared, new_result
from ._plan import (
    NUMBERS,
    Axis,
    Layout,
    complex_type,
    describable,
    float_type,
    real_type,
    signal_plan,
)
from ._windows import Window

Detrend: TypeAlias = Literal["constant", False] | None
Scaling: TypeAlias = Literal["density", "spectrum"]

DEFAULT_NPERSEG = 256
NOLA_TOLERANCE = 1e-10
# SciPy's boundaries other than zeros, as arguments of numpy.pad().
EXTENSIONS: dict[str | None, dict[str, Any]] = {
    "even": {"mode": "reflect"},
    "odd": {"mode": "reflect", "reflect_type": "odd"},
    "constant": {"mode": "edge"},
}


def _check_choice(name: str, value: object, *choices: object) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {choices}")


def _samples(x: ArrayLike) -> Array:
    array = np.asarray(x)
    return array if array.dtype.kind in NUMBERS else array.astype(np.float64)


def _frame_length(nperseg: int) -> int:
    if int(nperseg) < 1:
        raise ValueError(f"nperseg must be a positive integer, not {nperseg}")
    return int(nperseg)


def _window_for(window: Window, nperseg: int | None, samples: int) -> Array:
    """A named window shrinks to fit a short signal."""
    if _windows.is_named(window):
        length = _frame_length(DEFAULT_NPERSEG if nperseg is None else nperseg)
        if length > samples:
            message = f"nperseg = {length} is greater than input length, using nperseg = {samples}"
            warnings.warn(message, stacklevel=3)
        return _windows.named(window, min(length, samples))
    array = _windows.given(window)
    if len(array) > samples:
        raise ValueError(f"window is longer than input signal: {len(array)} to {samples} samples")
    if nperseg is not None and int(nperseg) != len(array):
        raise ValueError(f"nperseg is {nperseg}, but the window has {len(array)} elements")
    return array


@dataclass
class _Framing:
    """How a signal is cut into frames, and what makes up for their window."""

    window: Array
    hop: int
    nfft: int
    fs: float
    norm: float

    @staticmethod
    def of(
        window: Array, noverlap: int | None, nfft: int | None, fs: float, density: bool
    ) -> "_Framing":
        length = _frame_length(len(window))
        hop = length - (length // 2 if noverlap is None else int(noverlap))
        if hop < 1:
            raise ValueError(f"noverlap must be less than nperseg: {noverlap} to {length}")
        if nfft is not None and nfft < length:
            raise ValueError(f"nfft must be greater than or equal to nperseg: {nfft} to {length}")
        if not fs > 0:
            raise ValueError(f"the sample rate fs is {fs}, but must be positive")
        norm = math.sqrt(fs * np.square(window).sum()) if density else float(window.sum())
        if not 0 < abs(norm) < math.inf:
            raise ValueError(f"a spectrum cannot be scaled by a window whose weight is {norm}")
        return _Framing(window, hop, length if nfft is None else int(nfft), float(fs), norm)

    def count(self, samples: int) -> int:
        return (samples - len(self.window)) // self.hop + 1

    def run(self, source: Array, target: Array, time: Axis, bins: Axis, **fields: float) -> None:
        """Both arrays end in an axis for time and one for bins."""
        bins = bins._replace(second_extent=len(self.window))
        axes = (*map(Axis.batch, source.shape[:-2]), time, bins)
        sides = Layout.of(source), Layout.of(target)
        signal_plan(axes, sides, self.window.tobytes(), hop=self.hop, **fields).run(source, target)


def _removes_mean(detrend: object) -> bool:
    if callable(detrend) or detrend in ("linear", "l"):
        raise NotImplementedError(f"detrend={detrend!r} is not supported: only 'constant' or False")
    if detrend:
        _check_choice("detrend", detrend, "constant", "c")
    return bool(detrend)


def _is_one_sided(x: Array, return_onesided: bool) -> bool:
    if return_onesided and x.dtype.kind == "c":
        warnings.warn("Input data is complex, switching to return_onesided=False", stacklevel=3)
    return return_onesided and x.dtype.kind != "c"


def _analyse(
    x: Array,
    framing: _Framing,
    frames: int,
    *,
    one_sided: bool,
    detrend: object,
    result: int,
    lead: int = 0,
    average: bool = False,
) -> tuple[Array, Array]:
    """The frequencies, and [..., frame, bin] of a signal that lies along its last axis."""
    steps = _library.REMOVE_MEAN * _removes_mean(detrend)
    if one_sided and result == POWER:
        steps |= _library.FOLD
    dtype = float_type(complex_type(x.dtype))
    frequencies = (np.fft.rfftfreq if one_sided else np.fft.fftfreq)(framing.nfft, 1 / framing.fs)
    spectra = new_result(
        (*x.shape[:-1], 1 if average else frames, len(frequencies)),
        dtype if result == VALUES else real_type(dtype),
        is_shared(x),
    )
    used = x[..., : (frames - 1) * framing.hop + len(framing.window) - lead]
    framing.run(
        describable(used, dtype if x.dtype.kind == "c" else real_type(dtype))[..., None],
        spectra,
        Axis(FRAMES, used.shape[-1], frames, AVERAGE * average, lead),
        Axis(HALVED if one_sided else FFT, len(framing.window), framing.nfft),
        result=result,
        steps=steps,
        gain=abs(framing.norm) ** (-2 if result == POWER else -1),
    )
    return frequencies, spectra


def _bins_at(axis: int, spectra: Array) -> Array:
    """SciPy's order: bins take the signal's axis, and frames come last."""
    return np.moveaxis(spectra, -1, axis % (spectra.ndim - 1))


def stft(
    x: ArrayLike,
    fs: float = 1.0,
    window: Window = "hann",
    nperseg: int | None = DEFAULT_NPERSEG,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = False,
    return_onesided: bool = True,
    boundary: Literal["zeros", "even", "odd", "constant"] | None = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: Literal["spectrum", "psd"] = "spectrum",
) -> tuple[Array, Array, Array]:
    """scipy.signal.stft(): frequencies, times and spectra."""
    _check_choice("scaling", scaling, "spectrum", "psd")
    _check_choice("boundary", boundary, "zeros", *EXTENSIONS, None)
    x = _samples(x)
    if not x.size:
        return np.empty(x.shape), np.empty(x.shape), np.empty(x.shape)
    x = np.moveaxis(x, axis, -1)
    weights = _window_for(window, nperseg, x.shape[-1])
    framing = _Framing.of(weights, noverlap, nfft, fs, scaling == "psd")

    lead = len(weights) // 2 if boundary else 0
    samples = x.shape[-1] + 2 * lead
    if padded:
        samples += (len(weights) - samples) % framing.hop % len(weights)
    frames = framing.count(samples)
    if boundary in EXTENSIONS:
        widths = [(0, 0)] * (x.ndim - 1) + [(lead, lead)]
        floats = x.astype(np.promote_types(x.dtype, np.float32), copy=False)
        x, lead = np.pad(floats, widths, **EXTENSIONS[boundary]), 0

    one_sided = _is_one_sided(x, return_onesided)
    frequencies, spectra = _analyse(
        x, framing, frames, one_sided=one_sided, detrend=detrend, result=VALUES, lead=lead
    )
    times = (np.arange(frames) * framing.hop + (0 if boundary else len(weights) / 2)) / fs
    return frequencies, times, _bins_at(axis, spectra)


def spectrogram(
    x: ArrayLike,
    fs: float = 1.0,
    window: Window = ("tukey", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
    mode: Literal["psd", "complex", "magnitude", "angle", "phase"] = "psd",
) -> tuple[Array, Array, Array]:
    """scipy.signal.spectrogram(): frequencies, times and spectra."""
    _check_choice("scaling", scaling, "density", "spectrum")
    _check_choice("mode", mode, "psd", "complex", "magnitude", "angle", "phase")
    x = _samples(x)
    if not x.size:
        return np.empty(x.shape), np.empty(x.shape), np.empty(x.shape)
    x = np.moveaxis(x, axis, -1)
    weights = _window_for(window, nperseg, x.shape[-1])
    noverlap = len(weights) // 8 if noverlap is None else noverlap
    framing = _Framing.of(weights, noverlap, nfft, fs, scaling == "density")

    frames, one_sided = framing.count(x.shape[-1]), _is_one_sided(x, return_onesided)
    result = {"psd": POWER, "magnitude": MAGNITUDE}.get(mode, VALUES)
    frequencies, spectra = _analyse(
        x, framing, frames, one_sided=one_sided, detrend=detrend, result=result
    )
    if mode in ("angle", "phase"):
        spectra = np.angle(spectra) if mode == "angle" else np.unwrap(np.angle(spectra))
    times = (np.arange(frames) * framing.hop + len(weights) / 2) / fs
    return frequencies, times, _bins_at(axis, spectra)


def welch(
    x: ArrayLike,
    fs: float = 1.0,
    window: Window = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
    average: Literal["mean", "median"] = "mean",
) -> tuple[Array, Array]:
    """scipy.signal.welch(): frequencies and powers."""
    _check_choice("scaling", scaling, "density", "spectrum")
    _check_choice("average", average, "mean", "median")
    x = _samples(x)
    if not x.size:
        return np.empty(x.shape), np.empty(x.shape)
    x = np.moveaxis(x, axis, -1)
    weights = _window_for(window, nperseg, x.shape[-1])
    framing = _Framing.of(weights, noverlap, nfft, fs, scaling == "density")

    frames, by_mean = framing.count(x.shape[-1]), average == "mean"
    one_sided = return_onesided and x.dtype.kind != "c"
    frequencies, powers = _analyse(
        x, framing, frames, one_sided=one_sided, detrend=detrend, result=POWER, average=by_mean
    )
    if by_mean:
        return frequencies, np.moveaxis(powers[..., 0, :], -1, axis)
    # The expected median of exponential variates whose mean is 1: 1 - 1/2 + 1/3 ...
    terms = np.arange(1, frames + frames % 2)
    bias = float(np.sum((-1.0) ** (terms + 1) / terms))
    return frequencies, np.moveaxis(np.median(powers, axis=-2) / bias, -1, axis)


def _can_be_inverted(framing: _Framing, frames: int, lead: int) -> bool:
    """The "nonzero overlap add" condition: the frames give every sample some weight."""
    length, hop = len(framing.window), framing.hop
    frames = min(frames, 2 * (length // hop + 1))  # the middle of a longer signal only repeats
    weights, squares = np.zeros(length + (frames - 1) * hop), np.square(framing.window)
    for start in range(0, frames * hop, hop):
        weights[start : start + length] += squares
    return bool(np.all(weights[lead : len(weights) - lead] > NOLA_TOLERANCE))


def istft(
    Zxx: ArrayLike,
    fs: float = 1.0,
    window: Window = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: Literal["spectrum", "psd"] = "spectrum",
) -> tuple[Array, Array]:
    """scipy.signal.istft(): times and samples."""
    _check_choice("scaling", scaling, "spectrum", "psd")
    spectra = np.asarray(Zxx)
    if spectra.ndim < 2:
        raise ValueError(f"Input stft must be at least 2d, but has the shape {spectra.shape}")
    shared, dtype = is_shared(spectra), complex_type(float_type(spectra.dtype))
    spectra = np.moveaxis(spectra, (time_axis, freq_axis), (-2, -1))
    spectra = describable(spectra.astype(dtype, copy=False), dtype)
    frames, bins = spectra.shape[-2:]
    if not frames:
        raise ValueError("Input stft has no frames")

    implied = 2 * (bins - 1) if input_onesided else bins
    length = _frame_length(implied if nperseg is None else nperseg)
    if nfft is None:
        nfft = length if input_onesided and length == implied + 1 else implied
    weights = (
        _windows.named(window, length) if _windows.is_named(window) else _windows.given(window)
    )
    if len(weights) != length:
        raise ValueError(f"window must have length of {length}, not {len(weights)}")
    framing = _Framing.of(weights, noverlap, nfft, fs, scaling == "psd")
    if framing.hop > length:
        raise NotImplementedError("a negative noverlap, which leaves gaps, is not supported")
    lead = length // 2 if boundary else 0
    if not _can_be_inverted(framing, frames, lead):
        warnings.warn("NOLA condition failed, STFT may not be invertible.", stacklevel=2)

    samples = length + (frames - 1) * framing.hop - 2 * lead
    x = new_result(
        (*spectra.shape[:-2], samples), real_type(dtype) if input_onesided else dtype, shared
    )
    used = spectra[..., : framing.nfft // 2 + 1 if input_onesided else framing.nfft]
    if x.size:
        framing.run(
            used,
            x[..., None],
            Axis(OVERLAP_ADD, frames, samples, lead=lead),
            Axis(HALVED if input_onesided else FFT, used.shape[-1], framing.nfft),
            direction=_library.INVERSE,
            gain=framing.norm,
        )
    time_axis, freq_axis = time_axis % spectra.ndim, freq_axis % spectra.ndim
    x = np.moveaxis(x, -1, time_axis - (freq_axis < time_axis))
    return np.arange(len(x)) / fs, x  # SciPy counts along the first axis, whichever is time
