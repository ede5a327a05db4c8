"""Clients that share the GPU."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator

from .. import machine, mps
from ..daemon import Daemon
from ..machine import BenchError
from ..rig import GPU_BACKENDS, SMALL, Rig
from ..subject import Program, Work, start
from ..table import Figure, Row, Target
from ..timing import Meter, Timing, measure, run, warm_up, watch

FEW, MANY = 12, 120
RUN_S = 0.7

P99 = "p99, 1 GiB jobs"
GIGABYTE = Work("[32768] 4096")
SAME_PLAN = Work("[2048] 4096")  # goes first, so that only the buffers are new
# Of kinds that cuFFT builds in different ways: mixed radix, prime, and two axes.
COLD_PLANS = [Work("15000"), Work("17599"), Work("360 500")]


def _throughput(program: Program, work: Work, daemon: Daemon | None) -> tuple[Figure, int]:
    """Also returns the GPU memory in use while the processes are there."""
    with start(program, FEW) as team:
        return Figure.rate(measure(team, work, daemon, RUN_S)), machine.gpu_bytes_used()


def processes(rig: Rig) -> Iterator[Row | str]:
    pinned = SMALL.using("pinned")
    before = machine.gpu_bytes_used()
    contexts, used = _throughput(rig.cufft, pinned, None)
    contexts_memory = Figure(used - before, "B")

    few, many, memory = {}, {}, {}
    for backend in GPU_BACKENDS:
        with rig.daemon(backend) as daemon:
            few[backend], used = _throughput(daemon.client, SMALL, daemon)
            memory[backend] = Figure(used - before, "B")
            with start(daemon.client, MANY) as team:
                many[backend] = Figure.rate(measure(team, SMALL, daemon, RUN_S))

    yield Row(f"{FEW}, own contexts", few, contexts, Target("at least", 20, everywhere=True))
    quarter = Target("at most", 0.25, everywhere=True)
    yield Row(f"{FEW}, their GPU memory", memory, contexts_memory, quarter)
    yield Row(f"{MANY}, fftd with {FEW}", many, few, Target("at least", 0.8))

    control = mps.find_control()
    if not control:
        yield "MPS was not run: there is no nvidia-cuda-mps-control"
        return
    with mps.serve(control) as service:
        shared, used = _throughput(Program(rig.cufft.command, service.env), pinned, None)
        if not service.server_pids():
            raise BenchError("the processes did not use MPS")
    yield Row(f"{FEW}, MPS", few, shared, Target("at least", 1.1, everywhere=True))
    yield Row(f"{FEW}, GPU memory with MPS", memory, Figure(used - before, "B"), quarter)


def _disturb(daemon: Daemon) -> Iterator[tuple[str, Figure]]:
    with start(daemon.client) as caller, start(daemon.client) as other:

        def make_cold_plans() -> None:
            for work in COLD_PLANS:
                other.load(work)
                run(other, 0.3)
                other.ask("check")

        def use_new_buffers() -> None:
            other.load(GIGABYTE)
            run(other, 0.7)

        def free_buffers() -> None:
            other.unload()
            time.sleep(0.3)

        def observe(action: Callable[[], object]) -> Timing:
            meter = Meter(caller, daemon)
            with watch(caller) as answer:
                action()
            return meter.read(answer["start_ns"], [answer])

        def worst(timing: Timing) -> Figure:
            return Figure(timing.worst_s, "s", timing)

        caller.load(SMALL)
        warm_up(caller, daemon)
        yield "worst, nobody else", worst(observe(lambda: time.sleep(0.2)))
        yield "worst, cold plans", worst(observe(make_cold_plans))
        measure(other, SAME_PLAN, daemon)
        other.unload()
        yield "worst, new 1 GiB buffers", worst(observe(use_new_buffers))
        streaming = observe(lambda: run(other, 1))
        other.ask("check")
        yield "worst, 1 GiB jobs", worst(streaming)
        yield P99, Figure(streaming.p99_s, "s", streaming)
        yield "worst, freeing them", worst(observe(free_buffers))


def stalls(rig: Rig) -> Iterator[Row]:
    rows: dict[str, dict[str, Figure]] = defaultdict(dict)
    for backend in GPU_BACKENDS:
        with rig.daemon(backend, cold_kernels=True) as daemon:
            for label, figure in _disturb(daemon):
                rows[label][backend] = figure
    for label, figures in rows.items():
        target = Target("at most", plus=2e-3, everywhere=True) if label == P99 else None
        yield Row(label, figures, target=target)
