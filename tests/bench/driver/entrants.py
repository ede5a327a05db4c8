"""The processes that go through a list of works. One that fails loses only its own figures."""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import TypeVar

from .daemon import Daemon
from .machine import BenchError
from .rig import Rig
from .subject import Program, Team, Work, start
from .table import Figure
from .timing import Timing, measure_loaded, run, take_turn

WARM_UP_S, CALLS = 0.1, 5

T = TypeVar("T")


class Entrant:
    """Stays running from one piece of work to the next, and starts afresh after a failure."""

    def __init__(
        self,
        program: Program,
        method: str,
        daemon: Daemon | None,
        processes: int,
        failures: list[str],
    ) -> None:
        self.program, self.method, self.daemon = program, method, daemon
        self.processes, self.failures = processes, failures
        self.running = ExitStack()
        self.team: Team | None = None
        self.first_call: Figure | None = None  # of the work that is loaded

    def attempt(self, action: Callable[[Team], T]) -> T | None:
        if not self.team:
            return None
        try:
            return action(self.team)
        except BenchError as error:
            # A traceback ends with what matters.
            print(f"FAILED: {str(error)[-1500:]}")
            self.failures.append(str(self.team.subjects[0].work))
            self.close()
            return None

    def load(self, work: Work, method: str | None = None) -> "Entrant":
        self.team = self.team or self.running.enter_context(start(self.program, self.processes))
        answers = self.attempt(lambda team: team.load(work.using(method or self.method)))
        self.first_call = Figure(answers[0]["first_ns"] / 1e9) if answers else None
        return self

    def measure(
        self, seconds: float = 0.15, calls: int = CALLS, warm_up_s: float = WARM_UP_S
    ) -> Timing | None:
        if warm_up_s:
            self.attempt(lambda team: run(team, warm_up_s))
        return self.attempt(lambda team: measure_loaded(team, self.daemon, seconds, calls))

    def take_turn(self, seconds: float) -> Timing | None:
        return self.attempt(lambda team: take_turn(team, self.daemon, seconds))

    def ask(self, command: str) -> bool:
        return bool(self.attempt(lambda team: team.ask(command)))

    def time(self, calls: int = CALLS) -> Figure | None:
        timing = self.measure(calls=calls)
        return Figure.median(timing) if timing else None

    def close(self) -> None:
        self.team = None
        self.running.close()


class Field:
    """Makes entrants, which check their results against each other's."""

    def __init__(self, rig: Rig, subject: str, references: str, cleanup: ExitStack) -> None:
        self.rig, self.subject, self.references, self.cleanup = rig, subject, references, cleanup
        self.failures: list[str] = []

    def _enter(
        self, method: str, daemon: Daemon | None, processes: int, env: dict[str, str]
    ) -> Entrant:
        program = self.rig.python(self.subject, daemon)
        env = env | (program.env or {}) | {"FFTD_BENCH_REFERENCES": self.references}
        if method == "jax":
            # By default each process would take three quarters of the card.
            env["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
            env["JAX_PLATFORMS"] = "cuda"
        elif method == "jax-cpu":
            method, env["JAX_PLATFORMS"] = "jax", "cpu"
        entrant = Entrant(Program(program.command, env), method, daemon, processes, self.failures)
        self.cleanup.callback(entrant.close)
        return entrant

    def fftd(self, daemon: Daemon, processes: int = 1, method: str = "ordinary") -> Entrant:
        return self._enter(method, daemon, processes, {})

    def peer(
        self, method: str, processes: int = 1, env: dict[str, str] | None = None
    ) -> Entrant | None:
        """None if this Python lacks its library."""
        library = method.partition("-")[0]
        if library != "hand" and not find_spec(library):
            print(f"Not run: this Python has no {library}. BENCH_PYTHON chooses another.")
            return None
        return self._enter(method, None, processes, env or {})


@contextmanager
def field_of(rig: Rig, subject: str = "program_trial") -> Iterator[Field]:
    """Fails at its end if any entrant has."""
    with tempfile.TemporaryDirectory(prefix="fftd-bench-") as references, ExitStack() as cleanup:
        field = Field(rig, subject, references, cleanup)
        yield field
    if field.failures:
        raise BenchError("; ".join(field.failures))


def load_together(work: Work, *entrants: Entrant | None) -> None:
    """Making up data, importing and compiling take longer than what is then measured."""
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda entrant: entrant and entrant.load(work), entrants))
