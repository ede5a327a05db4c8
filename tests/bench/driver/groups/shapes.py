"""Shapes that nobody has tuned for, from Python."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from .. import machine, seeded
from ..daemon import Daemon
from ..entrants import Entrant, field_of, load_together
from ..rig import Rig
from ..subject import Team, Work
from ..table import Figure, Row, Target
from ..timing import RUNS, run

SUBJECT = "any_shape"
SHAPES, CPU_SHARE, WORST_SHOWN = 200, 10, 5
# An image, stereo sound, four antennas and a larger image.
NARROW = [
    Work("rfftn float32 1080 1920 [3]"),
    Work("rfftn float32 2880000 [2]"),
    Work("fftn complex64 4194304 [4]"),
    Work("dctn float32 2160 3840 [3]"),
]
THERE_AND_BACK = Work("fftn,ifftn complex128 7000003")

GPU_WARM_UP_S, GPU_TURN_S, GPU_TURNS = 0.02, 0.008, 3
CPU_WARM_UP_S, CPU_RUN_S, CPU_CALLS = 0.5, 0.1, 3
PATIENCE_S = 3  # for what fftd does in the background

CONNECT = Work("fftn complex64 16")
NEW_SHAPES = [
    Work("rfftn float64 100000"),
    Work("rfftn float64 600 600"),
    Work("fftn complex64 1000"),
    Work("fftn complex128 1009"),
    Work("rfftn float32 4096"),
    Work("dctn float32 96 128"),
    Work("rfftn int16 44100 [2]"),
    Work("fftn complex64 65537"),
    Work("fftn complex64 262144"),
    Work("rfftn float32 480 640 [3]"),
    Work("fftn complex64 100 100 100"),
    Work("rfftn float64 999983"),
    Work("fftn complex128 1000000"),
]
RECORDINGS = 40

Rows = Iterator[Row | str]


# ---- Warm calls ----


def _survey(
    rig: Rig,
    compare: Callable[[Work], Row | None],
    named: list[Work],
    share: int,
    limit: float,
    median: Target | None = None,
) -> Rows:
    """A shape that fails has no row, and fails the group at its end."""
    for row in filter(None, map(compare, named)):
        yield replace(row, target=Target("at most", limit))

    count, shapes = rig.sampled(SHAPES // share, "shapes")
    yield f"{shapes} from seed {rig.seed}, each of which is in bench.json:"
    ranked = []
    for row in filter(None, map(compare, seeded.shapes(rig.seed, SHAPES)[::share][:count])):
        (backend,) = row.fftd
        ranked.append((row.ratio(backend) or 0, str(row)))
        yield replace(row, is_printed=False)
    if not ranked:
        return
    ranked.sort(reverse=True)
    ratios = [ratio for ratio, _ in ranked]
    yield Row("median ratio", {backend: Figure(statistics.median(ratios), "x")}, None, median)
    yield Row("worst ratio", {backend: Figure(ratios[0], "x")}, None, Target("at most", plus=limit))
    yield f"{sum(ratio > limit for ratio in ratios)} of {len(ratios)} are over {limit}x. The worst:"
    yield from (line for _, line in ranked[:WORST_SHOWN])


def _time_on_cpu(entrant: Entrant, warm_up_s: float) -> Figure | None:
    timing = entrant.measure(CPU_RUN_S, CPU_CALLS, warm_up_s)
    return Figure.median(timing) if timing else None


def _reach_gpu(team: Team, daemon: Daemon, on_gpu_before: int) -> None:
    """The CPU stands in while the GPU plans."""
    deadline = time.monotonic() + PATIENCE_S
    while daemon.jobs()[0] == on_gpu_before and time.monotonic() < deadline:
        run(team, GPU_WARM_UP_S)


def _time_in_turns(*entrants: Entrant) -> list[Figure]:
    """Empty if any has failed. Where others share the link, its speed drifts from call to call."""
    for entrant in entrants:
        entrant.attempt(lambda team: run(team, GPU_WARM_UP_S))
        entrant.ask("poison")
    turns = [[entrant.take_turn(GPU_TURN_S) for entrant in entrants] for _ in range(GPU_TURNS)]
    if not all(entrant.ask("check") for entrant in entrants):
        return []
    return [
        Figure.of_runs(Figure.median(timing) for timing in own if timing)
        for own in zip(*turns, strict=True)
    ]


def on_gpu(rig: Rig) -> Rows:
    with field_of(rig, SUBJECT) as field, rig.daemon("auto") as daemon:
        cupy, fftd = field.peer("cupy"), field.fftd(daemon, method="shared")
        if not cupy:
            return

        def compare(work: Work) -> Row | None:
            on_gpu_before, _ = daemon.jobs()
            load_together(work, cupy, fftd)
            fftd.attempt(lambda team: _reach_gpu(team, daemon, on_gpu_before))
            figures = _time_in_turns(cupy, fftd)
            return Row(work.axes, {daemon.backend: figures[1]}, figures[0]) if figures else None

        yield from _survey(rig, compare, NARROW, 1, 1.25, median=Target("at most", plus=0.95))


def on_cpu(rig: Rig) -> Rows:
    with field_of(rig, SUBJECT) as field, rig.daemon("cpu") as daemon:
        peers = {"SciPy": field.peer("scipy"), "PyTorch": field.peer("torch")}
        fftd = field.fftd(daemon, method="shared")

        def compare(work: Work) -> Row | None:
            # Tuning for the last shape would take cores from the peers.
            fftd.attempt(lambda _: machine.let_settle(daemon.pids(), PATIENCE_S))
            times = {}
            for name, peer in peers.items():
                if name == "PyTorch" and "dct" in work.axes:  # it has none
                    continue
                if peer and (figure := _time_on_cpu(peer.load(work), 0)):
                    times[name] = figure
            if not times:
                return None
            name, best = min(times.items(), key=lambda peer: peer[1].value)
            figure = _time_on_cpu(fftd.load(work), CPU_WARM_UP_S)
            return Row(f"{work.axes}, {name}", {"cpu": figure}, best) if figure else None

        yield from _survey(rig, compare, [*NARROW, THERE_AND_BACK], CPU_SHARE, 1.3)


# ---- First calls ----


def _once_each(entrant: Entrant | None, works: list[Work]) -> dict[Work, Figure]:
    """In a new process, which has already made some other call."""
    assert entrant
    times = {}
    for work in [CONNECT, *works]:
        first_call = entrant.load(work).first_call
        if first_call and entrant.ask("check"):
            times[work] = first_call
    entrant.close()
    return times


def _totals(runs: list[dict[Work, Figure]], works: list[Work]) -> Figure | None:
    if not all(work in times for times in runs for work in works):
        return None
    return Figure.of_runs(Figure(sum(times[work].value for work in works)) for times in runs)


def first_calls(rig: Rig) -> Rows:
    count, daemons = rig.sampled(RUNS, "fresh daemons")
    yield f"{daemons}, and ordinary arrays. The recordings' lengths are from seed {rig.seed}."
    recordings = seeded.recordings(rig.seed, RECORDINGS)
    rows = [(work.axes, [work], Target("at most", 2, plus=3e-3)) for work in NEW_SHAPES]
    rows.append((f"{RECORDINGS} recordings, once each", recordings, Target("at most", 1.1)))

    with field_of(rig, SUBJECT) as field:
        scipy, fftd = [], []
        for _ in range(count):
            scipy.append(_once_each(field.peer("scipy-serial"), NEW_SHAPES + recordings))
            with rig.daemon(rig.default_backend, cold_kernels=True) as daemon:
                fftd.append(_once_each(field.fftd(daemon), NEW_SHAPES + recordings))
        for label, works, target in rows:
            if (figure := _totals(fftd, works)) and (peer := _totals(scipy, works)):
                yield Row(label, {rig.default_backend: figure}, peer, target)
