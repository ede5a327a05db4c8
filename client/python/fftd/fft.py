"""scipy.fft's transforms, with the same arguments, result types and exceptions.

Each also takes `out`, an array of the result's shape and type. It may overlap the input.
`overwrite_x` and `workers` are permissions that fftd has no use for: it never writes its input, and
the daemon chooses its own threads.
"""

from collections.abc import Iterable
from operator import index
from typing import Literal, SupportsIndex, TypeAlias

from numpy.fft import fftfreq, fftshift, ifftshift, rfftfreq
from numpy.typing import ArrayLike

from ._memory import Array
from ._transform import Kind, Operation, check_hints, integers, transform

__all__ = [
    "fft", "ifft", "fft2", "ifft2", "fftn", "ifftn",
    "rfft", "irfft", "rfft2", "irfft2", "rfftn", "irfftn",
    "hfft", "ihfft", "hfft2", "ihfft2", "hfftn", "ihfftn",
    "dct", "idct", "dctn", "idctn", "dst", "idst", "dstn", "idstn",
    "fftfreq", "rfftfreq", "fftshift", "ifftshift",
]  # fmt: skip

_Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
_Integers: TypeAlias = SupportsIndex | Iterable[SupportsIndex] | None


class _Function:
    """Stands for a function of this module. There is a subclass for each signature."""

    def __init__(self, name: str, kind: Kind) -> None:
        self.__name__ = self.__qualname__ = name
        self.__doc__ = f"scipy.fft.{name}(), computed by fftd. It also takes `out`."
        self._operation = Operation(kind, name.startswith("i"), not name.endswith(("2", "n")))

    def __repr__(self) -> str:
        return f"<function fftd.fft.{self.__name__}>"

    def __reduce__(self) -> str:
        return self.__name__


class _Fourier1(_Function):
    def __call__(
        self,
        x: ArrayLike,
        n: SupportsIndex | None = None,
        axis: SupportsIndex = -1,
        norm: _Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        out: Array | None = None,
    ) -> Array:
        check_hints(workers, plan)
        return transform(self._operation, x, _length(n), index(axis), norm, out)


class _Fourier2(_Function):
    def __call__(
        self,
        x: ArrayLike,
        s: _Integers = None,
        axes: _Integers = (-2, -1),
        norm: _Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        out: Array | None = None,
    ) -> Array:
        check_hints(workers, plan)
        return transform(
            self._operation, x, integers(s, "shape"), integers(axes, "axes"), norm, out
        )


class _FourierN(_Function):
    def __call__(
        self,
        x: ArrayLike,
        s: _Integers = None,
        axes: _Integers = None,
        norm: _Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        out: Array | None = None,
    ) -> Array:
        check_hints(workers, plan)
        return transform(
            self._operation, x, integers(s, "shape"), integers(axes, "axes"), norm, out
        )


class _Trigonometric1(_Function):
    def __call__(
        self,
        x: ArrayLike,
        type: int = 2,
        n: SupportsIndex | None = None,
        axis: SupportsIndex = -1,
        norm: _Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
        *,
        out: Array | None = None,
    ) -> Array:
        check_hints(workers)
        operation = _of_type(self._operation, type, norm, orthogonalize)
        return transform(operation, x, _length(n), index(axis), norm, out)


class _TrigonometricN(_Function):
    def __call__(
        self,
        x: ArrayLike,
        type: int = 2,
        s: _Integers = None,
        axes: _Integers = None,
        norm: _Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
        *,
        out: Array | None = None,
    ) -> Array:
        check_hints(workers)
        operation = _of_type(self._operation, type, norm, orthogonalize)
        return transform(operation, x, integers(s, "shape"), integers(axes, "axes"), norm, out)


def _length(n: SupportsIndex | None) -> int | None:
    return None if n is None else index(n)


def _of_type(operation: Operation, type: int, norm: _Norm, orthogonalize: bool | None) -> Operation:
    always_orthogonal = type == 4 or (type == 1 and operation.kind == Kind.SINE)
    if orthogonalize not in (None, norm == "ortho") and not always_orthogonal:
        raise NotImplementedError(
            f"orthogonalize={orthogonalize} with norm={norm!r} is not supported: "
            'fftd orthogonalizes exactly when norm is "ortho"'
        )
    return operation._replace(type=index(type))


fft = _Fourier1("fft", Kind.COMPLEX)
ifft = _Fourier1("ifft", Kind.COMPLEX)
fft2 = _Fourier2("fft2", Kind.COMPLEX)
ifft2 = _Fourier2("ifft2", Kind.COMPLEX)
fftn = _FourierN("fftn", Kind.COMPLEX)
ifftn = _FourierN("ifftn", Kind.COMPLEX)

rfft = _Fourier1("rfft", Kind.FROM_REAL)
irfft = _Fourier1("irfft", Kind.TO_REAL)
rfft2 = _Fourier2("rfft2", Kind.FROM_REAL)
irfft2 = _Fourier2("irfft2", Kind.TO_REAL)
rfftn = _FourierN("rfftn", Kind.FROM_REAL)
irfftn = _FourierN("irfftn", Kind.TO_REAL)

hfft = _Fourier1("hfft", Kind.TO_REAL)
ihfft = _Fourier1("ihfft", Kind.FROM_REAL)
hfft2 = _Fourier2("hfft2", Kind.TO_REAL)
ihfft2 = _Fourier2("ihfft2", Kind.FROM_REAL)
hfftn = _FourierN("hfftn", Kind.TO_REAL)
ihfftn = _FourierN("ihfftn", Kind.FROM_REAL)

dct = _Trigonometric1("dct", Kind.COSINE)
idct = _Trigonometric1("idct", Kind.COSINE)
dctn = _TrigonometricN("dctn", Kind.COSINE)
idctn = _TrigonometricN("idctn", Kind.COSINE)

dst = _Trigonometric1("dst", Kind.SINE)
idst = _Trigonometric1("idst", Kind.SINE)
dstn = _TrigonometricN("dstn", Kind.SINE)
idstn = _TrigonometricN("idstn", Kind.SINE)
