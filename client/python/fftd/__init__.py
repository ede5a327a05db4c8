"""Fourier transforms and signal operations, computed by the fftd daemon.

fftd.fft              scipy.fft's transforms, with `out=`
fftd.signal           convolution, correlation and spectra, as in scipy.signal
fftd.scipy_backend    sends the calls of scipy.fft itself to fftd
fftd.dask             transforms of Dask arrays; import it by name
fftd.empty            an array that reaches the daemon without a copy
"""

from . import _memory, _plan, _transform, fft, scipy_backend, signal
from ._client import connect
from ._library import VERSION, Error, UnavailableError
from ._memory import empty, is_shared

__all__ = [
    "Error",
    "UnavailableError",
    "clear_caches",
    "connect",
    "empty",
    "fft",
    "is_shared",
    "scipy_backend",
    "signal",
]
__version__ = VERSION


def clear_caches() -> None:
    """Lets go of this process's cached plans, and of the memory kept for further results."""
    _transform.prepare.cache_clear()
    _plan.signal_plan.cache_clear()
    _memory.forget_recent()
