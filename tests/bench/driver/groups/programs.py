"""Whole algorithms as one job. subjects/program_problems.py says what the sizes are."""

from collections.abc import Iterator
from dataclasses import replace

from .. import machine, mps
from ..daemon import Daemon
from ..entrants import Entrant, Field, field_of, load_together
from ..machine import BenchError
from ..rig import SMALL, Rig
from ..subject import Work, start
from ..table import Figure, Row, Target
from ..timing import Meter, measure_loaded, run, warm_up, watch

LUCY = Work("lucy 128 512 50")
LARGE_WAVE = Work("wave 2048 500")
SMALL_WAVE = Work("wave 256 2000")
HIO = Work("hio 512 1000")
BANK = Work("bank 256 1048576")
NAMES = {
    LUCY: "lucy",
    LARGE_WAVE: "wave 2048^2",
    SMALL_WAVE: "wave 256^2",
    HIO: "hio",
    BANK: "bank",
}

PROCESSES, CROWD_S = 12, 2.0
NUMPY_SHARE = 8  # NumPy gets an eighth of the iterations, or of the bank
NEW_FUNCTION = Work("hio 256 3")  # has the plans of the small wave, and none of its kernels

Rows = Iterator[Row | str]


def scaled(work: Work, factor: float) -> Work:
    """With so many times the iterations, or the templates."""
    words = work.axes.split()
    at = 1 if words[0] == "bank" else -1
    words[at] = str(round(int(words[at]) * factor))
    return replace(work, axes=" ".join(words))


def row(
    label: str,
    daemon: Daemon,
    fftd: Figure | None,
    peer: Figure | None,
    target: Target | None = None,
) -> Rows:
    """Whichever figure there is gets shown."""
    if fftd:
        yield Row(label, {daemon.backend: fftd}, peer, target if peer else None)
    elif peer:
        yield f"{label:26}{peer!s:>9} | fftd failed"


def time_of(entrant: Entrant | None) -> Figure | None:
    return entrant.time() if entrant else None


def benchmarks(rig: Rig, backend: str = "cuda") -> Rows:
    with rig.daemon(backend) as daemon, field_of(rig) as field:
        cupy, jax, hand = field.peer("cupy"), field.peer("jax"), field.peer("hand")
        fftd = field.fftd(daemon)
        yield "Ordinary arrays; but beside CUDA by hand, shared arrays and pinned ones."
        for work, name in NAMES.items():
            by_hand = None if work == HIO else hand
            load_together(work, cupy, jax, by_hand, fftd)
            on_cupy, on_jax, pinned, ordinary = map(time_of, (cupy, jax, by_hand, fftd))
            beats_jax = Target("faster", 2.5 if work == SMALL_WAVE else 1.3)
            yield from row(f"{name}, JAX", daemon, ordinary, on_jax, beats_jax)
            yield from row(f"{name}, CuPy", daemon, ordinary, on_cupy, Target("faster", 2))
            if by_hand:
                shared = fftd.load(work, "shared").time()
                yield from row(f"{name}, by hand", daemon, shared, pinned, Target("at most", 1.15))


def by_default(rig: Rig) -> Rows:
    return benchmarks(rig, "auto")


def on_cpu(rig: Rig) -> Rows:
    with rig.daemon("cpu") as daemon, field_of(rig) as field:
        jax, numpy, fftd = field.peer("jax-cpu"), field.peer("numpy"), field.fftd(daemon)
        yield f"NumPy's times are scaled up from 1/{NUMPY_SHARE} of the iterations, or of the bank."
        for work in SMALL_WAVE, HIO, BANK:
            load_together(work, jax, fftd)
            on_jax, served = time_of(jax), fftd.time()
            yield from row(f"{NAMES[work]}, JAX", daemon, served, on_jax, Target("faster", 1))
            part = numpy.load(scaled(work, 1 / NUMPY_SHARE)).time(calls=3) if numpy else None
            whole = Figure(part.value * NUMPY_SHARE) if part else None
            label = f"{NAMES[work]}, NumPy scaled"
            yield from row(label, daemon, served, whole, Target("faster", 5))


# ---- Many processes ----


def _rate(entrant: Entrant | None) -> Figure | None:
    if not entrant:
        return None
    timing = entrant.load(SMALL_WAVE).measure(CROWD_S, calls=1)
    entrant.close()
    return Figure.rate(timing) if timing else None


def processes(rig: Rig) -> Rows:
    with field_of(rig) as field:
        contexts = _rate(field.peer("jax", PROCESSES))
        with rig.daemon("cuda") as daemon:
            served = _rate(field.fftd(daemon, PROCESSES))
        yield from row(f"{PROCESSES}, JAX", daemon, served, contexts, Target("at least", 4))

        control = mps.find_control()
        if not control:
            yield "MPS was not run: there is no nvidia-cuda-mps-control"
            return
        with mps.serve(control) as service:
            shared = _rate(field.peer("jax", PROCESSES, service.env))
            if shared and not service.server_pids():
                raise BenchError("the processes did not use MPS")
        yield from row(
            f"{PROCESSES}, JAX with MPS", daemon, served, shared, Target("at least", 1.3)
        )


def _cost(
    rig: Rig, field: Field, work: Work, method: str
) -> tuple[Daemon, Figure | None, Figure | None]:
    """The time of a call to a new daemon, and the GPU memory that this has come to hold."""
    with rig.daemon("cuda") as daemon:
        before, fftd = machine.gpu_bytes_used(), field.fftd(daemon)
        time = fftd.load(work, method).time(calls=3)
        memory = Figure(machine.gpu_bytes_used() - before, "B")
        fftd.close()
    return daemon, time, memory if time else None


def _leave_references(field: Field, *works: Work) -> None:
    if hand := field.peer("hand"):
        for work in works:
            hand.load(work).ask("check")
        hand.close()


def resident(rig: Rig) -> Rows:
    rows, length = map(int, BANK.axes.split()[1:])
    no_second_copy = Target("at most", 1, plus=rows * length * 8 / 2)
    with field_of(rig) as field:
        _leave_references(field, BANK)
        _, one_time, one_memory = _cost(rig, field, BANK, "forked-1")
        daemon, time, memory = _cost(rig, field, BANK, f"forked-{PROCESSES}")
        yield from row(f"{PROCESSES}, GPU memory", daemon, memory, one_memory, no_second_copy)
        yield from row(f"{PROCESSES}, a search each", daemon, time, one_time)


def stalls(rig: Rig) -> Rows:
    quick = Target("at most", plus=2e-3)
    with (
        rig.daemon("cuda", cold_kernels=True) as daemon,
        field_of(rig) as field,
        start(daemon.client) as caller,
    ):
        other = field.fftd(daemon)
        caller.load(SMALL)
        warm_up(caller, daemon)
        for label, loaded, new in (
            ("a small loop", scaled(SMALL_WAVE, 10), None),
            ("a compilation", SMALL_WAVE, NEW_FUNCTION),
            ("a large loop", scaled(LARGE_WAVE, 10), None),
        ):
            other.load(loaded)
            meter = Meter(caller, daemon)
            with watch(caller) as answer:
                if new:
                    other.load(new)
                else:
                    other.attempt(lambda team: run(team, 0.5))
            timing = meter.read(answer["start_ns"], [answer])
            if other.ask("check"):
                p99 = {daemon.backend: Figure(timing.p99_s, "s", timing)}
                yield Row(f"p99, {label}", p99, target=quick)
                yield Row(f"worst, {label}", {daemon.backend: Figure(timing.worst_s)})


# ---- First calls, and long ones ----


def _first_and_warm(entrant: Entrant | None, work: Work) -> tuple[Figure | None, Figure | None]:
    if not entrant:
        return None, None
    warm = entrant.load(work).time(calls=3)
    entrant.close()
    return entrant.first_call if warm else None, warm


def first_calls(rig: Rig) -> Rows:
    with rig.daemon("cuda", cold_kernels=True) as daemon, field_of(rig) as field:
        jax, fftd = field.peer("jax"), field.fftd(daemon)
        yield "Each is a new process. JAX has started its device beforehand."
        for work in SMALL_WAVE, HIO, LUCY:
            on_jax, _ = _first_and_warm(jax, work)
            unseen, _ = _first_and_warm(fftd, work)
            yield from row(
                f"{NAMES[work]} unseen, JAX", daemon, unseen, on_jax, Target("faster", 1)
            )
            seen, warm = _first_and_warm(fftd, work)
            soon = Target("at most", 1, plus=30e-3)
            yield from row(f"{NAMES[work]} seen, warm", daemon, seen, warm, soon)


def _checkpoints(rig: Rig, field: Field) -> Rows:
    """A loop that ends within a second writes none. Differences leave out the copies."""
    factors = 1, 5, 40
    works = [scaled(LARGE_WAVE, factor) for factor in factors]
    _leave_references(field, *works)
    with rig.daemon("cuda") as daemon:
        fftd = field.fftd(daemon)
        short, medium = (fftd.load(work, "shared").time(calls=3) for work in works[:2])
        fftd.load(works[2], "shared")
        long = fftd.attempt(lambda team: measure_loaded(team, daemon, 0, 1))
        fftd.close()
    if short and medium and long:
        steps = int(LARGE_WAVE.axes.split()[-1])
        without = Figure((medium.value - short.value) / (factors[1] - 1) / steps)
        with_them = Figure((long.median_s - short.value) / (factors[2] - 1) / steps)
        yield from row(
            "a step, with checkpoints", daemon, with_them, without, Target("at most", 1.03)
        )


def scale(rig: Rig) -> Rows:
    in_step = Target("at most", 11)
    with field_of(rig) as field:
        for name, plain, memory_target in (
            ("iterations", LARGE_WAVE, Target("at most", 1.1)),
            ("batch", scaled(BANK, 1 / 8), in_step),
        ):
            _leave_references(field, plain, scaled(plain, 10))
            _, plain_time, plain_memory = _cost(rig, field, plain, "shared")
            daemon, time, memory = _cost(rig, field, scaled(plain, 10), "shared")
            yield from row(f"10x {name}", daemon, time, plain_time, in_step)
            yield from row(f"10x {name}, GPU memory", daemon, memory, plain_memory, memory_target)
        yield from _checkpoints(rig, field)
