"""Shared arrays and results: what is copied, and how long memory and plans last."""

import gc
import pickle

import numpy as np
import pytest

import fftd
from arrays import assert_close, noise
from fftd import _memory, _transform

import rig


def buffers(home):
    return home.status()["buffers"]["count"]


@pytest.fixture(autouse=True)
def nothing_cached():
    gc.collect()
    fftd.clear_caches()


@pytest.mark.parametrize(
    "arguments",
    [(5,), ((),), ((0, 3), "c8"), ([2, 3], "i2", "F"), (np.int64(4), [("a", "u1"), ("b", ">f8")])],
)
def test_empty_is_like_numpys(arguments):
    ours, theirs = fftd.empty(*arguments), np.empty(*arguments)
    assert type(ours) is np.ndarray and ours.flags.writeable and fftd.is_shared(ours)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert ours.flags.f_contiguous == theirs.flags.f_contiguous


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (((-2, -3),), ValueError),
        ((2.5,), TypeError),
        ((3, object), TypeError),
        ((3, float, "Z"), ValueError),
        (((2**40, 2**40),), ValueError),
        ((2**57,), MemoryError),
    ],
)
def test_empty_refuses(arguments, error):
    with pytest.raises(error):
        fftd.empty(*arguments)


def test_views_of_shared_arrays_are_not_copied(node):
    """A copy would go through a staging buffer, which the library then keeps."""
    node.start()
    with node.program("""
        x, out = fftd.empty((40, 64), complex), fftd.empty((64, 64), complex)
        x[...] = np.arange(64)
        windows = np.lib.stride_tricks.sliding_window_view(x[0], 8)
        for view in x, x.T, x[::-2, 3:], x.imag, windows, np.asarray(memoryview(x)):
            assert fftd.is_shared(view)
            check(fftd.fft.fft(view, out=out[: view.shape[0], : view.shape[1]]), view)
        wait_for_test("shared")
        fftd.fft.fft(x.copy(), out=out[:40])
        wait_for_test("ordinary")
    """) as program:
        for word, count in ("shared", 2), ("ordinary", 3):
            program.expect(word)
            assert buffers(node) == count
            program.go_on()


def test_a_shared_array_is_freed_with_its_last_view(home):
    x = fftd.empty(1000)
    x[:] = 3
    view, held = memoryview(x[::-7].view("i8").view("f8")), buffers(home)
    del x
    fftd.fft.fft(np.asarray(view), out=fftd.empty(143, complex))  # the daemon has now caught up
    rig.eventually(lambda: buffers(home) == held)
    assert view[5] == 3
    del view
    rig.eventually(lambda: buffers(home) == held - 1)


def test_a_pickle_is_an_ordinary_copy():
    x = fftd.empty(9)
    x[:] = range(9)
    copy = pickle.loads(pickle.dumps(x[::2]))
    assert list(copy) == [0, 2, 4, 6, 8] and not fftd.is_shared(copy)


@pytest.mark.parametrize(("empty", "rows"), [(fftd.empty, 4), (np.empty, 2048)])
def test_a_results_memory_is_reused_only_after_its_last_view(empty, rows):
    x = empty((rows, 1024), complex)
    x[...] = 1
    view = fftd.fft.fft(x)[:, :1].real
    address = view.ctypes.data
    x[...] = 2
    others = [fftd.fft.fft(x) for _ in range(2)]
    assert np.all(view == 1024) and all(other.ctypes.data != address for other in others)
    del view
    again = fftd.fft.fft(x)
    assert again.ctypes.data == address
    assert fftd.is_shared(again) == fftd.is_shared(x)


@pytest.mark.parametrize(("empty", "rows"), [(fftd.empty, 4), (np.empty, 256)])
def test_a_result_can_be_locked_and_unlocked(empty, rows):
    x = empty((rows, 1024), complex)
    x[...] = 1
    result = fftd.fft.fft(x)
    result.flags.writeable = False
    result.flags.writeable = True
    assert fftd.fft.ifft(result, out=result)[0, 0] == 1


def test_the_memory_kept_for_results_is_bounded(home):
    x = fftd.empty(64, complex)
    x[:] = 1
    before = buffers(home)
    for n in range(1, 40):
        fftd.fft.fft(x, n)
    rig.eventually(lambda: buffers(home) == before + _memory.MAX_RECENT)
    fftd.clear_caches()
    rig.eventually(lambda: buffers(home) == before)


def test_keeping_many_results_does_not_use_up_the_descriptors(node):
    node.start()
    node.run("""
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
        rows = fftd.empty((1100, 4))
        rows[...] = np.arange(rows.size).reshape(rows.shape)
        results = [fftd.fft.fft(row) for row in rows]
        check(results, rows)
        open(sys.executable).close()
        del results
        assert fftd.is_shared(fftd.fft.fft(rows))
    """)


def test_the_plan_cache_is_bounded(home, random):
    x = fftd.empty((_transform.MAX_PLANS + 50, 4), complex)
    x[...] = noise(random, x.shape)
    for rows in range(1, len(x)):
        assert_close(fftd.fft.fft(x[:rows]), np.fft.fft(x[:rows]))
    rig.eventually(lambda: home.status()["plan_handles"] == _transform.MAX_PLANS)
    fftd.clear_caches()
    rig.eventually(lambda: home.status()["plan_handles"] == 0)
