import numpy as np
import pytest

pytest.register_assert_rewrite("rig")

import rig  # noqa: E402


@pytest.fixture(scope="session")
def fftctl():
    """fftctl with the daemon that most tests share."""
    with rig.private_socket() as fftctl, rig.daemon(fftctl):
        yield fftctl


@pytest.fixture
def alone():
    """fftctl with a socket on which nothing listens yet."""
    with rig.private_socket() as fftctl:
        yield fftctl


@pytest.fixture
def random():
    return np.random.default_rng(1)
