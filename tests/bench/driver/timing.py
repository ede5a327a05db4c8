"""How time is measured: the same way for fftd and for every peer."""

import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from . import machine
from .daemon import Daemon
from .subject import Answer, Program, Team, Work, start

# fftd prepares the GPU, improves its CPU plans and compares the two while it already serves, so
# its timings can look steady before they are final.
MIN_WARM_UP_S = {"auto": 0.7, "cuda": 0.1, "cpu": 1.0}
MAX_EXTRA_WARM_UP_S = 0.5
WINDOW_S = 0.025
TURNS, TURN_S, TURN_CALLS = 5, 0.04, 3
RUNS = 3
STEADY_WINDOWS = 3
STEADY_SPREAD = 1.1
MIN_CALLS = 11  # so that the few on which fftd tries its other backend cannot be the median


@dataclass
class Timing:
    calls: int
    calls_per_s: float
    median_s: float
    p99_s: float
    worst_s: float
    cores: float  # kept busy by the callers, fftd and its workers together
    jobs_on_cuda: int
    jobs_on_cpu: int


class Meter:
    """Counts what a team, and the daemon that it calls, use between two moments."""

    def __init__(self, team: Team, daemon: Daemon | None) -> None:
        self.daemon = daemon
        self.pids = team.pids() + (daemon.pids() if daemon else [])
        self.jobs_before = self._jobs()
        self.cpu_ns_before = machine.cpu_ns(self.pids)

    def _jobs(self) -> tuple[int, int]:
        return self.daemon.jobs() if self.daemon else (0, 0)

    def read(self, start_ns: int, answers: list[Answer]) -> Timing:
        busy_ns = machine.cpu_ns(self.pids) - self.cpu_ns_before
        on_cuda, on_cpu = self._jobs()
        elapsed_ns = max(answer["end_ns"] for answer in answers) - start_ns
        calls = sum(answer["calls"] for answer in answers)
        return Timing(
            calls=calls,
            calls_per_s=calls / elapsed_ns * 1e9,
            median_s=_median_ns(answers) / 1e9,
            p99_s=max(answer["p99_ns"] for answer in answers) / 1e9,
            worst_s=max(answer["worst_ns"] for answer in answers) / 1e9,
            cores=busy_ns / elapsed_ns,
            jobs_on_cuda=on_cuda - self.jobs_before[0],
            jobs_on_cpu=on_cpu - self.jobs_before[1],
        )


def _median_ns(answers: list[Answer]) -> float:
    return statistics.median(float(answer["median_ns"]) for answer in answers)


def begin(team: Team, seconds: float, calls: int) -> int:
    """Returns when the run starts, which is once every process has had time to hear of it."""
    start_ns = time.monotonic_ns() + 200_000 * len(team.subjects)
    team.send(f"run {start_ns} {int(seconds * 1e9)} {calls}")
    return start_ns


def run(team: Team, seconds: float, calls: int = 1) -> list[Answer]:
    begin(team, seconds, calls)
    return team.receive()


def warm_up(team: Team, daemon: Daemon | None) -> None:
    if daemon:
        run(team, MIN_WARM_UP_S[daemon.backend])
    deadline = time.monotonic() + MAX_EXTRA_WARM_UP_S
    medians: list[float] = []
    while time.monotonic() < deadline:
        medians = [*medians, _median_ns(run(team, WINDOW_S))][-STEADY_WINDOWS:]
        if len(medians) == STEADY_WINDOWS and max(medians) <= STEADY_SPREAD * min(medians):
            return


def measure(
    team: Team, work: Work, daemon: Daemon | None, seconds: float = 0.15, calls: int = MIN_CALLS
) -> Timing:
    team.load(work)
    warm_up(team, daemon)
    return measure_loaded(team, daemon, seconds, calls)


def measure_loaded(team: Team, daemon: Daemon | None, seconds: float, calls: int) -> Timing:
    team.ask("poison")
    timing = take_turn(team, daemon, seconds, calls)
    team.ask("check")
    return timing


def take_turn(team: Team, daemon: Daemon | None, seconds: float, calls: int = TURN_CALLS) -> Timing:
    """Of work that is loaded and warm. Its result is for the caller to check."""
    meter = Meter(team, daemon)
    return meter.read(begin(team, seconds, calls), team.receive())


def measure_runs(team: Team, daemon: Daemon | None, calls: int) -> list[Timing]:
    """Of so many calls each, for work that is loaded and warm."""
    return [measure_loaded(team, daemon, 0, calls) for _ in range(RUNS)]


def measure_in_turns(entrants: Sequence[tuple[Team, Work, Daemon | None]]) -> list[list[Timing]]:
    """Each one's turns. Where others share the link, its speed drifts within seconds."""
    for team, work, daemon in entrants:
        team.load(work)
        warm_up(team, daemon)
        team.ask("poison")
    turns: list[list[Timing]] = [[] for _ in entrants]
    for _ in range(TURNS):
        for own, (team, _work, daemon) in zip(turns, entrants, strict=True):
            own.append(take_turn(team, daemon, TURN_S))
    for team, _work, _daemon in entrants:
        team.ask("check")
        team.unload()
    return turns


@contextmanager
def watch(team: Team) -> Iterator[Answer]:
    """Keeps a team calling throughout the block. The first one's answer is filled in afterwards."""
    answer: Answer = {}
    team.ask("poison")
    answer["start_ns"] = begin(team, 3600, 1)
    time.sleep(0.05)
    yield answer
    team.send("stop")
    answer.update(team.receive()[0])
    team.ask("check")


def time_fresh_process(program: Program, work: Work, repeats: int) -> list[float]:
    """The times from starting a program to its first result, less that to make up data."""
    times = []
    for _ in range(repeats):
        start_ns = time.monotonic_ns()
        with start(program) as team:
            first = team.load(work)[0]
            team.ask("check")
        times.append((first["end_ns"] - start_ns - first["fill_ns"]) / 1e9)
    return times
