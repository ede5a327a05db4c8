"""The same call gives the same bits: again and again, in any process, and through faults."""

import os
import signal
import subprocess

import pytest

import rig

WORKER = "cpu" if rig.BACKEND == "cpu" else "cuda"

# Each is a call whose bits otherwise drift: by tuning, by the order of sums, or by its pieces.
CALLS = """
    import hashlib
    from algorithms import hio

    random = np.random.default_rng(0)
    image = random.standard_normal((384, 768), np.float32).view(np.complex64)
    sound = random.standard_normal(1 << 20) * np.logspace(0, -12, 1 << 20)
    rows = random.standard_normal((2100, 2000), np.float32).view(np.complex64)
    shared_rows = fftd.empty(rows.shape, rows.dtype)
    shared_rows[...] = rows
    retrieve, corner = fftd.compile(hio), image[:64, :64]

    calls = {
        "image": lambda turn: fftd.fft.fft2(image),
        "average": lambda turn: fftd.signal.welch(sound, nperseg=256)[1],
        "rows": lambda turn: fftd.fft.fft(shared_rows if turn % 2 else rows),
        "chaos": lambda turn: retrieve(corner, abs(corner.T), corner.real > 0, 100),
    }
    seen = set()

    def repeat(turns):
        for turn in range(turns):
            for name, call in calls.items():
                if name == "image" or turn < 8:
                    seen.add((name, hashlib.sha1(call(turn)).hexdigest()))
"""
RUN = """
    repeat(250)
    wait_for_test("half")
    repeat(250)
    say(sorted(seen))
    assert len(seen) == len(calls), sorted(seen)
"""


def test_a_thousand_calls_in_two_processes_through_a_lost_worker(node):
    node.start("[cpu]\nthreads = 4\n")
    path = f"{os.path.dirname(__file__)}:{node.environment.get('PYTHONPATH', '')}"
    node.environment["PYTHONPATH"] = path.rstrip(":")
    with node.program(f"\n    fftd.connect(reproducible=True){CALLS}{RUN}") as by_option:
        node.environment["FFTD_REPRODUCIBLE"] = "1"
        with node.program(CALLS + RUN) as by_variable:
            by_option.expect("half")
            by_variable.expect("half")
            (worker,) = (w for w in node.status()["workers"] if w["backend"] == WORKER)
            by_option.go_on()
            by_variable.go_on()
            os.kill(worker["pid"], signal.SIGKILL)
            by_option.expect(by_variable.output.readline().decode().rstrip("\n"))
    assert node.status()["recoveries"] == 1


def test_an_array_with_gaps_gives_the_same_bits_shared_or_not(node):
    node.start()
    node.environment["FFTD_REPRODUCIBLE"] = "1"
    node.run("""
        ordinary = np.random.default_rng(0).standard_normal((16384, 16, 4))
        shared = fftd.empty(ordinary.shape)
        shared[...] = ordinary
        for call in fftd.fft.rfft, lambda x: fftd.signal.welch(x, nperseg=4096)[1]:
            assert np.array_equal(call(ordinary[..., 0].T), call(shared[..., 0].T))
    """)


def test_a_padded_axis_of_one_sample_gives_the_same_bits_shared_or_not(node):
    node.start()
    node.environment["FFTD_REPRODUCIBLE"] = "1"
    node.run("""
        ordinary = np.random.default_rng(0).standard_normal((1, 60)).view(complex)
        shared = fftd.empty(ordinary.shape, complex)
        shared[...] = ordinary
        for call in lambda x: fftd.fft.fft(x, 67, 0), lambda x: fftd.fft.fft2(x, (67, 30)):
            assert np.array_equal(call(ordinary), call(shared))
    """)


def test_a_routed_call_fails_rather_than_stay(node):
    node.environment["FFTD_REPRODUCIBLE"] = "1"
    node.run("""
        import pytest, scipy.fft
        with scipy.fft.set_backend(fftd.scipy_backend), pytest.raises(fftd.UnavailableError):
            scipy.fft.fft(np.ones(1 << 16))
        fftd.install()
        with pytest.raises(fftd.UnavailableError):
            np.fft.fft(np.ones(1 << 16))
    """)


@pytest.mark.parametrize("value", ["yes", "2", " 1"])
def test_a_value_that_might_mean_either_is_refused(home, value):
    environment = home.environment | {"FFTD_REPRODUCIBLE": value}
    done = subprocess.run(
        [rig.BUILD / "examples/hello"], env=environment, capture_output=True, check=False
    )
    assert done.stderr == b"FFTD_REPRODUCIBLE must be 0 or 1\n"
