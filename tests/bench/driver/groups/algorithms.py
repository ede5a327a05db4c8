"""Ready-made algorithms. subjects/ready_made.py says what the sizes are."""

from collections.abc import Iterator

from ..entrants import Entrant, field_of, load_together
from ..rig import Rig
from ..subject import Work
from ..table import Figure, Row, Target
from .programs import row, scaled, time_of

# The work, the share of its rounds or frames that scikit-image gets, and the target.
IMAGES = {
    "richardson_lucy": (Work("lucy 128 512 50"), 25, Target("faster", 50)),
    "registration": (Work("register 1024 256"), 16, Target("faster", 30)),
}
SAMPLES = 1 << 26


def _once(peer: Entrant | None, work: Work, share: int) -> Figure | None:
    """Its first call is as fast as any, and takes seconds."""
    if peer and peer.load(scaled(work, 1 / share)).ask("check"):
        assert peer.first_call
        return Figure(peer.first_call.value * share)
    return None


def ready_made(rig: Rig, backend: str = "cuda") -> Iterator[Row | str]:
    with rig.daemon(backend) as daemon, field_of(rig, "ready_made") as field:
        skimage, cupy, fftd = field.peer("skimage"), field.peer("cupy"), field.fftd(daemon)
        for name, (work, share, target) in IMAGES.items():
            yield f"scikit-image does 1/{share} of the {name} work, and its time is scaled up."
            peer = _once(skimage, work, share)
            fftd.load(scaled(work, 1 / share)).ask("check")
            yield from row(name, daemon, fftd.load(work).time(), peer, target)
        for name in "csd", "coherence":
            load_together(Work(f"{name} {SAMPLES}"), cupy, fftd)
            on_cupy, served = time_of(cupy), fftd.time()
            yield from row(f"{name}, CuPy", daemon, served, on_cupy, Target("faster", 3))
