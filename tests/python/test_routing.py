"""fftd.install() changes who computes, and nothing else."""

import inspect
import pickle
import signal
import types
import warnings

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from numpy.fft import rfft as bound_before

import fftd
from arrays import COMPLEX_TYPES, REAL_TYPES, assert_close, noise, pick, scattered
from fftd._diversion import Family
from fftd._routing import numpy_fft
from fftd._routing.libraries import SCIPY_TRANSFORMS


def outcome(call):
    """Its result or its exception, and its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call()
        except Exception as error:
            result = error
    return result, [warning.message for warning in caught]


def installed(call):
    fftd.install()
    try:
        return outcome(call)
    finally:
        fftd.uninstall()


def assert_unchanged(call):
    """Returns both results."""
    (expected, its_warnings), (result, our_warnings) = outcome(call), installed(call)
    assert type(result) is type(expected)
    assert list(map(type, our_warnings)) == list(map(type, its_warnings))
    if isinstance(expected, Exception):
        assert str(result) == str(expected)
        return result, expected
    pairs = zip(result, expected, strict=True) if type(result) is tuple else [(result, expected)]
    for part, reference in pairs:
        assert_close(part, reference)
    return result, expected


def random_arguments(random, name, rank):
    """Now and then they are wrong."""
    arguments = {"norm": pick(random, [None, "ortho", "forward", "backward"] * 5 + ["none"])}
    lengths = [int(n) for n in random.choice([*range(2, 12), 1, 0, -1], 3)]
    axes = [int(axis) - rank * (random.random() < 0.5) for axis in random.permutation(rank)]
    axes = (axes + [pick(random, [0, 7])] * (random.random() < 0.1))[: random.integers(1, 4)]
    chosen = {"s": lengths[: len(axes)], "axes": axes}
    if name.endswith("t"):
        chosen = {"n": lengths[0], "axis": axes[-1]}
    return arguments | {key: value for key, value in chosen.items() if random.random() < 0.6}


@pytest.mark.parametrize(
    ("library", "name"),
    [(np.fft, name) for name in numpy_fft.NAMES] + [(scipy.fft, n) for n in SCIPY_TRANSFORMS],
    ids=lambda value: getattr(value, "__name__", value),
)
def test_a_transform_keeps_its_librarys_ways(library, name, random, home, min_bytes):
    min_bytes("0")
    # NumPy 2 scales float16 in that precision, so its own results are rough.
    types = [dtype for dtype in REAL_TYPES if dtype != "f2"] + COMPLEX_TYPES * 2 + ["g", "O", "U4"]
    jobs = home.jobs()
    for _ in range(25):
        shape = random.integers(1, 7, random.integers(1, 4))
        x = noise(random, shape, pick(random, types[:-3]))
        x = (
            scattered(random, x)
            if random.random() < 0.9
            else x.real.astype(pick(random, types[-3:]))
        )
        x = x.copy() if any(step % x.itemsize for step in x.strides) else x  # SciPy 1.18 fails
        arguments = random_arguments(random, name, x.ndim)
        call = lambda: getattr(library, name)(x, **arguments)  # noqa: B023, E731
        if x.dtype != "g":
            assert_unchanged(call)
        else:
            assert repr(installed(call)) == repr(outcome(call))
    assert home.jobs() > jobs


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_numpys_result_lies_in_memory_as_its_input_does(order, random, min_bytes):
    min_bytes("0")
    x = noise(random, (3, 4, 5)).transpose(order)
    result, _ = assert_unchanged(lambda: np.fft.fftn(x, axes=(0, 2)))
    assert result.strides == x.strides


@pytest.mark.parametrize("name", ["fft", "rfft", "hfft", "irfft2"])
def test_rows_are_packed_where_numpy_packs_them(name, random, min_bytes):
    min_bytes("0")
    x = noise(random, (8, 6), "f8").T
    result, expected = assert_unchanged(lambda: getattr(np.fft, name)(x))
    assert result.strides == expected.strides


@pytest.mark.parametrize("name", ["oaconvolve", "convolve", "correlate", "fftconvolve"])
@pytest.mark.parametrize("taps", [5, 2000])
def test_a_nan_spreads_as_far_as_before(name, taps, random, min_bytes):
    min_bytes("0")
    x = noise(random, [50000], "f8")
    x[100] = np.nan
    call = lambda: np.isnan(getattr(scipy.signal, name)(x, np.ones(taps)))  # noqa: E731
    assert np.array_equal(installed(call)[0], outcome(call)[0])


@pytest.mark.parametrize("moment", [0, 1], ids=["sizing", "serving"])
def test_the_exception_of_a_signal_handler_is_not_lost(moment, min_bytes):
    def time_out(number, frame):
        raise ValueError("time is up")

    def signal_once(now):
        if now == moment and not sent:
            sent.append(now)
            signal.raise_signal(signal.SIGUSR1)
        return 8

    class Length:
        __le__ = staticmethod(lambda other: signal_once(0))
        __index__ = staticmethod(lambda: signal_once(1))

    min_bytes("0")
    sent, before = [], signal.signal(signal.SIGUSR1, time_out)
    try:
        result, _ = installed(lambda: np.fft.fft(np.ones(8), Length()))
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert str(result) == "time is up"


@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.fft.fft(a=x),
        lambda x: np.fft.fft(x=x),
        lambda x: np.fft.fft(x, out=np.empty(x.shape, complex)),
        lambda x: np.fft.fft(x, out=np.empty(x.shape, np.complex64)),
        lambda x: np.fft.fft(x, 2.0),
        lambda x: np.fft.fftn(x, 4, 0),
        lambda x: np.fft.fftn(x, (4, 4), norm="none"),
        lambda x: np.fft.irfftn(x[:, :1]),
        lambda x: np.fft.rfft(x + 1j),
        lambda x: np.fft.fft(x.tolist()),
        lambda x: np.fft.fft(np.ma.masked_less(x, 0)),
        lambda x: np.fft.fft(3),
        lambda x: scipy.fft.fft(a=x),
        lambda x: scipy.fft.fft(x, out=np.empty(x.shape, complex)),
        lambda x: scipy.fft.fft(x, workers=0),
        lambda x: scipy.fft.dct(x, orthogonalize=True),
        lambda x: scipy.fft.dst(x, norm="ortho"),
        lambda x: scipy.signal.welch(x, nperseg=8, detrend=np.sin),
        lambda x: scipy.signal.welch(x, nperseg=100),
        lambda x: np.ones(1) + scipy.signal.periodogram(x.astype(object))[1].dtype.hasobject,
        lambda x: scipy.signal.correlate(x > 0, x > 0),
        lambda x: scipy.signal.fftconvolve(x, x[0]),
        lambda x: scipy.signal.correlate(x, x, method="direct"),
    ],
)
def test_what_is_odd_or_wrong_is_as_before(call, random, min_bytes):
    min_bytes("0")
    x = noise(random, (6, 16), "f8")
    assert_unchanged(lambda: call(x))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *((name, "xy") for name in ("fftconvolve", "oaconvolve", "csd", "coherence")),
        *(
            (name, "x")
            for name in ("welch", "stft", "spectrogram", "periodogram", "hilbert", "czt")
        ),
        ("resample", ("x", 300)),
        ("zoom_fft", ("x", 0.5)),
    ],
)
def test_a_signal_operation_is_one_job(name, arguments, random, home, min_bytes):
    min_bytes("0")
    arrays = {letter: noise(random, [1000], "f8") for letter in "xy"}
    jobs = home.jobs()
    assert_unchanged(lambda: getattr(scipy.signal, name)(*(arrays.get(a, a) for a in arguments)))
    assert home.jobs() == jobs + 1


@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_a_nan_that_scipy_keeps_in_its_place_stays_there(name, min_bytes):
    min_bytes("0")
    x = np.where(np.arange(50) == 7, np.nan, 0.5)
    assert_unchanged(lambda: np.isnan(getattr(scipy.signal, name)(x, np.ones(3))))


def test_functions_stay_themselves(home, min_bytes):
    min_bytes("0")
    functions = lambda: [np.fft.rfft, scipy.fft.rfft, scipy.signal.welch]  # noqa: E731

    def looks():
        specification = inspect.getfullargspec(scipy.signal.welch)
        return specification, [(f.__name__, f.__doc__, inspect.signature(f)) for f in functions()]

    before, looked, jobs = functions(), looks(), home.jobs()
    fftd.install()
    fftd.install()
    assert functions() == before == pickle.loads(pickle.dumps(before)) and looks() == looked
    for function in (bound_before, *before):
        function(np.ones(256))
    assert home.jobs() == jobs + 4

    fftd.uninstall()
    for function in before:
        function(np.ones(256))
    assert home.jobs() == jobs + 4 and functions() == before and looks() == looked


def test_a_method_with_a_closure_stays_a_method():
    class Frames:
        def stft(self):
            return self, __class__

    family, frames = Family(), Frames()
    family.divert(Frames, "stft", lambda original: lambda args, kwargs: [original(*args)])
    assert frames.stft() == [(frames, Frames)]
    family.undo()
    assert frames.stft() == (frames, Frames)


def test_a_helper_knows_the_function_that_it_is_handed():
    """NumPy 2.6 asks whether the first pass of rfftn `is rfft`."""
    module, family = types.ModuleType("library"), Family()
    exec(
        "def one(): pass\ndef many(): return _is_one(one)\ndef _is_one(f): return f is one",
        vars(module),
    )
    for name in "one", "many":
        family.divert(module, name, lambda original: lambda args, kwargs: ["diverted", original()])
    assert module.many() == ["diverted", True]


def test_with_the_array_api_masked_arrays_are_left_to_scipy(home, min_bytes, monkeypatch):
    min_bytes("0")
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    jobs = home.jobs()
    for x in np.ma.ones(8), np.ones(8):
        assert_unchanged(lambda: scipy.fft.fft(x))  # noqa: B023
    assert home.jobs() == jobs + 1


def test_other_arrays_and_backends_come_first(home, min_bytes):
    class Other:
        __ua_domain__ = "numpy.scipy.fft"
        __ua_function__ = staticmethod(lambda method, args, kwargs: "backend")

        def __array_function__(self, function, types, args, kwargs):
            return function

    min_bytes("0")
    jobs = home.jobs()
    fftd.install()
    assert np.fft.fft(Other()) is np.fft.fft
    with scipy.fft.set_backend(Other):
        assert scipy.fft.fft([1, 2]) == "backend"
    assert home.jobs() == jobs


@pytest.mark.parametrize("threshold", ["0", ""])
def test_functions_are_traced_as_before(threshold, random, home, min_bytes):
    def smooth(x):
        return np.fft.irfft(scipy.fft.rfft(scipy.signal.fftconvolve(x, x, "same")))

    min_bytes(threshold)
    x = noise(random, [64], "f8")
    expected, jobs = smooth(x), home.jobs()
    for change in (fftd.install, fftd.uninstall) * 2:
        change()
        compiled = fftd.compile(smooth)
        assert_close(compiled(x), expected)
        assert "traced again" not in compiled.explain(x)
    assert home.jobs() == jobs + 4


@pytest.mark.parametrize(
    ("call", "is_large"),
    [
        (lambda: np.fft.fft(np.ones(512)), True),
        (lambda: np.fft.fft(np.ones(511)), False),
        (lambda: np.fft.fft(np.ones((8, 2)), 256, 0), True),
        (lambda: np.fft.fft(np.ones((128, 2)), 255, 0), False),
        (lambda: np.fft.rfft2(np.ones((3, 3)), s=(32, 16)), True),
        (lambda: scipy.fft.dct(np.ones(8), 2, 512), True),
        (lambda: scipy.fft.dctn(np.ones((8, 2)), 2, [128], [0]), False),
        (lambda: scipy.signal.fftconvolve(np.ones(3), in2=np.ones(512)), True),
    ],
)
def test_the_threshold_counts_padding(call, is_large, home, min_bytes):
    min_bytes("4k")
    jobs = home.jobs()
    assert_unchanged(call)
    assert home.jobs() == jobs + is_large


def test_by_default_frames_stay_and_the_whole_goes(random, home, min_bytes):
    min_bytes("")
    x, jobs = noise(random, [1 << 16], "f8"), home.jobs()
    assert_unchanged(lambda: [np.fft.rfft(frame) for frame in x.reshape(-1, 256)][-1])
    assert home.jobs() == jobs
    assert_unchanged(lambda: scipy.signal.welch(x))
    assert home.jobs() == jobs + 1


@pytest.mark.parametrize("text", ["-1", "1.5M", "1 K", "K", "٣", "4iB"])
def test_a_bad_threshold_is_explained(text, home, min_bytes):
    min_bytes(text)
    jobs = home.jobs()
    _, (warning,) = installed(lambda: [np.fft.fft(np.ones(1 << 16)) for _ in range(2)])
    assert f"FFTD_PYTHON_MIN_BYTES is {text!r}" in str(warning) and home.jobs() == jobs


def test_the_report_says_what_went_where(node):
    node.environment |= {"FFTD_PYTHON_MIN_BYTES": "1K", "FFTD_PYTHON_REPORT": "1"}
    node.start()
    with node.program("""
        import atexit, io, os, scipy.fft, warnings
        fftd.connect(patience=0.2)
        fftd.install()
        sys.stderr = sys.stdout
        x = np.ones((16, 16))
        np.fft.fft2(x), np.fft.fft2(x), np.fft.fft(x[0]), scipy.fft.dct(x, orthogonalize=True)
        wait_for_test("served")
        with warnings.catch_warnings(record=True) as caught:
            assert np.fft.fft(x)[0, 0] == np.fft.fft(x)[1, 0] == 16
        assert len(caught) == 1 and fftd.report() == {
            "numpy.fft.fft": {"small": 1, "unavailable": 2},
            "numpy.fft.fft2": {"fftd": 2},
            "scipy.fft.dct": {"unsupported": 1},
        }
    """) as program:
        prefix = f"fftd[{program.process.pid}]: "
        program.expect(prefix + "numpy.fft.fft2 went to fftd")
        program.expect(prefix + "numpy.fft.fft stayed, being small")
        assert b"dct stayed, being unsupported: orthogonalize=True" in program.output.readline()
        program.expect("served")
        assert node.jobs() == 2
        node.stop(signal.SIGKILL)
        program.go_on()
        assert b"fft stayed, since fftd was unavailable: " in program.output.readline()
        program.expect(prefix + "numpy.fft.fft in all: 1 small, 2 unavailable")


def test_scipy_without_backends(home):
    """As it will be: the public functions are what its own backend calls today."""
    jobs = home.jobs()
    home.run("""
        import os, scipy.fft
        from fftd._routing.libraries import SCIPY_HOMES, SCIPY_TRANSFORMS
        for name in SCIPY_TRANSFORMS:
            homes = [home for home in map(sys.modules.get, SCIPY_HOMES) if hasattr(home, name)]
            setattr(scipy.fft, name, getattr(homes[0], name))
        for name in SCIPY_HOMES:
            sys.modules.pop(name, None)
        del scipy.fft.set_backend, scipy.fft.register_backend
        os.environ["FFTD_PYTHON_MIN_BYTES"] = "0"
        fftd.install()
        x = np.arange(8.0)
        assert np.allclose(scipy.fft.idst(scipy.fft.dst(x)), x)
        assert np.allclose(scipy.fft.irfft2(scipy.fft.rfft2([x])), x)
        assert np.isclose(np.linalg.norm(scipy.fft.dst([1.0], norm="ortho")), 1, 0.5)
    """)
    assert home.jobs() >= jobs + 4
