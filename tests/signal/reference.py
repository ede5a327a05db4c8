"""What fftd_types.h says that a description means, in SciPy and float64."""

import numpy as np
import scipy.fft
import scipy.signal

import libfftd as fftd
from formats import COMPLEX
from libfftd import Array, Axis, Description, Role

UNTRANSFORMED = (Role.BATCH, Role.FRAMES, Role.OVERLAP_ADD)


def axes_of(d: Description) -> list[Axis]:
    return list(d.axes[: d.rank])


def find(d: Description, *roles: Role) -> list[int]:
    return [i for i, axis in enumerate(axes_of(d)) if axis.role in roles]


def transformed(d: Description) -> list[int]:
    return [i for i, axis in enumerate(axes_of(d)) if axis.role not in UNTRANSFORMED]


def samples_taken(d: Description, axis: Axis) -> int:
    """By one transform, along one of its axes."""
    bins = axis.role == Role.HALVED and d.in_type in COMPLEX
    return int(min(axis.extent, axis.length // 2 + 1 if bins else axis.length))


def input_shape(d: Description) -> list[int]:
    """Without the elements that no result draws on, which need not be in memory."""
    shape = [axis.extent for axis in axes_of(d)]
    for i in transformed(d):
        axis = d.axes[i]
        if d.operation != fftd.TRANSFORM:
            shape[i] = min(axis.extent, axis.length + axis.second_extent - 1 - axis.lead)
        else:
            shape[i] = samples_taken(d, axis)
        for j in find(d, Role.FRAMES):
            reach = (d.axes[j].length - 1) * d.hop + axis.extent - d.axes[j].lead
            shape[i], shape[j] = 1, min(shape[j], reach)
    return shape


def second_shape(d: Description) -> list[int]:
    each_job = d.steps & fftd.TWO_INPUTS
    return [axis.second_extent or (axis.extent if each_job else 1) for axis in axes_of(d)]


def compute(d: Description, x: Array, second: Array | None) -> Array:
    """`x` has had its offset and scale. Axes that a side lacks have one element."""
    if d.operation == fftd.TRANSFORM:
        return _transform(d, x, second)
    assert second is not None
    y = _circular(d, x, second) if d.steps & fftd.CIRCULAR else _linear(d, x, second)
    y = y * (d.gain or 1)
    return _peaks(d, y) if d.steps & fftd.PEAK_ONLY else y


# ---- Transforms ----


def _transform(d: Description, x: Array, window: Array | None) -> Array:
    if find(d, Role.FRAMES):
        x = _cut_frames(d, x)
    if d.steps & fftd.REMOVE_MEAN:
        x = x - x.mean(tuple(transformed(d)), keepdims=True)
    if window is None:
        return _finish(d, _spectrum(d, x))
    if find(d, Role.OVERLAP_ADD):
        return _finish(d, _overlap_add(d, _spectrum(d, x), window.ravel()))
    return _finish(d, _spectrum(d, x * window))


def _cut_frames(d: Description, x: Array) -> Array:
    pair = (*find(d, Role.FRAMES), *transformed(d))
    frames, frame = (d.axes[i] for i in pair)
    signal = np.moveaxis(x, pair, (-2, -1))[..., 0]
    index = np.arange(frames.length)[:, None] * d.hop - frames.lead + np.arange(frame.extent)
    cut = signal.take(index, -1, mode="clip") * ((index >= 0) & (index < frames.extent))
    return np.moveaxis(cut, (-2, -1), pair)


def _overlap_add(d: Description, y: Array, window: Array) -> Array:
    pair = (*find(d, Role.OVERLAP_ADD), *transformed(d))
    axis, frames = d.axes[pair[0]], np.moveaxis(y, pair, (-2, -1))
    room = max(axis.extent * d.hop + window.size, axis.lead + axis.length)
    signal, weight = np.zeros((*frames.shape[:-2], room), y.dtype), np.zeros(room)
    for f in range(axis.extent):
        place = slice(f * d.hop, f * d.hop + window.size)
        signal[..., place] += frames[..., f, : window.size] * window
        weight[place] += window**2
    signal /= np.where(weight > 1e-10, weight, 1)
    return np.moveaxis(signal[..., axis.lead : axis.lead + axis.length, None], (-2, -1), pair)


def _spectrum(d: Description, x: Array) -> Array:
    forward = d.direction == fftd.FORWARD
    norm = ("backward", "ortho", "forward", "backward" if forward else "forward")[d.scaling]
    halved = find(d, Role.HALVED)
    if axes := find(d, Role.FFT) + halved:
        if not halved:
            name = "fftn" if forward else "ifftn"
        elif d.in_type in COMPLEX:
            name = "hfftn" if forward else "irfftn"
        else:
            name = "rfftn" if forward else "ihfftn"
        return getattr(scipy.fft, name)(x, [d.axes[i].length for i in axes], axes, norm)

    for i in transformed(d):
        rows = _trigonometric(d.axes[i], x.swapaxes(i, -1), forward, norm)
        x = rows.swapaxes(i, -1)
    return x


def _trigonometric(axis: Axis, rows: Array, forward: bool, norm: str) -> Array:
    name = Role(axis.role).name.lower()
    function = getattr(scipy.fft, name[:3] if forward else f"i{name[:3]}")
    if norm != "ortho" or axis.role not in (Role.DST2, Role.DST3):
        return function(rows, int(name[3]), axis.length, norm=norm)

    # Older SciPy weights the wrong end of these two, so that they are not orthogonal.
    matrix = scipy.fft.dst(np.eye(axis.length), 2)
    matrix /= np.linalg.norm(matrix, axis=0)
    is_type_2 = (axis.role == Role.DST2) == forward
    return rows @ (matrix if is_type_2 else matrix.T)[: rows.shape[-1]]


def _finish(d: Description, y: Array) -> Array:
    if d.result != fftd.VALUES:
        y = np.abs(y) ** (1 if d.result == fftd.MAGNITUDE else 2)
    for i, axis in enumerate(axes_of(d)):
        if axis.flags & fftd.AVERAGE:
            y = y.mean(i, keepdims=True)
    y = y * (d.gain or 1)
    if d.steps & fftd.FOLD:
        (i,) = find(d, Role.HALVED)
        mirrored = np.moveaxis(y, i, 0)[1 : (d.axes[i].length + 1) // 2]
        mirrored *= 2
    if d.result == fftd.DECIBELS:
        with np.errstate(divide="ignore"):
            y = 10 * np.log10(y)
    for i, axis in enumerate(axes_of(d)):
        if axis.flags & fftd.SHIFT:
            y = np.fft.fftshift(y, i)
    return y


# ---- Convolution and correlation ----


def _linear(d: Description, x: Array, h: Array) -> Array:
    axes = transformed(d)
    if d.operation == fftd.CORRELATE:
        h = np.flip(h, axes).conj()
    y = scipy.signal.fftconvolve(x, h, "full", axes)
    for i in axes:
        axis = d.axes[i]
        y = np.pad(y, [(0, axis.length if j == i else 0) for j in range(d.rank)])
        y = y.take(np.arange(axis.length) + axis.second_extent - 1 - axis.lead, i)
    return y


def cross_spectrum(d: Description, x: Array, h: Array) -> Array:
    axes = transformed(d)
    lengths = [d.axes[i].length for i in axes]
    of_x, of_h = (scipy.fft.fftn(array, lengths, axes) for array in (x, h))
    return of_x * (of_h.conj() if d.operation == fftd.CORRELATE else of_h)


def _circular(d: Description, x: Array, h: Array) -> Array:
    cross = cross_spectrum(d, x, h)
    if d.steps & fftd.PHASE_ONLY:
        cross /= np.where(cross == 0, 1, np.abs(cross))
    y = scipy.fft.ifftn(cross, axes=transformed(d))
    return y if np.iscomplexobj(x) or np.iscomplexobj(h) else y.real


def _peaks(d: Description, y: Array) -> Array:
    axes = transformed(d)
    last = range(-len(axes), 0)
    surfaces = np.moveaxis(y, axes, last)
    batch, shape = surfaces.shape[: -len(axes)], surfaces.shape[-len(axes) :]
    peaks = np.zeros((*batch, 5))
    for item in np.ndindex(*batch):
        index = np.unravel_index(np.abs(surfaces[item]).argmax(), shape)
        value = surfaces[item][index]
        peaks[item] = [*index, *[0] * (3 - len(axes)), value.real, value.imag]
    return np.moveaxis(peaks.reshape(*batch, 5, *[1] * (len(axes) - 1)), last, axes)
