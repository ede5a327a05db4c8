"""scipy.signal's FFT-based operations, each as one job, with SciPy's arguments and result types.

An option that fftd lacks raises NotImplementedError.
"""

from ._convolution import correlate, fftconvolve
from ._spectral import istft, spectrogram, stft, welch

__all__ = ["correlate", "fftconvolve", "istft", "spectrogram", "stft", "welch"]
