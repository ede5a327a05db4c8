"""Programs on the frames of signals, for what a description cannot say.

Windows are arguments rather than constants, so no call compares them or is traced again for them.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import as_strided

from . import _client, fft
from ._memory import Array, is_resident, is_shared
from ._plan import complex_type, traceable
from ._programs import Compiled, compile, shapes
from ._programs.traced import Traced

Trend: TypeAlias = Literal["constant", "linear"] | None
# Of the spectra X and Y: X itself, |X|, |X|², |Y|², and conj(X) Y.
Measure: TypeAlias = Literal["x", "|x|", "xx", "yy", "xy"]

GROUP_SAMPLES = 1 << 18  # enough to keep the link busy
MIN_GROUP_FRAMES = 256  # so that the groups' sums are small beside the signal
ENOUGH_ROWS = 16  # for a job's chunks to overlap
SLAB_BYTES = 48 << 20  # or more, of the signals of one job that takes means
SLABS_AT_ONCE = 4  # within the staging that libfftd keeps

TRENDS: dict[str, Trend] = {
    "constant": "constant", "c": "constant", "linear": "linear", "l": "linear",
}  # fmt: skip
# SciPy's ways to extend a signal, as arguments of numpy.pad().
PADDINGS: dict[str, dict[str, Any]] = {
    "zeros": {"mode": "constant"},
    "edge": {"mode": "edge"},
    "even": {"mode": "reflect"},
    "odd": {"mode": "reflect", "reflect_type": "odd"},
}


class Analysis(NamedTuple):
    """What is done to each frame, in this order."""

    precision: np.dtype[Any]  # float32 or float64
    trend: Trend  # is removed
    weights: Array | float  # the window, times the scale of an amplitude
    nfft: int
    one_sided: bool
    fold: float = 1.0  # multiplies the result in the bins that stand for their mirror images too
    rotation: int = 0  # the sample of the padded frame whose phase is 0
    centred: bool = False


def trend_of(detrend: object) -> Trend:
    if callable(detrend):
        raise NotImplementedError("a function as detrend is not supported")
    if not detrend:
        return None
    if not isinstance(detrend, str) or detrend not in TRENDS:
        raise ValueError(f"Trend type must be 'linear' or 'constant', not {detrend!r}")
    return TRENDS[detrend]


def along_last_axes(signals: Sequence[Array], axis: int) -> list[Array]:
    """Their other axes must broadcast."""
    moved = [np.moveaxis(x, axis, -1) for x in signals]
    if axis >= 0 and len({x.ndim for x in moved}) > 1:
        raise NotImplementedError(
            "if x and y differ in their number of axes, axis must be negative"
        )
    try:
        np.broadcast_shapes(*(x.shape[:-1] for x in moved))
    except ValueError as error:
        raise ValueError("x and y cannot be broadcast together.") from error
    return moved


def padded(x: Array, before: int, after: int, padding: str = "zeros") -> Array:
    """Along the last axis. Without anything to add, it is `x` itself."""
    widths = [(0, 0)] * (x.ndim - 1) + [(before, after)]
    return np.pad(x, widths, **PADDINGS[padding]) if before or after else x


def fold(spectra: Array, nfft: int, factor: float) -> Array:
    """Scales the bins that have a mirror image, in place."""
    if factor != 1:
        spectra[..., 1 : (nfft + 1) // 2] *= factor
    return spectra


def _spectra(frames: Array, how: Analysis) -> Array:
    x = frames.astype(complex_type(how.precision) if frames.dtype.kind == "c" else how.precision)
    length = x.shape[-1]
    if how.trend:
        x = x - x.mean(axis=-1, keepdims=True)
    if how.trend == "linear" and length > 1:
        ramp = np.arange(length) - (length - 1) / 2
        ramp = (ramp / np.linalg.norm(ramp)).astype(how.precision)
        x = x - ramp * (x * ramp).sum(axis=-1, keepdims=True)
    x = x * how.weights
    if how.rotation:
        x = np.roll(padded(x, 0, how.nfft - length), -how.rotation, axis=-1)
    spectra = (fft.rfft if how.one_sided else fft.fft)(x, how.nfft)
    return fft.fftshift(spectra, axes=-1) if how.centred else spectra


def _measure(measure: Measure, spectra: Sequence[Array]) -> Any:
    x, y = spectra[0], spectra[-1]
    if measure == "xy":
        return x.conj() * y
    if measure in ("xx", "yy"):
        return abs(x if measure == "xx" else y) ** 2
    return x if measure == "x" else abs(x)


@compile
def _each(frames: Sequence[Array], how: Analysis, measure: Measure) -> list[Array]:
    result = _measure(measure, [_spectra(x, how) for x in frames])
    return [fold(result, how.nfft, how.fold)]


@compile
def _shares(
    arrays: Sequence[Array], how: Analysis, length: int, hop: int, counts: dict[Measure, int]
) -> list[Array]:
    """What each group adds to each mean. The arrays are the signals, and a limit for each mean."""
    signals, limits = arrays[: -len(counts)], arrays[-len(counts) :]
    spectra = [_spectra(_frames_of(x, length, hop), how) for x in signals]
    places = np.arange(spectra[0].shape[-2])[:, None]
    shares = []
    for (measure, count), limit in zip(counts.items(), limits, strict=True):
        terms = np.where(places < limit[..., None], _measure(measure, spectra) * (1 / count), 0)
        shares.append(fold(terms.sum(axis=-2), how.nfft, how.fold))
    return shares


def _frames_of(x: Any, length: int, hop: int) -> Any:
    """Of an array or a traced value, as a view: [..., frame, sample]."""
    if isinstance(x, Traced):
        return shapes.frames(x, x.ndim - 1, length, hop)
    (*outer, samples), (*steps, step) = x.shape, x.strides
    count = (samples - length) // hop + 1
    return as_strided(x, (*outer, count, length), (*steps, step * min(hop, samples), step))


def _run(
    program: Compiled[list[Array]], jobs: Sequence[Sequence[Array]], how: Analysis, *rest: Any
) -> list[list[Array]]:
    """fftd cuts a job only along its first axis, so the best for that is put there."""
    largest = max(jobs[0], key=np.size)
    axis = max(
        range(largest.ndim - 1),
        key=lambda i: (min(largest.shape[i], ENOUGH_ROWS), abs(largest.strides[i])),
    )
    if isinstance(weights := how.weights, np.ndarray):
        dtype = complex_type(how.precision) if weights.dtype.kind == "c" else how.precision
        how = how._replace(weights=weights.astype(dtype, copy=False))
    calls = [([x.swapaxes(0, axis) for x in arrays], how, *rest) for arrays in jobs]
    results = []
    for first in range(0, len(calls), SLABS_AT_ONCE):
        results += program._overlap(*calls[first : first + SLABS_AT_ONCE])
    # A NaN or an infinity makes every bin of its frame a NaN. SciPy's fit of a line refuses it.
    if how.trend == "linear" and any(np.isnan(x[..., 0]).any() for job in results for x in job):
        raise ValueError("to remove a linear trend, the array must not contain infs or NaNs")
    return [[x.swapaxes(0, axis) for x in job] for job in results]


def _aligned(signals: Sequence[Array]) -> list[Array]:
    """With equally many axes, and room for those of groups and frames."""
    rank = max(x.ndim for x in signals)
    return [traceable(x[(None,) * (rank - x.ndim)], more_axes=2) for x in signals]


def each(signals: Sequence[Array], how: Analysis, length: int, hop: int, measure: Measure) -> Array:
    """[..., frame, bin] of one or two signals that lie along their last axes."""
    frames = [_frames_of(x, length, hop) for x in _aligned(signals)]
    return _run(_each, [frames], how, measure)[0][0]


def _slab_count(signals: Sequence[Array]) -> int:
    """Only staging gains from them. But reproducible bits may not depend on where arrays lie."""
    if not _client.is_reproducible():
        signals = [x for x in signals if not is_shared(x) and not is_resident(x)]
    return max(sum(x.nbytes for x in signals) // SLAB_BYTES, 1)


def _total(shares: Sequence[Array]) -> Array:
    wide = np.promote_types(shares[0].dtype, float)
    total: Array = np.sum([x.sum(axis=-2, dtype=wide) for x in shares], axis=0)
    return total.astype(shares[0].dtype)


def means(
    signals: Sequence[Array], how: Analysis, length: int, hop: int, counts: Mapping[Measure, int]
) -> list[Array]:
    """[..., bin] for each measure: its mean over so many of the first frames.

    A sum over all frames would need them all in memory at once. So the job sums groups of frames,
    which stream through the device, and the groups' sums are added here. All groups are alike: each
    is as much longer than its share as the last must be, and has a limit to the frames that count.
    Long signals go in slabs of groups, one job each, so that staging them overlaps the link.
    """
    signals, frames = _aligned(signals), max(counts.values())
    channels = max(math.prod(x.shape[:-1]) for x in signals)
    most = max(frames // max(GROUP_SAMPLES // (channels * hop), MIN_GROUP_FRAMES), 1)
    groups = min(range(most, most // 2, -1), key=lambda count: frames % count)
    share, extra = divmod(frames, groups)
    samples, firsts = (share + extra - 1) * hop + length, share * np.arange(groups)

    arrays = [_frames_of(x, samples, share * hop)[..., :groups, :] for x in signals]
    for count in counts.values():
        ends = np.minimum([*firsts[1:], frames], count)
        arrays.append((ends - firsts).reshape((1,) * (signals[0].ndim - 1) + (groups, 1)))
    slabs = min(_slab_count(signals), groups)
    jobs = list(zip(*(np.array_split(x, slabs, axis=-2) for x in arrays), strict=True))
    results = _run(_shares, jobs, how, length, hop, dict(counts))
    return [
        _total(shares) if groups > 1 else shares[0][..., 0, :]
        for shares in zip(*results, strict=True)
    ]
