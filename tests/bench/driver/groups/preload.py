"""One unmodified FFTW program, with libfftd-fftw.so at its defaults and without."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..daemon import Daemon
from ..machine import BenchError
from ..rig import Rig, time_each
from ..subject import Program, Team, Work, start
from ..table import Figure, Row, Target
from ..timing import measure, run

LIBRARY = "libfftd-fftw.so"
LARGE = Work("4096 4096", "threaded")
SMALL_LENGTHS = (16, 64, 256, 4096)
PROCESSES, TURNS, TURN_S = 3, 4, 0.01


@contextmanager
def preloaded(rig: Rig, daemon: Daemon) -> Iterator[Team]:
    env = {name: value for name, value in daemon.env.items() if not name.startswith("FFTD_FFTW_")}
    # LD_PRELOAD itself cannot hold a path with spaces.
    env["LD_LIBRARY_PATH"] = f"{rig.build}:{env.get('LD_LIBRARY_PATH', '')}".rstrip(":")
    with start(Program(rig.fftw.command, env | {"LD_PRELOAD": LIBRARY})) as team:
        yield team
        if LIBRARY not in Path(f"/proc/{team.pids()[0]}/maps").read_text():
            raise BenchError(f"{LIBRARY} was not loaded")


def large(rig: Rig, daemon: Daemon) -> Iterator[Row | str]:
    peer = time_each(rig.fftw, [LARGE])[LARGE]
    with preloaded(rig, daemon) as team:
        timing = measure(team, LARGE, daemon)
    jobs = timing.jobs_on_cuda + timing.jobs_on_cpu
    figure = Figure.median(timing) if jobs else Figure(timing.median_s)
    target = Target("faster", 3) if rig.has_gpu else None
    yield Row(f"{LARGE.axes}, threaded", {daemon.backend: figure}, peer, target)
    yield f"  {jobs} of its {timing.calls} calls went to fftd"


def small(rig: Rig, daemon: Daemon, length: int) -> Row:
    """Each side's best turn. Where a process's code and data lie matters more than the preload."""
    work = Work(str(length), "thousandfold")
    plain_ns: list[int] = []
    preloaded_ns: list[int] = []
    for _ in range(PROCESSES):
        with start(rig.fftw) as plain, preloaded(rig, daemon) as ours:
            sides = [(plain, plain_ns), (ours, preloaded_ns)]
            for team, _times in sides:
                team.load(work)
                team.ask("poison")
            for team, times in sides * TURNS:
                times.append(run(team, TURN_S)[0]["median_ns"])
            for team, _times in sides:
                team.ask("check")
    peer, figure = Figure(min(plain_ns) / 1e9), Figure(min(preloaded_ns) / 1e9)
    return Row(f"{length}, 1000 calls", {daemon.backend: figure}, peer, Target("at most", 1.05))


def preload(rig: Rig) -> Iterator[Row | str]:
    with rig.daemon(rig.default_backend) as daemon:
        for length in SMALL_LENGTHS:
            yield small(rig, daemon, length)
        yield from large(rig, daemon)
