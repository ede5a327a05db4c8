"""fftd.signal gives what scipy.signal gives."""

import inspect
import itertools
import warnings

import numpy as np
import pytest
import scipy.signal

import fftd
from arrays import COMPLEX_TYPES, REAL_TYPES, assert_close, noise, pick, scattered

import rig

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

CASES = 60
TYPES = REAL_TYPES + 2 * COMPLEX_TYPES
WINDOWS = ["hann", "hamming", "boxcar", "blackman", ("tukey", 0.3), ("kaiser", 4.0), "triang"]
WAVE = np.sin(np.arange(600.0))
DENSITIES = ("welch", "periodogram", "csd", "coherence")
DETRENDS = [False, "constant", "linear"]
MODES = ["full", "same", "valid"]
SCIPY_IS_OLD = np.lib.NumpyVersion(scipy.__version__) < "1.16.0"


def outcome(function, *arrays, **arguments):
    """The result or the type of the exception, and whether there was a warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*arrays, **arguments)
        except ValueError:
            result = ValueError
    return result, any(warning.category is UserWarning for warning in caught)


def widened(x):
    return x.astype(np.promote_types(x.dtype, "f8"))


def compare(name, random, arrays, arguments):
    """Types and warnings are SciPy's on the same input, and values are SciPy's in float64."""
    print([(a.dtype, a.shape) for a in arrays], arguments)
    native = [a.astype(a.dtype.newbyteorder("=")) for a in arrays]
    typed, warned = outcome(getattr(scipy.signal, name), *native, **arguments)
    ours = [scattered(random, a) for a in arrays]
    results, we_warned = outcome(getattr(fftd.signal, name), *ours, **arguments)
    if typed is ValueError:
        assert results is ValueError
        return
    assert we_warned == warned or name in DENSITIES  # where SciPy's versions disagree
    exact, _ = outcome(getattr(scipy.signal, name), *map(widened, arrays), **arguments)
    if not isinstance(typed, tuple):
        results, typed, exact = [results], [typed], [exact if typed.dtype.kind in "fc" else typed]
    for result, like, expected in zip(results, typed, exact, strict=True):
        assert_close(result, expected, like.dtype)


def draw_operands(random):
    rank = random.integers(1, 4)
    return [noise(random, random.integers(1, 7, rank), pick(random, TYPES)) for _ in range(2)]


@pytest.mark.parametrize("name", ["fftconvolve", "oaconvolve"])
def test_convolution_along_axes(name, random):
    for _ in range(2 * CASES):
        x, h = draw_operands(random)
        axes = [int(a) for a in random.permutation(x.ndim)[: random.integers(1, x.ndim + 1)]]
        arguments = {"mode": pick(random, MODES)}
        compare(name, random, [x, h], arguments | pick(random, [{}, {"axes": axes}]))


@pytest.mark.parametrize(
    ("shape", "taps", "axes"),
    [
        ((70001,), (33,), None),
        ((2, 40000), (1, 50), None),
        ((300, 2, 301), (4, 1, 7), None),
        ((2, 40000), (2, 50), 1),
    ],
)
def test_oaconvolve_of_many_blocks(shape, taps, axes, random):
    for mode in MODES:
        arrays = [noise(random, s, pick(random, TYPES)) for s in (shape, taps)]
        compare(
            "oaconvolve", random, arrays[:: pick(random, [1, -1])], {"mode": mode, "axes": axes}
        )


def test_oaconvolve_keeps_a_nan_within_its_block():
    x = np.ones(1 << 21, "f4")
    x[0] = np.nan
    assert np.allclose(fftd.signal.oaconvolve(x, x[1:4], "valid")[-1000:], 3)


@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_convolution_in_the_operands_type(name, random):
    for _ in range(2 * CASES):
        arguments = {"mode": pick(random, MODES)}
        x, h = draw_operands(random)
        if x.dtype == h.dtype == bool:  # where SciPy takes rounding errors for True
            continue
        if np.promote_types(x.dtype, h.dtype) == "f2":  # which SciPy's direct method refuses
            arguments["method"] = "fft"
        compare(name, random, [x, h], arguments)


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
def test_whole_numbers_convolve_exactly_in_any_type(dtype, random):
    x, h = (np.rint(20 * noise(random, (n,), dtype)) for n in (1000, 7))
    result = fftd.signal.convolve(x, h)
    assert result.dtype == dtype and np.array_equal(result, np.convolve(x, h))
    x[500] += 0.25
    assert_close(fftd.signal.convolve(x, h), np.convolve(x, h))


def test_booleans_correlate_exactly():
    result = fftd.signal.correlate([True, False, False, False, True], [True, True])
    assert_close(result, np.array([1, 1, 0, 0, 1, 1], bool))


@pytest.mark.parametrize(("shape", "taps"), [((50,), (3,)), ((4, 50), (1, 3))])
@pytest.mark.parametrize("function", [fftd.signal.convolve, fftd.signal.correlate])
def test_a_nan_never_spreads_silently(function, shape, taps):
    x = np.ones(shape)
    x.flat[-7] = np.nan
    for method in "auto", "fft":
        with pytest.warns(RuntimeWarning, match="NaN"):
            function(x, np.ones(taps), method=method)


def draw_framing(random):
    length = int(random.integers(4, 40))
    window = pick(random, [*WINDOWS, random.uniform(0.5, 1, length)])
    optional = {
        "fs": 48e3,
        "noverlap": int(random.integers(length)),
        "nfft": length + int(random.integers(9)),
    }
    chosen = {key: value for key, value in optional.items() if random.random() < 0.6}
    return {"window": window, "nperseg": length, **chosen}


@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("welch", {"scaling": ["density", "spectrum"], "average": ["mean", "median"]}),
        (
            "spectrogram",
            {"scaling": ["density", "spectrum"], "mode": ["psd", "complex", "magnitude"]},
        ),
        (
            "stft",
            {
                "scaling": ["psd", "spectrum"],
                "boundary": ["zeros", "zeros", None, "even", "odd", "constant"],
                "padded": [True, False],
            },
        ),
    ],
)
def test_spectra(name, choices, random):
    choices = {"detrend": DETRENDS, "return_onesided": [True, 2, False, None], **choices}
    for _ in range(CASES):
        shape = [int(n) for n in random.integers(1, 4, random.integers(1, 4))]
        axis = int(random.integers(-len(shape), len(shape)))
        shape[axis] = int(random.integers(25, 150))
        arguments = {key: pick(random, values) for key, values in choices.items()}
        # SciPy's odd extension wraps around in an unsigned type.
        types = [t for t in TYPES if arguments.get("boundary") != "odd" or t[0] not in "u?"]
        x = noise(random, shape, pick(random, types))
        compare(name, random, [x], {**arguments, **draw_framing(random), "axis": axis})


def draw_signal(random, types=TYPES, lengths=(25, 150)):
    """Also gives its axis."""
    shape = [int(n) for n in random.integers(1, 4, random.integers(1, 4))]
    axis = int(random.integers(-len(shape), len(shape)))
    shape[axis] = int(random.integers(*lengths))
    return noise(random, shape, pick(random, types)), axis


def test_periodogram(random):
    for _ in range(CASES):
        x, axis = draw_signal(random)
        nfft = pick(random, [None, int(random.integers(4, 200))])
        length = min(x.shape[axis], nfft or 200)
        arguments = {
            "window": pick(random, [*WINDOWS, None, random.uniform(0.5, 1, length)]),
            "detrend": pick(random, DETRENDS),
            "return_onesided": pick(random, [True, False]),
            "scaling": pick(random, ["density", "spectrum"]),
        }
        compare("periodogram", random, [x], {"fs": 0.5, "nfft": nfft, "axis": axis, **arguments})


@pytest.mark.parametrize("name", ["csd", "coherence"])
def test_spectra_of_two_signals(name, random):
    for _ in range(CASES):
        types = pick(random, [REAL_TYPES, REAL_TYPES, COMPLEX_TYPES])
        x, axis = draw_signal(random, types, (300, 400))
        shape = [pick(random, [n, n, 1]) for n in x.shape]
        shape[axis] = x.shape[axis]
        if tuple(shape) == x.shape:  # SciPy pads only what it need not broadcast
            shape[axis] += pick(random, [0, -50, 70])
        arguments = {"detrend": pick(random, DETRENDS), "axis": axis, **draw_framing(random)}
        if name == "csd":
            arguments["return_onesided"] = pick(random, [True, False])
            arguments["scaling"] = pick(random, ["density", "spectrum"])
            arguments["average"] = pick(random, ["mean", "mean", "median"])
        elif isinstance(arguments["window"], str) and arguments["window"] == "boxcar":
            arguments["detrend"] = False  # or the first bin is 0 / 0
        compare(name, random, [x, noise(random, shape, pick(random, types))], arguments)


def test_a_signal_with_itself(random):
    x = noise(random, (2, 900))
    for name in "csd", "coherence":
        expected = outcome(getattr(scipy.signal, name), x, x)[0][1]
        assert_close(getattr(fftd.signal, name)(x, x)[1], expected)


@pytest.mark.parametrize(("shape", "axis"), [((900_007,), 0), ((3, 280_001), 1), ((280_001, 3), 0)])
def test_means_over_groups_of_frames(shape, axis, random):
    x = random.standard_normal(shape)
    y = np.moveaxis(np.moveaxis(x + random.standard_normal(shape), axis, 0)[:150_000], 0, axis)
    arguments = {"nperseg": 100, "noverlap": int(random.integers(30)), "axis": axis}
    ours, theirs = (s.coherence(x, y, **arguments)[1] for s in (fftd.signal, scipy.signal))
    assert_close(ours, theirs)


@pytest.mark.parametrize("channels", [(), (3,)])
def test_long_signals_go_in_slabs(channels, random, home, monkeypatch):
    x, y = random.standard_normal((2, *channels, 1_000_003))
    monkeypatch.setattr(fftd._segments, "SLAB_BYTES", x.nbytes // 3)
    monkeypatch.setattr(fftd._segments, "GROUP_SAMPLES", 1 << 16)
    jobs = home.jobs()
    ours, theirs = (s.coherence(x, x + y, nperseg=100)[1] for s in (fftd.signal, scipy.signal))
    assert_close(ours, theirs)
    assert home.jobs() == jobs + 6


def test_shared_signals_need_no_slabs(random, home, monkeypatch):
    x = fftd.empty((2, 1 << 20))
    x[:] = random.standard_normal(x.shape)
    monkeypatch.setattr(fftd._segments, "SLAB_BYTES", 1 << 20)
    jobs = home.jobs()
    assert_close(fftd.signal.csd(*x)[1], scipy.signal.csd(*x)[1])
    assert home.jobs() == jobs + 1


def test_an_interruption_among_slabs_leaves_no_job_behind(random, monkeypatch):
    x, find, in_flight = random.standard_normal((2, 1 << 21)), fftd.Compiled._find, []

    def interrupt_the_third(*arguments):
        in_flight.append(len(fftd._plan._in_flight))
        if len(in_flight) == 3:
            raise KeyboardInterrupt
        return find(*arguments)

    monkeypatch.setattr(fftd._segments, "SLAB_BYTES", x.nbytes // 4)
    monkeypatch.setattr(fftd.Compiled, "_find", interrupt_the_third)
    with pytest.raises(KeyboardInterrupt):
        fftd.signal.csd(*x)
    assert in_flight == [0, 1, 2]
    rig.eventually(lambda: not fftd._plan._in_flight)


def test_a_compiled_function_may_analyse_its_constants(random):
    pair = random.standard_normal((2, 5000))

    def weigh(x):
        return x * fftd.signal.coherence(*pair)[1]

    assert_close(fftd.compile(weigh)(np.ones(1)), weigh(np.ones(1)))


def test_long_frames(random):
    x = random.standard_normal(1 << 21, np.float32)
    ours, theirs = (
        s.csd(x, -x, nperseg=1 << 19, noverlap=0)[1] for s in (fftd.signal, scipy.signal)
    )
    assert_close(ours, theirs)


def test_long_signals_need_little_memory(node):
    node.start("[cpu]\nmemory = 48M\n[gpu]\nmemory = 48M\n")
    node.run("""
        x = np.resize(np.random.default_rng(1).standard_normal(1001), 1 << 23)  # 64 MiB
        assert np.allclose(fftd.signal.coherence(x, -x)[1], 1)
        assert np.all(np.isfinite(fftd.signal.spectrogram(x, detrend="linear")[2]))
        assert np.allclose(fftd.signal.oaconvolve(x, [0, 1])[1:], x)
    """)


def test_hilbert(random):
    for _ in range(CASES):
        x, axis = draw_signal(random, REAL_TYPES, (1, 12))
        compare("hilbert", random, [x], {"N": pick(random, [None, 1, 2, 7, 10]), "axis": axis})


def test_resample(random):
    for _ in range(2 * CASES):
        x, axis = draw_signal(random, lengths=(1, 12))
        windows = [None, "hamming", ("kaiser", 3), 4.0, np.cos, random.random(x.shape[axis])]
        arguments = {"num": int(random.integers(1, 12)), "window": pick(random, windows)}
        if x.dtype.kind == "c":
            arguments["domain"] = pick(random, ["time", "freq"])
            if SCIPY_IS_OLD:
                arguments |= {"window": None, "num": max(arguments["num"], 3)}
        if x.dtype.kind == "c" and arguments["window"] is not None:
            x = x.astype("c16")  # SciPy's result is in double precision, but not its accuracy
        times = pick(random, [None, np.array([3.0, 3.5])])
        compare("resample", random, [x], {**arguments, "t": times, "axis": axis})


@pytest.mark.skipif(not SCIPY_IS_OLD, reason="this SciPy has fftd's rule")
def test_resample_does_not_contradict_an_old_scipy():
    with pytest.raises(NotImplementedError, match="another rule"):
        fftd.signal.resample(WAVE[1:] * 1j, 100, window="hann")


@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("czt", {"w": [None, np.exp(-0.3j), 0.999 * np.exp(0.1j), 1.001], "a": [1, -1.01, 1j]}),
        ("zoom_fft", {"fn": [0.5, [0.2, 0.9], (3, -1)], "fs": [2, 7.5], "endpoint": [True, False]}),
    ],
)
def test_chirp_z_transforms(name, choices, random):
    for _ in range(CASES // 2):
        x, axis = draw_signal(random, lengths=(2, 30))
        arguments = {key: pick(random, values) for key, values in choices.items()}
        compare(name, random, [x], {**arguments, "m": pick(random, [None, 2, 41]), "axis": axis})


def test_a_long_czt_around_the_circle_is_as_accurate_as_an_fft(random):
    x = noise(random, (100_003,))
    assert_close(fftd.signal.czt(x), np.fft.fft(x))


def test_new_values_need_no_new_trace(random):
    def call_all(value):
        window = random.uniform(0.5, 1, 600)
        fftd.signal.csd(WAVE, -WAVE, value, window[:64], nfft=64, detrend="linear")
        fftd.signal.periodogram(WAVE, value, window), fftd.signal.resample(WAVE, 9, window=window)
        fftd.signal.czt(WAVE, 9, 1j**value, 1j**value), fftd.signal.zoom_fft(WAVE, value)

    call_all(0.5)
    plans = fftd._programs.program.planned.cache_info()
    call_all(0.7)
    assert fftd._programs.program.planned.cache_info() == plans  # a new trace would ask it


@pytest.mark.parametrize("name", ["welch", "periodogram", "spectrogram", "stft"])
@pytest.mark.filterwarnings("error")
def test_a_refused_call_gives_no_warning(name):
    with pytest.raises(NotImplementedError):
        getattr(fftd.signal, name)(WAVE[:9] * 1j, detrend=abs)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_an_average_of_many_chunks_in_any_order_of_axes(order, random):
    x = random.standard_normal((1000, 2, 257))
    x = x.transpose(order).copy().transpose(np.argsort(order))
    ours, theirs = (s.welch(x, nperseg=100, axis=0)[1] for s in (fftd.signal, scipy.signal))
    assert_close(ours, theirs)


def test_an_average_of_many_chunks_along_a_broadcast_axis(random):
    x = np.broadcast_to(random.standard_normal((1000, 1, 2)), (1000, 257, 2))
    ours, theirs = (s.welch(x, nperseg=100, axis=0)[1] for s in (fftd.signal, scipy.signal))
    assert_close(ours, theirs)


@pytest.mark.parametrize("mode", ["angle", "phase"])
def test_phases(mode, random):
    compare("spectrogram", random, [noise(random, (2, 900))], {"mode": mode, "detrend": False})


def test_istft(random):
    for _ in range(CASES):
        framing, one_sided = draw_framing(random), pick(random, [True, False])
        if isinstance(framing["window"], str) and framing["window"] in ("hann", "blackman"):
            framing["window"] = "hamming"  # tiny weights would magnify rounding errors
        nfft = framing.get("nfft", framing["nperseg"])
        shape = [int(n) for n in random.integers(2, 7, random.integers(2, 5))]
        time_axis, freq_axis = (int(axis) for axis in random.permutation(len(shape))[:2])
        shape[freq_axis] = nfft // 2 + 1 if one_sided else nfft
        arguments = {
            "input_onesided": one_sided,
            "boundary": pick(random, [True, False]),
            "scaling": pick(random, ["spectrum", "psd"]),
            "time_axis": time_axis - len(shape) * pick(random, [0, 1]),
            "freq_axis": freq_axis,
        }
        spectra = noise(random, shape, pick(random, [*COMPLEX_TYPES, "f4", "i2"]))
        compare("istft", random, [spectra], framing | arguments)


def test_defaults_and_a_round_trip(random):
    for name in "welch", "spectrogram", "stft":
        compare(name, random, [WAVE], {})
    compare("istft", random, [scipy.signal.stft(WAVE)[2]], {})
    assert_close(fftd.signal.istft(fftd.signal.stft(WAVE)[2])[1][: len(WAVE)], WAVE)


@pytest.mark.parametrize("name", ["welch", "spectrogram", "stft"])
def test_python_objects_are_taken_as_floats(name):
    assert_close(
        getattr(fftd.signal, name)(WAVE.astype(object))[-1], getattr(scipy.signal, name)(WAVE)[-1]
    )


@pytest.mark.parametrize("name", ["welch", "spectrogram", "stft"])
def test_a_short_signal_warns_in_scipys_words(name):
    with pytest.warns(UserWarning) as caught:
        getattr(fftd.signal, name)(WAVE[:200]), getattr(scipy.signal, name)(WAVE[:200])
    ours, theirs = caught
    assert (str(ours.message), ours.filename) == (str(theirs.message), __file__)


def test_a_window_that_cannot_be_inverted_warns():
    with pytest.warns(UserWarning, match="NOLA"):
        fftd.signal.istft(np.ones((9, 5), complex), noverlap=0)


def test_each_operation_is_one_job(home):
    jobs = home.jobs()
    fftd.signal.welch(WAVE), fftd.signal.spectrogram(WAVE)
    fftd.signal.istft(fftd.signal.stft(WAVE)[2])
    fftd.signal.fftconvolve(WAVE, WAVE), fftd.signal.correlate(WAVE, WAVE)
    assert home.jobs() == jobs + 6
    for name in "csd", "coherence", "convolve", "oaconvolve":
        getattr(fftd.signal, name)(WAVE, -WAVE)
    for name in "welch", "periodogram", "spectrogram", "stft":
        getattr(fftd.signal, name)(WAVE, detrend="linear")
    fftd.signal.hilbert(WAVE), fftd.signal.resample(WAVE, 99, window="hann")
    fftd.signal.czt(WAVE), fftd.signal.zoom_fft(WAVE, 0.5)
    assert home.jobs() == jobs + 18
    fftd.signal.coherence(np.resize(WAVE, 1 << 22), np.resize(-WAVE, 1 << 22))
    assert home.jobs() == jobs + 19


def test_a_changed_window_is_not_taken_from_the_cache():
    window = np.hanning(64)
    fftd.signal.welch(WAVE, window=window)
    window[:] = window[::-1] ** 2
    assert_close(fftd.signal.welch(WAVE, window=window)[1], scipy.signal.welch(WAVE, 1, window)[1])


def test_empty_arrays_and_scalars():
    assert fftd.signal.fftconvolve([], [1]).shape == (0,)
    assert fftd.signal.fftconvolve(3, 4j) == 12j
    assert fftd.signal.correlate(3, 4j) == -12j
    assert [a.shape for a in fftd.signal.welch(np.empty((3, 0)))] == [(3, 0)] * 2
    assert [a.shape for a in fftd.signal.stft([])] == [(0,)] * 3
    assert [a.shape for a in fftd.signal.csd(np.empty((3, 0)), WAVE)] == [(3, 0)] * 2
    assert fftd.signal.hilbert(np.empty((0, 4))).shape == (0, 4)


@pytest.mark.parametrize("name", fftd.signal.__all__)
def test_the_parameters_are_scipys(name):
    ours, theirs = (inspect.signature(getattr(m, name)) for m in (fftd.signal, scipy.signal))
    assert list(ours.parameters) == list(theirs.parameters)


@pytest.mark.parametrize(
    ("name", "arrays", "arguments"),
    [
        ("csd", [WAVE, WAVE[:, None]], {"axis": 0}),
        ("csd", [WAVE, WAVE.astype(np.longdouble)], {}),
        ("coherence", [WAVE, WAVE[:9]], {}),
        ("periodogram", [np.ones((1,) * 7)], {}),
        ("hilbert", [WAVE.astype(np.longdouble)], {}),
        ("resample", [WAVE, 9], {"domain": "freq"}),
        ("czt", [WAVE.astype(object)], {}),
        ("convolve", [WAVE, WAVE], {"method": "direct"}),
        ("convolve", [[2**40, 1], [2**20, 1]], {}),
        ("stft", [WAVE], {"detrend": lambda frame: frame}),
        ("spectrogram", [WAVE], {"window": np.ones(8, complex)}),
        ("welch", [WAVE.astype(np.longdouble)], {}),
        ("istft", [np.ones((9, 5))], {"noverlap": -1}),
        ("correlate", [WAVE, WAVE], {"method": "direct"}),
        ("correlate", [[2**40, 1], [2**20, 1]], {}),
        ("correlate", [WAVE.astype(object), WAVE], {}),
        ("correlate", [WAVE.astype(object), WAVE], {"method": "fft"}),
        ("fftconvolve", [np.ones((2, 2, 2, 2))] * 2, {}),
        ("fftconvolve", [WAVE.astype(np.longdouble), WAVE], {}),
    ],
)
def test_what_fftd_cannot_do_raises(name, arrays, arguments):
    with pytest.raises(NotImplementedError):
        getattr(fftd.signal, name)(*arrays, **arguments)


@pytest.mark.filterwarnings("ignore:Input data is complex")
@pytest.mark.parametrize(
    ("name", "arrays", "arguments"),
    [
        ("welch", [WAVE], {"nperseg": 0}),
        ("welch", [WAVE], {"nperseg": 16, "noverlap": 16}),
        ("welch", [WAVE], {"nperseg": 16, "nfft": 15}),
        ("welch", [WAVE], {"scaling": "psd"}),
        ("welch", [WAVE], {"average": "mode"}),
        ("welch", [WAVE], {"detrend": "cubic"}),
        ("welch", [WAVE], {"window": "nonesuch"}),
        ("stft", [WAVE], {"window": np.ones(8)}),
        ("stft", [WAVE], {"window": np.ones((16, 16))}),
        ("stft", [WAVE], {"boundary": "wrap"}),
        ("spectrogram", [WAVE], {"window": np.ones(601)}),
        ("spectrogram", [WAVE], {"mode": "loud"}),
        ("istft", [WAVE], {}),
        ("istft", [np.ones((9, 5))], {"time_axis": 0, "freq_axis": 0}),
        ("istft", [np.ones((9, 5))], {"window": np.ones(8)}),
        ("fftconvolve", [WAVE, [[1]]], {}),
        ("fftconvolve", [WAVE, WAVE], {"mode": "circular"}),
        ("fftconvolve", [WAVE, WAVE], {"axes": ()}),
        ("fftconvolve", [WAVE, WAVE], {"axes": 1}),
        ("correlate", [WAVE, WAVE], {"method": "magic"}),
        ("convolve", [np.ones((2, 3)), np.ones((3, 2))], {"mode": "valid"}),
        ("oaconvolve", [np.ones((2, 3)), np.ones((3, 2))], {"axes": 0}),
        ("welch", [np.append(np.inf, WAVE)], {"detrend": "linear"}),
        ("stft", [np.append(WAVE, np.nan)], {"detrend": "linear"}),
        ("periodogram", [WAVE], {"window": np.ones(8)}),
        ("csd", [np.ones((2, 300)), np.ones((3, 300))], {}),
        ("coherence", [WAVE * 1j, WAVE], {}),
        ("hilbert", [WAVE * 1j], {}),
        ("hilbert", [WAVE], {"N": 0}),
        ("resample", [WAVE, 9], {"domain": "space"}),
        ("resample", [WAVE, 9], {"window": np.ones(8)}),
        ("czt", [[]], {}),
        ("czt", [WAVE], {"m": 2.0}),
        ("zoom_fft", [WAVE, [1, 2, 3]], {}),
    ],
)
def test_a_mistake_is_a_value_error_as_in_scipy(name, arrays, arguments):
    for module in scipy.signal, fftd.signal:
        with pytest.raises(ValueError):
            getattr(module, name)(*arrays, **arguments)
