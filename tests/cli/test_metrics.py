"""fftctl metrics."""

import os
import shutil
import subprocess
import time

import numpy as np
import pytest

from rig import BACKEND, BUILD, TIMEOUT_S, WITH_GPU, daemon

KINDS = ("queue", "transfer", "compute")


def read_metrics(fftctl):
    samples = [line.split() for line in fftctl.text("metrics").splitlines() if line[0] != "#"]
    return {name.removeprefix("fftd_"): float(value) for name, value in samples}


def test_promtool_accepts_them(fftctl, ramp):
    places = [BUILD / "tools", BUILD.parent / "tools", *os.get_exec_path()]
    promtool = shutil.which("promtool", path=os.pathsep.join(map(str, places)))
    if not promtool:
        pytest.skip("there is no promtool: `make deps` fetches it")
    fftctl.run("fft", "in.npy", "out.npy")
    text = fftctl.text("metrics")
    subprocess.run(
        [promtool, "check", "metrics"], input=text, text=True, timeout=TIMEOUT_S, check=True
    )


@pytest.mark.parametrize("backend", ["cuda", "cpu"])
def test_they_account_for_each_job_and_its_time(alone, backend):
    np.save("in.npy", np.ones((1024, 1024), np.complex64))
    with daemon(alone, WITH_GPU, backend):
        start = time.monotonic()
        alone.run("fft", "in.npy", "out.npy")
        elapsed = time.monotonic() - start
        metrics, status = read_metrics(alone), alone.json("status")

    label, jobs = f'backend="{backend}"', status["jobs"]["completed"]
    assert jobs > 0
    assert metrics[f"jobs_completed_total{{{label}}}"] == jobs
    assert metrics['state{state="ready"}'] == metrics[f'workers{{{label},state="active"}}'] == 1
    assert metrics["cache_misses_total"] == status["plans"]["misses"] > 0
    for kind in KINDS:
        buckets = [
            v for k, v in metrics.items() if k.startswith(f"job_{kind}_seconds_bucket{{{label}")
        ]
        assert buckets == sorted(buckets)
        assert buckets[-1] == metrics[f"job_{kind}_seconds_count{{{label}}}"] == jobs
    queue, transfer, compute = (metrics[f"job_{kind}_seconds_sum{{{label}}}"] for kind in KINDS)
    assert queue > 0
    assert compute > 0
    assert transfer == 0 if backend == "cpu" else transfer > 0 or BACKEND != "cuda"
    assert queue + transfer + compute < jobs * elapsed
