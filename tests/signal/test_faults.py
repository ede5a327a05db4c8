"""Every family of operations outlives its worker and its daemon, with the same handles."""

import errno
import os
import signal
from contextlib import ExitStack

import pytest

import generate
import libfftd as fftd
from case import Case, axis, batch, describe
from libfftd import Role, Type
from service import CHUNK_SIZES, Service
from trial import Trial

import rig

FATAL_ERROR = 700 if rig.BACKEND == "cuda" else errno.EIO  # 700: cudaErrorIllegalAddress


def warm_trials(client, random):
    """Each has run once, so that the worker holds its plans and what it made of its filter."""
    trials = [
        Trial(client, random, case)
        for family in generate.FAMILIES.values()
        for case in generate.cases(random, family, 2)
    ]
    for trial in trials:
        trial.run()
    return trials


def test_jobs_survive_a_killed_worker(service, random):
    replayed = service.status()["jobs"]["replayed"]
    with service.connect() as client:
        trials, worker = warm_trials(client, random), service.worker()["pid"]
        os.kill(worker, signal.SIGSTOP)
        try:
            for trial in trials:
                trial.submit()
            rig.eventually(lambda: service.status()["jobs"]["unfinished"] == len(trials))
        finally:
            os.kill(worker, signal.SIGKILL)
            service.recoveries += 1
        for trial in trials:
            trial.check()
    assert service.status()["jobs"]["replayed"] > replayed


def test_a_half_summed_average_starts_over_on_the_next_worker(random):
    axes = batch(600, flags=fftd.AVERAGE), axis(Role.FFT, 64)
    d = describe(Type.COMPLEX64, Type.FLOAT32, *axes, result=fftd.POWER)
    with rig.private_socket() as fftctl:
        service = Service(fftctl, CHUNK_SIZES["tiny_chunks"])
        with service.running(), service.connect() as client:
            trial = Trial(client, random, Case.of(random, d))
            fftctl.run("fault", "error", FATAL_ERROR, "--primitive", "fft", "--skip", 30)
            service.recoveries += 1
            trial.run()
            assert service.status()["jobs"]["replayed"] == 1


@pytest.mark.parametrize("chunks", CHUNK_SIZES)
def test_plans_and_jobs_survive_a_restart_of_fftd(random, chunks):
    with rig.private_socket() as fftctl, ExitStack() as connection:
        service = Service(fftctl, CHUNK_SIZES[chunks])
        with service.running():
            trials = warm_trials(connection.enter_context(service.connect()), random)
        for trial in trials:
            trial.submit()
        with service.running():
            for trial in trials:
                trial.check()
            connection.close()
