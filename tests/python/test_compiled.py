"""Calling compiled functions: what may change between calls, memory, processes and Ctrl-C."""

import contextlib
import dataclasses
import functools
import io
import math
import pickle
import threading
import types

import numpy as np
import pytest
import scipy.fft
import scipy.signal

import fftd
from arrays import assert_close, noise, scattered
from fftd._programs import program, tracing

import rig

GAIN, WEIGHTS = 2.0, np.ones(4)


@pytest.fixture
def traces(monkeypatch):
    """A list that grows with each."""
    made, trace = [], tracing.trace
    monkeypatch.setattr(tracing, "trace", lambda *args: made.append(args) or trace(*args))
    return made


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_long_chain_of_library_functions(dtype, random):
    """A GPU's kernel calls so many out of line."""

    def function(x, n):
        for _ in range(6):
            x = np.tanh(np.hypot(np.sin(x), 2 * np.cos(x)) ** 1.5 - np.exp(-x))
            x = np.arctan2(np.log(2 + x), 3) % 7 + (x + 3) // 9
            n = n ** (n % 3) // 2 + 5
        return x, n

    arguments = random.random(1000).astype(dtype), random.integers(9, size=1000)
    (x, n), expected = fftd.compile(function)(*arguments), function(*arguments)
    assert_close(x, expected[0])
    assert np.array_equal(n, expected[1])


def test_numbers_and_counts_change_without_a_new_trace(traces):
    def function(x, dt, z, steps, *, gain):
        sign = 1 if dt > 0 else -1
        phase = np.exp(-0.5j * dt * WEIGHTS)
        return fftd.repeat(steps // 2, lambda x: x * phase + z / steps, x) * gain * sign

    x, fast = np.arange(4) + 1j, fftd.compile(function)
    for dt, z, steps in [(0.1, 1j, 4), (0.7, 2 - 1j, 11), (3.0, 0j, 1)]:
        gain = np.float32(dt)
        assert_close(fast(x, dt, z, steps, gain=gain), function(x, dt, z, steps, gain=gain))
    assert len(traces) == 1
    assert_close(fast(x, -1.0, 1j, 2, gain=gain), function(x, -1.0, 1j, 2, gain=gain))
    assert len(traces) == 2


@pytest.mark.parametrize(("dt", "dtype"), [(np.float64(0.5), "c8"), (np.array(0.5), "c16")])
def test_a_numpy_number_changes_without_a_new_trace(dt, dtype, traces):
    fast, x = fftd.compile(lambda x, dt: np.exp(-1j * dt * x)), np.ones(3, "f4")
    for step in (dt, type(dt)(2) if np.isscalar(dt) else np.array(2.0)):
        assert_close(fast(x, step), np.exp(-1j * step * np.ones(3)), dtype)
    assert len(traces) == 1


def test_a_number_that_decides_something_specialises(traces):
    def function(x, n, width, mode):
        window = np.sort(np.linspace(0, width, n) * width) if mode == "sorted" else math.exp(width)
        return np.fft.fft(x, n) * window + x[n]

    x, fast = np.arange(9.0), fftd.compile(function)
    calls = [(4, 1.0, "sorted"), (5, 1.0, "sorted"), (4, 2.0, "sorted"), (4, 1.0, ""), (4, 2.0, "")]
    for arguments in calls * 2:
        assert_close(fast(x, *arguments), function(x, *arguments))
    assert len(traces) == len(calls)


def _helper(x):
    return x * WEIGHTS.sum() * GAIN


@dataclasses.dataclass
class Filter:
    taps: np.ndarray

    @property
    def response(self):
        return np.fft.fft(self.taps)

    @fftd.compile
    def __call__(self, x):
        return x * self.response


def test_no_change_to_a_constant_goes_unseen(traces, monkeypatch):
    monkeypatch.setitem(globals(), "WEIGHTS", np.ones(4))
    base, default, large = np.ones(8), np.ones(4), np.ones((1 << 14, 4))
    view, number, table = base[::2], 1.0, {"terms": [1.0, np.ones(4)]}
    settings, inner = types.SimpleNamespace(offset=0), Filter(np.ones(4))
    bound = functools.partial(np.multiply, np.ones(4))

    def function(x, default=default):
        x = _helper(x) * np.sqrt(view) + default * number + sum(table["terms"])
        return bound(inner(x + settings.offset)) + (x * large).sum(0)

    def rebind():
        nonlocal number
        number = 3.0

    x, fast = np.arange(1.0, 5), fftd.compile(function)
    changes = [
        lambda: None,
        lambda: base.fill(4),
        lambda: default.fill(2),
        lambda: large[-1].fill(1000),
        lambda: WEIGHTS.fill(3),
        lambda: monkeypatch.setitem(globals(), "GAIN", 5.0),
        rebind,
        lambda: table["terms"].append(7),
        lambda: table["terms"][1].fill(9),
        lambda: setattr(settings, "offset", 1),
        lambda: inner.taps.fill(2),
        lambda: setattr(inner, "taps", np.arange(4)),
        lambda: bound.args[0].fill(3),
    ]
    for change in changes:
        change()
        expected, before = function(x), len(traces)
        assert_close(fast(x), expected)
        assert_close(fast(x), expected)
        assert len(traces) == before + 1


def test_what_cannot_be_watched_is_traced_at_each_call():
    generator, x = np.random.default_rng(1), np.zeros(4)
    fast = fftd.compile(lambda x: x + generator.random(4))
    results = [fast(x)]
    plans = program.planned.cache_info().misses
    results.append(fast(x))
    assert np.array_equal(results, np.random.default_rng(1).random((2, 4)))
    assert program.planned.cache_info().misses == plans
    assert "at every call" in fast.explain(x)


def test_how_an_object_was_made_does_not_count(traces):
    class Solver:
        def __init__(self):
            self.generator = np.random.default_rng(1)
            self.gains = self.generator.random(4)

        @fftd.compile
        def run(self, x):
            return fftd.repeat(2, lambda x: x * self.gains, x)

    solver = Solver()
    for _ in range(2):
        assert_close(solver.run(np.ones(4)), solver.gains**2)
    assert len(traces) == 1


def test_a_function_with_an_effect_has_it_at_each_call():
    state = {"sign": 1}

    @fftd.compile
    def alternate(x):
        state["sign"] *= -1
        return x.sum() * state["sign"]

    assert [alternate(np.ones(n)) for n in (1, 2, 1, 1, 2)] == [-1, 2, -1, 1, -2]


def test_results_go_into_any_array(random):
    def function(x):
        return np.fft.fft(x) * 2, x.real.max(0)

    x, fast = noise(random, (5, 8)), fftd.compile(function)
    for _ in range(10):
        source = scattered(random, x)
        out = source, scattered(random, np.zeros(8))
        assert all(a is b for a, b in zip(fast(source, out=out), out, strict=True))
        for result, expected in zip(out, function(x), strict=True):
            assert_close(result, expected)

    shared = fftd.empty(x.shape, x.dtype)
    assert all(map(fftd.is_shared, fast(shared))) and not any(map(fftd.is_shared, fast(x)))
    with pytest.raises(ValueError, match="has the shape"):
        fast(x, out=(shared, np.zeros(7)))
    with pytest.raises(ValueError, match="read-only"):
        fast(x, out=(shared, fftd.resident(np.zeros(8))))
    assert fftd.compile(lambda x, out: x + out)(np.ones(1), out=np.ones(1)) == 2


def test_a_resident_array_is_a_copy_that_cannot_change(random):
    x = noise(random, (6, 8)).T
    resident, expected = fftd.resident(x), x.copy()
    x[...] = 0
    assert type(resident) is np.ndarray and np.array_equal(resident, expected)
    assert fftd.is_resident(resident[1:]) and fftd.resident(resident) is resident
    with pytest.raises(ValueError):
        resident.flags.writeable = True
    assert_close(fftd.fft.fft(resident[::-2]), np.fft.fft(expected[::-2]))
    assert_close(fftd.compile(lambda y: y + resident[1])(resident[2:]), expected[2:] + expected[1])
    assert fftd.resident(np.ones((0, 2))).shape == (0, 2) and fftd.resident(2.0).shape == ()


def test_explain_says_what_is_fused_and_the_memory():
    fast = fftd.compile(lambda x: abs(np.fft.fft(x * 2)) ** 2)
    text = fast.explain(np.ones((64, 1024), "c8"))
    assert "kernel" in text and "memory" in text


def test_other_threads_keep_scipy_while_one_traces():
    x, results = np.arange(5.0), []

    def plain():
        results.extend([scipy.fft.fft(x), scipy.signal.fftconvolve(x, x), fftd.repeat(2, abs, -x)])

    def function(y):
        thread = threading.Thread(target=plain)
        thread.start()
        thread.join()
        return scipy.signal.fftconvolve(y, scipy.fft.fft(y))

    assert_close(fftd.compile(function)(x), np.convolve(x, np.fft.fft(x)))
    for result, expected in zip(results, [np.fft.fft(x), np.convolve(x, x), x], strict=False):
        assert_close(result, expected)


def test_scipy_may_be_imported_by_the_function(home):
    home.run("""
        @fftd.compile
        def spectrum(x):
            import scipy.fft
            return scipy.fft.fft(x)
        check(spectrum(np.arange(8.0)), np.arange(8.0))
    """)


@fftd.compile
def decorated(x):
    return _helper(x)


def test_pickles_are_traced_once(traces):
    for function in (decorated, fftd.compile(_helper)):
        for _ in range(3):
            assert pickle.loads(pickle.dumps(function))(np.ones(1)) == _helper(1)
    assert len(traces) == 2


POOL = """
import multiprocessing, os, sys, numpy as np, fftd

BANK = fftd.resident(np.arange(1 << 16, dtype="f4").reshape(16, -1))

@fftd.compile
def search(x):
    return (BANK * x).max(1)

def files(_):
    barrier.wait(60)
    assert search(np.float32(2))[0] == 2 * 4095
    start = f"{BANK.ctypes.data:x}-"
    (line,) = (line for line in open("/proc/self/maps") if line.startswith(start))
    return os.getpid(), line.split()[4]

if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    search(np.float32(1))
    barrier = context.Barrier(int(sys.argv[2]))
    with context.Pool(int(sys.argv[2])) as pool:
        results = pool.map(search, np.arange(6, dtype="f4"))
        assert np.array_equal(results, np.outer(range(6), BANK.max(1)))
        if sys.argv[1] == "fork":
            pids, inodes = map(set, zip(*pool.map(files, range(12), 1)))
            assert (len(pids), len(inodes)) == (12, 1)
"""


@pytest.mark.parametrize(("method", "processes"), [("fork", 12), ("spawn", 2)])
def test_pools(method, processes, home, tmp_path):
    (tmp_path / "pool.py").write_text(POOL)
    home.run(f"""
        import subprocess
        subprocess.check_call([sys.executable, "{tmp_path}/pool.py", "{method}", "{processes}"])
    """)


def test_a_long_loop_shows_progress_and_answers_ctrl_c(home):
    cancelled = home.status()["jobs"]["cancelled"]
    code = """
        spin = fftd.compile(lambda x, n: fftd.repeat(n, lambda x: np.fft.fft(x, norm="ortho"), x))
        x, reports = np.ones(4096, complex), []

        def report(done, total):
            assert total == 10**12 and done >= max(reports, default=0)
            if done and not any(reports):
                say("advancing")
            reports.append(done)

        try:
            spin(x, 10**12, progress=report)
        except KeyboardInterrupt:
            say("interrupted")
        assert np.allclose(spin(x, 4), x)
    """
    with home.program(code) as running:
        running.expect("advancing")
        running.interrupt_once_asleep()
        running.expect("interrupted")
    rig.eventually(lambda: home.status()["jobs"]["cancelled"] == cancelled + 1)


def test_the_progress_bar(home):
    spin, x = fftd.compile(lambda x: fftd.repeat(7, np.sin, x)), np.ones(2)
    spin(x)
    thread = threading.Thread(target=spin, args=[x], kwargs={"progress": True})
    with contextlib.redirect_stderr(io.StringIO()) as stderr:
        with home.frozen("worker"):
            thread.start()
            rig.eventually(lambda: "0/7 rounds" in stderr.getvalue())
        thread.join()
