"""Whether many callers keep their rate: with every fresh daemon, and after every disturbance."""

import os
import signal
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from ..daemon import Daemon
from ..machine import BenchError
from ..rig import SMALL, Rig
from ..subject import Program, Work, start
from ..table import Figure, Row, Target
from ..timing import begin, measure

PROCESSES, DAEMONS = 12, 10
RUN_MS, WINDOW_MS, GRACE_MS, STALL_MS = 10_000, 500, 1000, 200
PEER_S = 1.5

Rows = Iterator[Row | str]
Caller = Callable[[Rig, Daemon], tuple[Program, Work]]


def _c(_rig: Rig, daemon: Daemon) -> tuple[Program, Work]:
    return daemon.client, SMALL


def _python(rig: Rig, daemon: Daemon) -> tuple[Program, Work]:
    return rig.python("python_fft", daemon), SMALL.using("ordinary")


def _stall(daemon: Daemon) -> None:
    pid = daemon.worker_pid()
    os.kill(pid, signal.SIGSTOP)
    try:
        time.sleep(STALL_MS / 1000)
    finally:
        os.kill(pid, signal.SIGCONT)


@dataclass(frozen=True)
class Disturbance:
    cause: Callable[[Daemon], object]
    start_ms: int
    end_ms: int  # where a window ends, so that the grace does too

    def excuses(self, window: int) -> bool:
        return self.start_ms // WINDOW_MS <= window < (self.end_ms + GRACE_MS) // WINDOW_MS


DISTURBANCES = [
    Disturbance(lambda daemon: daemon.control("flush"), 2000, 2000),
    Disturbance(lambda daemon: os.kill(daemon.worker_pid(), signal.SIGKILL), 4500, 4500),
    Disturbance(_stall, 7500 - STALL_MS, 7500),
]
WINDOWS = range(RUN_MS // WINDOW_MS)
JUDGED = [window for window in WINDOWS if not any(d.excuses(window) for d in DISTURBANCES)]


def _disturbed_rates(daemon: Daemon, program: Program, work: Work) -> list[float]:
    """Of each window. Nothing is warmed up: each process has made one call."""
    with start(program, PROCESSES) as team:
        team.load(work)
        team.ask("poison")
        start_ns = begin(team, RUN_MS / 1000, 1)
        for disturbance in DISTURBANCES:
            time.sleep(max(start_ns / 1e9 + disturbance.start_ms / 1000 - time.monotonic(), 0))
            disturbance.cause(daemon)
        answers = team.receive()
        team.ask("check")
    if not daemon.events():
        raise BenchError("fftd did not notice that its worker was killed")
    so_far = [sum(answer["calls_so_far"][window] for answer in answers) for window in WINDOWS]
    return [(after - before) * 1000 / WINDOW_MS for before, after in pairwise([0, *so_far])]


def _runs(
    rig: Rig,
    caller: Caller,
    backend: str,
    peer: Figure,
    each_run: Target | None = None,
    each_window: Target | None = None,
) -> Rows:
    count, daemons = rig.sampled(DAEMONS, "fresh daemons")
    yield f"{daemons}. Thousands of calls a second, in each half second of each one."
    yield "Those in (parentheses) follow a flush, a worker's death and a stall, and do not count."
    runs = []
    for _ in range(count):
        with rig.daemon(backend, kills=1) as daemon:
            rates = _disturbed_rates(daemon, *caller(rig, daemon))
            on_cuda, on_cpu = daemon.jobs()
        runs.append([rates[window] for window in JUDGED])
        cells = [("{:.0f}" if w in JUDGED else "({:.0f})").format(rates[w] / 1000) for w in WINDOWS]
        yield f"  {' '.join(cells)}, GPU {on_cuda / (on_cuda + on_cpu):.0%}"

    means = [statistics.mean(run) for run in runs]
    for label, rate, target in (
        ("median run", statistics.median(means), None),
        ("worst run", min(means), each_run),
        ("worst half second", min(map(min, runs)), each_window),
    ):
        yield Row(label, {backend: Figure(rate, "/s")}, peer, target)


def _plain_rate(program: Program, work: Work, daemon: Daemon | None) -> Figure:
    with start(program, PROCESSES) as team:
        return Figure.rate(measure(team, work, daemon, PEER_S))


def _by_default(rig: Rig, caller: Caller) -> Rows:
    fixed = {}
    for backend in ("cuda", "cpu") if rig.has_gpu else ("cpu",):
        with rig.daemon(backend) as daemon:
            fixed[backend] = _plain_rate(*caller(rig, daemon), daemon)
    yield "Undisturbed: " + ", ".join(f"{backend} {rate}" for backend, rate in fixed.items())
    better = max(fixed.values(), key=lambda rate: rate.value)
    yield from _runs(rig, caller, rig.default_backend, better, each_window=Target("at least", 0.8))


def _on_cpu(rig: Rig, caller: Caller) -> Rows:
    scipy = _plain_rate(rig.python("python_fft"), SMALL.using("scipy"), None)
    yield from _runs(rig, caller, "cpu", scipy, each_run=Target("at least", 1))


def from_c(rig: Rig) -> Rows:
    return _by_default(rig, _c)


def from_python(rig: Rig) -> Rows:
    return _by_default(rig, _python)


def cpu_from_c(rig: Rig) -> Rows:
    fftw = _plain_rate(rig.fftw, SMALL.using("serial"), None)
    yield f"With FFTW in each process instead: {fftw}"
    yield from _on_cpu(rig, _c)


def cpu_from_python(rig: Rig) -> Rows:
    return _on_cpu(rig, _python)
