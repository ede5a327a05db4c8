"""Random NumPy functions, with what they should give and how closely.

Each value is computed in its own type, for its shape and type, and in long double for its numbers.
It is computed several times more with errors of some tens of roundings added after every step. A
step that makes much of those, as one does near a discontinuity, is dropped. What the others make
of them is the tolerance, which NumPy itself must meet.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

import fftd
import graph_steps
from arrays import Array, noise, pick, scattered

TYPES = [*["f4", "c8"] * 4, *["f8", "c16"] * 2, "f2", "?", "i1", "u1", "i2", "u2", "i4", "u4", "i8"]
COUNTS = [1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 33, 64, 130, 1031]
# An exact run, pairs with opposite errors, and one in which what is nearly equal becomes equal.
ERROR_SIGNS = [0, 1, -1, 1, -1, 1, -1, None]
MAX_SIZE = 12_000
MAX_MAGNITUDE = 1e4


class Step(NamedTuple):
    text: str
    function: Callable[..., Any]  # of a Settle, and all values so far
    dtype: np.dtype[Any]


Settle = Callable[[Any, np.dtype[Any]], Any]  # what becomes of each step's result


def evaluate(steps: Sequence[Step], settle: Settle, values: Sequence[Any]) -> list[Any]:
    values = list(values)
    for step in steps:
        values.append(settle(step.function(settle, values), step.dtype))
    return values


def as_it_is(x: Any, dtype: np.dtype[Any]) -> Any:
    return x


def _as_array(x: Any, dtype: np.dtype[Any]) -> Any:
    """NumPy 1.24 takes a complex128 scalar for a weak one."""
    return np.asarray(x)


def _widening(seed: int, sign: int | None) -> Settle:
    random = np.random.default_rng(seed)

    def settle(x: Any, dtype: np.dtype[Any]) -> Any:
        if dtype.kind not in "fc":
            return x
        x = np.asarray(x, np.clongdouble if dtype.kind == "c" else np.longdouble)
        # Part of the error goes by the whole array, as that of a transform or a sum does.
        common = np.sqrt((abs(x) ** 2).sum() / max(x.size, 1)) + 1e-20
        epsilon = np.finfo(dtype).eps
        if sign is None:
            unit = 2 ** np.ceil(np.log2(16 * common * epsilon))
            return np.asarray(np.rint(x / unit) * unit)
        error = random.uniform(-16, 16, (2, *x.shape))
        error = error + 16 * np.sign(error)
        error = error[0] + 1j * error[1] if dtype.kind == "c" else error[0]
        return np.asarray(x + sign * error * (abs(x) + common) * epsilon)

    return settle


@contextmanager
def _weak_scalars() -> Iterator[None]:
    """NumPy 1.24 can follow the rules of NumPy 2."""
    set_state = getattr(np, "_set_promotion_state", None) if np.__version__ < "2" else None
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        if set_state:
            set_state("weak")
        try:
            yield
        finally:
            if set_state:
                set_state("legacy")


class _Values:
    """Those of a function or of a loop's step, in each of the runs."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.typed: list[Array] = []
        self.runs: list[list[Array]] = [[] for _ in ERROR_SIGNS]
        self.steps: list[Step] = []
        self.epsilon = float(np.finfo(float).eps)  # of the coarsest type so far

    def _settles(self) -> list[Settle]:
        seed = int(self.random.integers(2**32))
        return [_widening(seed + (i + 1) // 2, sign) for i, sign in enumerate(ERROR_SIGNS)]

    def _append(self, typed: Array, results: Sequence[Array]) -> None:
        self.typed.append(typed)
        for run, result in zip(self.runs, results, strict=True):
            run.append(result)
        self.epsilon = self._epsilon_with(typed.dtype)

    def _epsilon_with(self, dtype: np.dtype[Any]) -> float:
        return max(self.epsilon, float(np.finfo(dtype).eps) if dtype.kind in "fc" else 0)

    def add_input(self, x: Array) -> None:
        self._append(x, [settle(x, x.dtype) for settle in self._settles()])

    def choose(self) -> int:
        return max(len(self.typed) - int(self.random.geometric(0.4)), 0)

    def try_step(self, text: str, function: Callable[..., Any]) -> None:
        try:
            typed = np.asarray(function(_as_array, self.typed))
            if typed.size > MAX_SIZE or typed.ndim > 5 or typed.dtype == np.uint64:
                return
            pairs = zip(self._settles(), self.runs, strict=True)
            results = [np.asarray(s(function(s, run), typed.dtype)) for s, run in pairs]
        except (TypeError, ValueError, IndexError, OverflowError):  # NumPy does not take it
            return
        if typed.dtype.kind in "fc":
            size = abs(results[0]).max(initial=0)
            limit = min(0.2, 1e4 * self._epsilon_with(typed.dtype)) * size + 1e-25
            if not (
                size < MAX_MAGNITUDE and _spread(results) <= limit and np.isfinite(typed).all()
            ):
                return
            # A step of two operations has a rounding between them, which the runs leave out.
            if abs(typed - results[0]).max(initial=0) > _tolerance(results, typed.dtype):
                return
        elif not all(np.array_equal(result, typed) for result in results):
            return
        self.steps.append(Step(f"v{len(self.typed)} = {text}", function, typed.dtype))
        self._append(typed, results)

    def grow(self, count: int, depth: int = 0) -> None:
        for _ in range(count * 10):
            if len(self.steps) >= count:
                return
            if depth < 2 and self.random.random() < 0.05:
                self._try_loop(depth + 1)
            else:
                self._try_operation()

    def _try_operation(self) -> None:
        first, second, third = self.choose(), self.choose(), self.choose()
        text = graph_steps.draw(self.random, self.typed[first], self.typed[second])
        if text:
            text = text.format(x=f"v[{first}]", y=f"v[{second}]", z=f"v[{third}]")
            self.try_step(text, eval(f"lambda settle, v: {text}", graph_steps.NAMES))

    def _try_loop(self, depth: int) -> None:
        start = self.choose()
        dtype, known = self.typed[start].dtype, len(self.typed)
        if dtype.kind not in "fc" or not self.typed[start].size:
            return
        body = _Values(self.random)
        body.typed, body.epsilon = [*self.typed, self.typed[start]], self.epsilon
        body.runs = [[*run, run[start]] for run in self.runs]
        body.grow(int(self.random.integers(1, 5)), depth)
        fits = body.typed[-1].shape == self.typed[start].shape
        count, every = pick(self.random, [0, 1, 2, 3, 5]), pick(self.random, [0, 0, 1, 2])
        is_real = dtype.kind == "f"

        def loop(settle: Settle, values: Sequence[Any]) -> Any:
            def step(state: Any) -> Any:
                x, rounds = state
                y = evaluate(body.steps, settle, [*values[:known], x])[-1]
                y = (y.real if is_real else y).astype(x.dtype)
                return settle(x / 2 + (y if fits else y.mean()) / 4, dtype), rounds + 1

            until = (lambda state: state[1] >= 3) if every else None
            return fftd.repeat(count, step, (values[start], 0), until, every or 1)[0]

        steps = "; ".join(step.text for step in body.steps)
        self.try_step(f"loop({count=}, {every=}, v{known} = v[{start}]: {steps})", loop)


def _spread(results: Sequence[Array]) -> float:
    return float(np.max([abs(result - results[0]).max(initial=0) for result in results[1:]]))


def _tolerance(results: Sequence[Array], dtype: np.dtype[Any]) -> float:
    return _spread(results) + float(np.finfo(dtype).smallest_subnormal)


class Graph:
    def __init__(self, seed: Sequence[int]) -> None:
        random = np.random.default_rng(seed)
        shape = [pick(random, COUNTS) for _ in range(pick(random, [1, 1, 2, 2, 2, 3, 3, 4]))]
        while np.prod(shape) > MAX_SIZE / 3:
            shape[int(np.argmax(shape))] = pick(random, COUNTS[:8])
        self.values, self.inputs = _Values(random), []
        with _weak_scalars():
            for i in range(random.integers(1, 4)):
                own = [n if i == 0 or random.random() < 0.8 else 1 for n in shape]
                x = noise(
                    random, own[pick(random, [0, 0, 0, 1]) * (len(own) > 1) :], pick(random, TYPES)
                )
                self.values.add_input(x)
                self.inputs.append(scattered(random, x))
            self.values.grow(int(random.integers(2, 14)))
        last = len(self.values.typed) - 1
        self.outputs = sorted({last, *(self.values.choose() for _ in range(random.integers(4)))})
        self.seed = seed

    def __str__(self) -> str:
        inputs = [f"v{i}: {x.dtype} {x.shape} {x.strides}" for i, x in enumerate(self.inputs)]
        steps = [step.text for step in self.values.steps]
        return "\n".join([f"Graph({self.seed})", *inputs, *steps, f"return {self.outputs}"])

    def check(self) -> None:
        steps, outputs = self.values.steps, self.outputs

        def function(*inputs: Any) -> list[Any]:
            values = evaluate(steps, as_it_is, inputs)
            return [values[i] for i in outputs]

        for i, result in zip(outputs, fftd.compile(function)(*self.inputs), strict=True):
            typed, runs = self.values.typed[i], [run[i] for run in self.values.runs]
            assert (result.shape, result.dtype) == (typed.shape, typed.dtype), f"v{i}"
            if typed.dtype.kind in "fc":
                error, limit = abs(result - runs[0]).max(initial=0), _tolerance(runs, typed.dtype)
                assert error <= limit, f"v{i} is off by {error}, not {limit}"
            else:
                assert np.array_equal(result, typed), f"v{i} differs"
