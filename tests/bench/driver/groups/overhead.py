"""What it costs to begin, and to do nothing."""

import time
from collections.abc import Iterator

from .. import machine
from ..rig import SMALL, Rig
from ..subject import start
from ..table import Figure, Row, Target
from ..timing import measure, time_fresh_process

IDLE_S = 2


def first_result(rig: Rig) -> Iterator[Row]:
    peer = Figure(time_fresh_process(rig.cufft, SMALL.using("pinned"), 3)) if rig.has_gpu else None
    fftd = {}
    for backend in rig.backends:
        with rig.daemon(backend) as daemon:
            with start(daemon.client) as team:
                measure(team, SMALL, daemon)  # leaves the plan in the cache
            fftd[backend] = Figure(time_fresh_process(daemon.client, SMALL, 21))
    yield Row(SMALL.axes + (", cuFFT" if peer else ""), fftd, peer, Target("at most", plus=5e-3))


def idle(rig: Rig) -> Iterator[Row]:
    # More probes than by default, so that this short wait cannot miss their cost.
    settings = {"recovery.probe_interval": f"{IDLE_S}s"}
    with rig.daemon(rig.default_backend, settings) as daemon, start(daemon.client) as team:
        measure(team, SMALL, daemon)
        pids = daemon.pids()
        time.sleep(0.2)
        before_ns = machine.cpu_ns(pids)
        time.sleep(IDLE_S)
        cores = Figure((machine.cpu_ns(pids) - before_ns) / 1e9 / IDLE_S, "cores")
    yield Row(
        "with a client connected", {daemon.backend: cores}, None, Target("at most", plus=0.005)
    )
