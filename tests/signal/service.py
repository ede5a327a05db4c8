"""A private fftd on the backend that FFTD_TEST_BACKEND names: cpu, imitation or cuda."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from libfftd import Client

import rig

BACKEND = "cpu" if rig.BACKEND == "cpu" else "cuda"
WRAPPER = os.environ.get("FFTD_TEST_WORKER")

# What one step of a job may hold. The tiny size cuts nearly every case into pieces.
CHUNK_SIZES = {"default_chunks": None, "tiny_chunks": "4K"}


def configuration(chunk_size: str | None) -> str:
    worker = WRAPPER or (rig.BUILD / "fftd-worker-cpu" if rig.BACKEND == "imitation" else None)
    settings = {
        ("daemon", "log_level"): "warning",
        ("daemon", "state_directory"): "none",
        ("gpu", "standby"): "no",
        ("gpu", "worker"): worker,
        ("gpu", "chunk_size"): chunk_size,
        ("cpu", "chunk_size"): chunk_size,
        ("recovery", "deadline"): "3min" if WRAPPER else "30s",
        ("recovery", "probe_interval"): "0",  # or a probe could meet a drill
        ("recovery", "allow_drills"): "yes",
    }
    return "".join(
        f"[{part}]\n{key} = {value}\n" for (part, key), value in settings.items() if value
    )


class Service:
    def __init__(self, fftctl: rig.Fftctl, chunk_size: str | None) -> None:
        self.fftctl, self.config = fftctl, configuration(chunk_size)
        self.recoveries = 0  # a test that provokes one counts it here

    def status(self) -> Any:
        return self.fftctl.json("status")

    def worker(self) -> Any:
        workers = self.status()["workers"]
        (worker,) = (w for w in workers if (w["backend"], w["state"]) == (BACKEND, "active"))
        return worker

    @contextmanager
    def running(self) -> Iterator[None]:
        """Fails unless the device that was asked for runs every job."""
        with rig.daemon(self.fftctl, self.config, BACKEND):
            assert ("imitating" in self.worker()["device"]) == (rig.BACKEND == "imitation")
            yield
            assert self.status()["jobs"]["on_cpu" if BACKEND == "cuda" else "on_cuda"] == 0

    @contextmanager
    def connect(self) -> Iterator[Client]:
        """Fails if the client costs a worker, or if fftd holds anything once it has left."""
        with closing(Client(rig.BUILD, self.fftctl.socket)) as client:
            yield client
        rig.eventually(self.is_empty)

    def is_empty(self) -> bool:
        """Of all that clients gave it. Fails if a worker was lost unprovoked."""
        status = self.status()
        expected, self.recoveries = self.recoveries, status["recoveries"]
        assert self.recoveries == expected, self.fftctl.text("events")
        holders = [status, *(w for w in status["workers"] if w["state"] == "active")]
        buffers = sum(holder["buffers"]["count"] for holder in holders)
        return not (buffers or status["plan_handles"] or status["jobs"]["unfinished"])
