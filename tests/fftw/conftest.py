import pytest

pytest.register_assert_rewrite("rig", "preload")

from preload import SEED, private_daemon  # noqa: E402

import rig  # noqa: E402

collect_ignore = ["test_programs.py"]  # runs only when named


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"FFTD_TEST_SEED={SEED} FFTD_TEST_BACKEND={rig.BACKEND}")


@pytest.fixture(scope="session")
def daemon():
    """Running, and shared by the tests that do it no harm."""
    with private_daemon() as daemon:
        daemon.start()
        yield daemon
        assert daemon.service.status()["recoveries"] == 0


@pytest.fixture
def own_daemon():
    """Not yet started."""
    with private_daemon() as daemon:
        yield daemon
