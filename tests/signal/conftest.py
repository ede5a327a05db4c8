import os
import secrets
import zlib

import numpy as np
import pytest

pytest.register_assert_rewrite("rig", "formats", "service", "trial")

from service import CHUNK_SIZES, Service  # noqa: E402

import rig  # noqa: E402

SEED = int(os.environ.get("FFTD_TEST_SEED", secrets.randbits(32)))

# These let Python load a sanitized libfftd. fftd itself needs neither, and is checked for leaks.
if "libasan" in os.environ.get("LD_PRELOAD", ""):
    del os.environ["LD_PRELOAD"]
    os.environ.pop("ASAN_OPTIONS", None)


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"FFTD_TEST_SEED={SEED} FFTD_TEST_BACKEND={rig.BACKEND}")


@pytest.fixture
def random(request):
    """A test draws the same numbers whichever other tests run."""
    return np.random.default_rng([SEED, zlib.crc32(request.node.name.encode())])


@pytest.fixture(scope="session", params=CHUNK_SIZES)
def service(request):
    with rig.private_socket() as fftctl:
        service = Service(fftctl, CHUNK_SIZES[request.param])
        with service.running():
            yield service


@pytest.fixture(scope="module")
def client(service):
    with service.connect() as client:
        yield client
