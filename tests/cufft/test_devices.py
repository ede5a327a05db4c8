"""Device pointers: through the real driver on a GPU, and otherwise through the mock."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_size_t, c_void_p

import numpy as np
import pytest

from cases import Case, Layout, assert_close
from libraries import EXEC_FAILED, HAS_GPU, INVALID_VALUE, NOT_SUPPORTED, SUCCESS, Cuda, Host

LINE = Case("C2C", (16,))
GAPS = Case("R2C", (5, 6), 3, layouts=(Layout((5, 7), 2, 80), Layout((5, 6), 3, 100)))
ILLEGAL_ADDRESS = 700

mock_only = pytest.mark.skipif(HAS_GPU, reason="only the mock driver can show it")


def test_each_array_may_be_in_any_sort_of_memory(ours, driver, random):
    places = [Host(), *(Cuda(driver, sort) for sort in Cuda.CALLS)]
    with ours.plan(GAPS) as plan:
        for pair in itertools.product(places, repeat=2):
            ours.check(plan, GAPS, *GAPS.memories(random), *pair)


@pytest.mark.parametrize("sort", ["device", "pinned", pytest.param("host", marks=mock_only)])
@pytest.mark.parametrize("own_stream", [False, True])
def test_a_transform_comes_after_the_work_in_its_stream(ours, driver, random, sort, own_stream):
    source, target = LINE.memories(random)
    place = Host() if sort == "host" else Cuda(driver, sort)
    stream = driver.new_stream() if own_stream else None
    with (
        ours.plan(LINE) as plan,
        Cuda(driver).holding(source) as early,
        place.holding(target) as data,
    ):
        assert ours.call("SetStream", plan, stream) == SUCCESS
        driver.enqueue_copy(data, early, source.size, stream)
        assert ours.execute(plan, LINE, data, data) == SUCCESS
        assert_close(LINE.elements(1, place.read(data, target.size)), LINE.expected(source))


@pytest.mark.parametrize("sort", ["device", "pinned"])
def test_a_blocking_stream_also_comes_after_the_default_one(ours, driver, random, sort):
    source, target = LINE.memories(random)
    place, ballast = Cuda(driver, sort), np.zeros(1 << 26 if HAS_GPU else 1, "u1")
    with (
        ours.plan(LINE) as plan,
        Cuda(driver).holding(source) as early,
        Cuda(driver).holding(ballast) as far,
        Cuda(driver, "pinned").holding(ballast) as near,
        place.holding(target) as data,
    ):
        assert ours.call("SetStream", plan, driver.get("StreamCreate", 0)) == SUCCESS
        for _ in range(100):
            driver.enqueue_copy(far, near, ballast.size, None)
        driver.enqueue_copy(data, early, source.size, None)
        assert ours.execute(plan, LINE, data, data) == SUCCESS
        assert_close(LINE.elements(1, place.read(data, target.size)), LINE.expected(source))


@pytest.mark.parametrize("sort", Cuda.CALLS)
def test_a_thread_without_a_context_is_served_and_left_without(ours, driver, random, sort):
    source, _ = LINE.memories(random)
    place, stream = Cuda(driver, sort), driver.new_stream()

    def execute():
        return ours.execute(plan, LINE, data, data), driver.get("CtxGetCurrent").value

    with ours.plan(LINE) as plan, place.holding(source) as data, ThreadPoolExecutor(1) as pool:
        references = HAS_GPU or driver.library.mock_references()
        assert ours.call("SetStream", plan, stream) == SUCCESS
        assert pool.submit(execute).result() == (SUCCESS, None)
        assert HAS_GPU or driver.library.mock_references() == references
        assert_close(LINE.elements(1, place.read(data, source.size)), LINE.expected(source))


def test_threads_with_one_plan_write_between_each_others_elements(ours, driver, random):
    column = Case("C2C", (64,), layouts=(Layout((64,), 8), Layout((64,), 8)))
    matrix = random.standard_normal((64, 16)).astype("f4").view("c8")
    device = Cuda(driver)
    with ours.plan(column) as plan, device.holding(matrix.view("u1").ravel()) as data:
        starts = range(data, data + 64, 8)
        with ThreadPoolExecutor(8) as pool:
            assert not any(pool.map(lambda at: ours.execute(plan, column, at, at), starts))
        result = device.read(data, matrix.nbytes).view("c8").reshape(64, 8)
    assert_close(result, np.fft.fft(matrix.astype("c16"), axis=0))


@mock_only
def test_nothing_is_written_to_the_gaps(ours, driver, random):
    uploaded = driver.library.mock_bytes_uploaded
    uploaded.restype = c_size_t
    with ours.plan(GAPS) as plan:
        before = uploaded()
        ours.check(plan, GAPS, *GAPS.memories(random), Cuda(driver))
        assert uploaded() - before == 3 * 5 * 4 * 8


@mock_only
def test_rows_may_lie_further_apart_than_a_copy_can_step(ours, driver, random):
    distance = 2**28 + 1
    case = Case("C2C", (4,), 2, layouts=(Layout((4,), 1, 4), Layout((4,), 1, distance)))
    source, device = case.noise(0, random), Cuda(driver)
    target = device.allocate(case.bytes(1))
    with ours.plan(case) as plan:
        assert ours.execute(plan, case, source.ctypes.data, target) == SUCCESS
    rows = [device.read(target + 8 * distance * i, 32).view("c8") for i in range(2)]
    driver.call("MemFree_v2", c_void_p(target))
    assert_close(np.array(rows), case.expected(source))


def test_an_overrun_by_one_element_is_refused_with_the_numbers(ours, driver, said, random):
    source, target = LINE.memories(random)
    device = Cuda(driver)
    with ours.plan(LINE) as plan, device.holding(source) as here, device.holding(target) as there:
        assert ours.execute(plan, LINE, here + 8, there) == INVALID_VALUE
        assert ours.execute(plan, LINE, here, there + 8) == INVALID_VALUE
        assert np.array_equal(device.read(there, target.size), target)
    assert said() == [
        f"the {side} needs 128 bytes (16 complex64), but its device allocation ends after 120"
        for side in ("input", "output")
    ]


def test_in_place_the_allocation_must_hold_the_padding(ours, driver, said, random):
    case = Case("R2C", (4, 6))
    with ours.plan(case) as plan, Cuda(driver).holding(case.noise(0, random)) as data:
        assert ours.execute(plan, case, data, data) == INVALID_VALUE
    assert said() == [
        "the input needs 120 bytes (4 x 6 float32), but its device allocation ends after 96"
    ]


def test_a_stream_that_is_being_captured_is_refused_and_unharmed(ours, driver, said, random):
    stream = driver.new_stream()
    with ours.plan(LINE) as plan, Cuda(driver).holding(LINE.noise(0, random)) as data:
        assert ours.call("SetStream", plan, stream) == SUCCESS
        driver.call("StreamBeginCapture_v2", stream, 0)
        result = ours.execute(plan, LINE, data, data)
        driver.call("StreamEndCapture", stream, byref(c_void_p()))
        assert result == NOT_SUPPORTED
        assert ours.execute(plan, LINE, data, data) == SUCCESS
    (line,) = said()
    assert "being captured" in line


@mock_only
def test_a_plan_outlives_a_fault_and_the_reset_after_it(ours, driver, said, random):
    memories, device = LINE.memories(random), Cuda(driver)
    data = device.allocate(128)
    with ours.plan(LINE) as plan:
        assert ours.call("SetStream", plan, driver.new_stream()) == SUCCESS
        driver.library.mock_fail(ILLEGAL_ADDRESS)
        assert ours.execute(plan, LINE, data, data) == EXEC_FAILED
        assert "CUDA_ERROR_ILLEGAL_ADDRESS (700)" in said()[0]
        ours.check(plan, LINE, *memories, Host())

        driver.call("DevicePrimaryCtxReset_v2", 0)
        ours.check(plan, LINE, *memories, Host())
        assert ours.execute(plan, LINE, data, data) == INVALID_VALUE
        assert "nor in a live CUDA allocation" in said()[0]

        driver.start()
        ours.check(plan, LINE, *memories, device)
        assert "the default stream takes its place" in said()[0]
