"""scipy.signal's FFT-based operations, run by fftd, with SciPy's arguments and result types.

An option that fftd lacks raises NotImplementedError, before any warning. ShortTimeFFT is a subclass
of SciPy's, so it is there only with SciPy 1.12 or later.
"""

from typing import Any

from . import _short_time
from ._chirp_z import czt, zoom_fft
from ._convolution import convolve, correlate, fftconvolve, oaconvolve
from ._densities import coherence, csd, periodogram, welch
from ._resampling import hilbert, resample
from ._spectral import istft, spectrogram, stft

__all__ = [
    "convolve", "correlate", "fftconvolve", "oaconvolve",
    "coherence", "csd", "periodogram", "welch",
    "istft", "spectrogram", "stft",
    "czt", "hilbert", "resample", "zoom_fft",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name != "ShortTimeFFT":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return _short_time.subclass()
    except ImportError as error:
        raise AttributeError("fftd.signal.ShortTimeFFT needs SciPy 1.12 or later") from error
