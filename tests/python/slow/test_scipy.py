"""The tests that SciPy installs for scipy.fft pass on fftd."""

import json
import os
import subprocess
import sys
from pathlib import Path

import scipy

# What the backend leaves to SciPy, so that those calls pass without fftd.
DECLINED = {"Hankel transform", "long double", "orthogonalize", "plan"}
MIN_SERVED = 5000


def test_scipys_own_tests(home, tmp_path):
    environment = os.environ | {
        "PYTHONPATH": f"{Path(__file__).parent}:{os.environ.get('PYTHONPATH', '')}".rstrip(":"),
        "FFTD_TEST_TALLY": str(tmp_path / "tally"),
    }
    options = ["-q", "--tb=short", "-p", "scipy_plugin", "-p", "no:cacheprovider"]
    jobs = home.jobs()
    done = subprocess.run(
        [sys.executable, "-B", "-m", "pytest", *options, "--pyargs", "scipy.fft"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-20000:] + done.stderr

    tally, jobs = json.loads((tmp_path / "tally").read_text()), home.jobs() - jobs
    print(f"SciPy {scipy.__version__}: {done.stdout.splitlines()[-1]}; {jobs} jobs; calls: {tally}")
    assert jobs >= tally.pop("served") >= MIN_SERVED
    assert set(tally) <= DECLINED
