"""Whole signal operations in one trip. subjects/operations.py says what each of them is."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec

from ..daemon import Daemon
from ..rig import Rig, time_each
from ..subject import Team, Work, start
from ..table import Figure, Row, Target
from ..timing import MIN_CALLS, measure

SAMPLES, BINS = 2**29, 4096  # of two bytes each
SCIPY_SHARE = 8  # SciPy gets an eighth of them
IMAGE, FILTER = 4000, 97
DCT_ROWS, DCT_LENGTH = 4096, 8192
PAIRS, SIDE = 256, 1024

SLOW_CALLS = 3  # for peers whose every call takes a good part of a second


@dataclass
class Bench:
    """Everything stays running, so that each row is measured close to its peers."""

    rig: Rig
    clients: list[tuple[Team, Daemon]]
    cupy: Team

    def time_fftd(self, work: Work) -> dict[str, Figure]:
        figures = {}
        for team, daemon in self.clients:
            figures[daemon.backend] = Figure.median(measure(team, work, daemon))
            team.unload()
        return figures

    def time_cupy(self, work: Work, method: str) -> Figure:
        calls = SLOW_CALLS if method == "pageable" else MIN_CALLS
        return Figure.median(measure(self.cupy, work.using(method), None, calls=calls))


def rate(figure: Figure, count: float) -> Figure:
    return Figure(count / figure.value, "/s", figure.timing)


def rates(figures: dict[str, Figure], count: float) -> dict[str, Figure]:
    return {backend: rate(figure, count) for backend, figure in figures.items()}


def spectrum(bench: Bench, link: Figure) -> Iterator[Row]:
    work, limit = Work(f"spectrum {SAMPLES} {BINS}"), rate(link, SAMPLES)
    fftd = rates(bench.time_fftd(work), SAMPLES)
    yield Row("I/Q spectrum, link", fftd, limit, Target("at least", 0.8))
    for method in "pinned", "pageable":
        yield Row(f"  CuPy, {method}", fftd, rate(bench.time_cupy(work, method), SAMPLES))

    share = SAMPLES // SCIPY_SHARE
    (scipy,) = time_each(
        bench.rig.python("signal_scipy"), [Work(f"spectrum {share} {BINS}")]
    ).values()
    yield Row(f"  SciPy, on 1/{SCIPY_SHARE} of it", fftd, rate(scipy, share))

    welch = bench.time_fftd(Work(f"welch {SAMPLES} {BINS}"))
    yield Row("50% overlap, detrend, link", rates(welch, SAMPLES), limit)


def convolution(bench: Bench) -> Iterator[Row]:
    work = Work(f"convolution {IMAGE} {FILTER}")
    fftd = bench.time_fftd(work)
    label = f"{IMAGE}^2 * {FILTER}^2, CuPy"
    yield Row(label, fftd, bench.time_cupy(work, "pageable"), Target("faster", 5))
    yield Row("  CuPy, pinned", fftd, bench.time_cupy(work, "pinned"))


def dct(bench: Bench) -> Iterator[Row]:
    same_bytes = Work(f"[{DCT_ROWS}] {DCT_LENGTH // 2}", "copy")
    copy = time_each(bench.rig.cufft, [same_bytes])[same_bytes]
    fftd = bench.time_fftd(Work(f"dct {DCT_ROWS} {DCT_LENGTH}"))
    yield Row(f"DCT-II [{DCT_ROWS}] {DCT_LENGTH}, copy", fftd, copy, Target("at most", 1.25))


def registration(bench: Bench, link: Figure) -> Iterator[Row]:
    work, pair_bytes = Work(f"registration {PAIRS} {SIDE}"), 2 * 4 * SIDE**2
    fftd = rates(bench.time_fftd(work), PAIRS)
    limit = rate(link, 2 * SAMPLES / pair_bytes)
    yield Row(f"{SIDE}^2 registration, link", fftd, limit, Target("at least", 0.7))
    for method in "pinned", "pageable":
        yield Row(f"  CuPy, {method}", fftd, rate(bench.time_cupy(work, method), PAIRS))


def operations(rig: Rig) -> Iterator[Row | str]:
    if not find_spec("cupy"):
        yield "Skipped: this Python has no CuPy. BENCH_PYTHON chooses another."
        return
    with ExitStack() as stack:
        bench = Bench(rig, [], stack.enter_context(start(rig.python("signal_cupy"))))
        for backend in rig.backends:
            daemon = stack.enter_context(rig.daemon(backend))
            team = stack.enter_context(start(rig.python("signal_fftd", daemon)))
            bench.clients.append((team, daemon))

        link = bench.time_cupy(Work(f"spectrum {SAMPLES} {BINS}"), "upload")
        yield f"The link takes {2 * SAMPLES / link.value / 1e9:.1f} GB/s from pinned memory."
        yield from spectrum(bench, link)
        yield from convolution(bench)
        yield from dct(bench)
        yield from registration(bench, link)
