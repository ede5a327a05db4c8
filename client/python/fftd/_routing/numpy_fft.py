"""numpy.fft's transforms, by fftd.fft. They differ from SciPy's in their types, which also differ
between NumPy 1 and 2, in the layout of their results, and in the arguments that they accept."""

import functools
from operator import index
from typing import Any

import numpy as np

from .. import fft
from .._diversion import Function
from .._memory import Array
from .._plan import NUMBERS, complex_type, float_type, real_type
from .._transform import positive_axes

NAMES = (
    "fft", "ifft", "fft2", "ifft2", "fftn", "ifftn",
    "rfft", "irfft", "rfft2", "irfft2", "rfftn", "irfftn",
    "hfft", "ihfft",
)  # fmt: skip
IS_NUMPY_1 = np.__version__.startswith("1.")
ALL_PASSES_USE_OUT = np.lib.NumpyVersion(np.__version__) < "2.6.0.dev0"


class Transform:
    def __init__(self, name: str, original: Function) -> None:
        self.original = original
        self.ours = getattr(fft, name.rstrip("2n") + "n")
        self.gives_real = name.startswith(("irfft", "hfft"))
        self.takes_real = name.startswith(("rfft", "ihfft"))
        forms: dict[str, Function] = {"t": self.along_one, "2": self.along_two, "n": self.along_any}
        self.call = forms[name[-1]]
        self.result_type = functools.cache(self._ask_result_type)

    def _ask_result_type(self, dtype: np.dtype[Any], rank: int) -> np.dtype[Any]:
        """With float16, it depends on how many axes are transformed."""
        if dtype.kind not in NUMBERS or (self.takes_real and dtype.kind == "c"):
            raise NotImplementedError(f"an array of {dtype}")
        specimen = np.zeros((2,) * rank, dtype)
        axes = {"axes": range(rank)} if self.call != self.along_one else {}
        result: Array = self.original(specimen, **axes)
        return result.dtype

    def along_one(
        self, a: Any, n: Any = None, axis: Any = -1, norm: Any = None, out: Any = None
    ) -> Array:
        return self.along_any(a, None if n is None else (n,), (axis,), norm, out)

    def along_two(
        self, a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None, out: Any = None
    ) -> Array:
        return self.along_any(a, s, axes, norm, out)

    def along_any(
        self, a: Any, s: Any = None, axes: Any = None, norm: Any = None, out: Any = None
    ) -> Array:
        x = np.asarray(a)
        if is_deprecated := axes is None and s is not None:
            axes = range(-len(s), 0)
        axes = positive_axes(tuple(range(x.ndim) if axes is None else map(index, axes)), x.ndim)
        if not axes:
            raise NotImplementedError("no axis is transformed")
        extents = [x.shape[axis] for axis in axes]
        lengths = extents.copy() if s is None else list(map(index, s))
        changes_shape = not self.gives_real and lengths[:-1] != extents[:-1]
        if out is not None and changes_shape and ALL_PASSES_USE_OUT:
            raise NotImplementedError("out cannot hold each of NumPy's passes")
        if s is None and self.gives_real:
            lengths[-1] = 2 * (lengths[-1] - 1)
        if min(lengths) < 1:
            raise NotImplementedError(f"the lengths {lengths}")

        dtype = self.result_type(x.dtype, min(len(axes), 2))
        precision = real_type(float_type(dtype))
        if real_type(float_type(x.dtype)) != precision:
            x = x.astype(complex_type(precision) if x.dtype.kind == "c" else precision)
        # Where NumPy 1 makes its last pass along rows, it packs them however the input lies.
        ends_along_rows = axes[-1] == x.ndim - 1 and (len(axes) == 1 or self.gives_real)
        if out is not None or x.flags.c_contiguous or (IS_NUMPY_1 and ends_along_rows):
            result: Array = self.ours(x, lengths, axes, norm, out=out)
        else:  # the result's axes lie in memory in the order of the input's
            order = sorted(range(x.ndim), key=lambda axis: -abs(x.strides[axis]))
            places = [order.index(axis) for axis in range(x.ndim)]
            result = self.ours(x.transpose(order), lengths, [places[axis] for axis in axes], norm)
            result = result.transpose(places)
        if is_deprecated:  # only now, since a call that fails goes on to NumPy and is warned there
            self.original(np.zeros(2), (2,))  # NumPy warns, or refuses, as its version has it
        return result if out is not None else result.astype(dtype, copy=False)
