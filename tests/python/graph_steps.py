"""The steps of random graphs, as Python expressions of {x}, {y} and {z}."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import scipy.fft
import scipy.signal

from arrays import ORTHO_DST_IS_RIGHT, Array, pick

Random: TypeAlias = np.random.Generator


def assigned(x: Any, key: Any, piece: Any) -> Any:
    x = x.copy()
    x[key] = piece
    return x


def added(x: Any, key: Any, piece: Any) -> Any:
    x = x.copy()
    x[key] += piece
    return x


NAMES = {
    "np": np,
    "scipy": scipy,
    "fft": np.fft if np.__version__ >= "2" else scipy.fft,  # the old one computes only in double
    "windows": np.lib.stride_tricks.sliding_window_view,
    "assigned": assigned,
    "added": added,
}


def _axis(random: Random, x: Array) -> int:
    return int(random.integers(-x.ndim, x.ndim))


def _axes(random: Random, x: Array) -> tuple[int, ...]:
    return tuple(map(int, random.permutation(x.ndim)[: random.integers(1, x.ndim + 1)]))


def _key(random: Random, x: Array) -> str:
    items = []
    for n in x.shape[: random.integers(1, x.ndim + 1)]:
        first, last = sorted(random.integers(0, n + 1, 2))
        index = f"{random.integers(-n, n)}" if n else ":"
        cuts = [f"{first}:{last + 1}", f"{first}::{random.integers(1, 4)}", f"{last}::-2", "::-1"]
        items.append(pick(random, [*cuts, *cuts, f"{first}:{last}", ":", ":", index, "None, :"]))
    return f"np.s_[{', '.join(items)}]"


def _unary(random: Random, x: Array, y: Array) -> str:
    names = ["negative", "abs", "conj", "real", "imag", "sqrt", "exp", "log", "log10", "sin", "cos"]
    names += ["tanh", "isfinite", "isnan", "invert", "logical_not", "angle", "rint", "square"]
    names += ["floor", "ceil", "trunc", "tan", "log2"] if x.dtype.kind == "f" else []
    names += ["sign"] if x.dtype.kind != "c" or np.__version__ >= "2" else []
    operand = pick(random, ["{x}", "{x}", "abs({x}) + 1"]) if x.dtype.kind != "b" else "{x}"
    return f"np.{pick(random, names)}({operand})"


def _differ_by_rounding(x: Array, y: Array) -> bool:
    try:
        return bool((np.isclose(x, y, 1e-6, 0) & (x != y)).any())
    except ValueError:  # their shapes do not broadcast
        return False


def _binary(random: Random, x: Array, y: Array) -> str:
    number = pick(random, ["2", "3", "-1", "0.3", "-1.7", "(0.5 - 2j)"])
    other = pick(random, ["{y}", "{y}", "{y}", number])
    if "c" in (x.dtype.kind, y.dtype.kind) or "j" in other:
        forms = [
            "A + B",
            "A - B",
            "A * B",
            "A / B",
            "np.equal(A, B)",
            "np.not_equal(A, B)",
            "A * B",
        ]
    else:
        forms = ["A + B", "A - B", "A * B", "A / B", "A // B", "A % B", "A & B", "A | B", "A ^ B"]
        forms += [
            "A < B",
            "A <= B",
            "A > B",
            "A >= B",
            "np.equal(A, B)",
            "np.arctan2(A, B)",
        ]
        forms += ["np.minimum(A, B)", "np.maximum(A, B)", "np.hypot(A, B)", "np.logical_or(A, B)"]
        forms += ["A + B * 1j"] if x.ndim and y.ndim else []
    # With a complex number on its left, a scalar and an array without axes give different types.
    a, b = ("{x}", other)[:: pick(random, [1, -1]) if x.ndim or "j" not in other else 1]
    form = str(pick(random, forms))
    if "equal" in form and other == "{y}" and _differ_by_rounding(x, y):
        return ""
    return form.replace("A", a).replace("B", b)


def _other_elementwise(random: Random, x: Array, y: Array) -> str:
    types = ["f2", "f4", "f8", "c8", "c16", "?", "i4", "i8"]
    types += ["i1", "u1", "i2", "u2", "u4"] if x.dtype.kind in "biu" else []
    forms = ["np.where({x}.real > 0, {y}, {z})", "np.where({x}, {y}, {z})"]
    forms += [f"{{x}}{'' if x.dtype.kind != 'c' else '.real'}.astype('{pick(random, types)}')"] * 2
    if x.dtype.kind != "b":
        forms += [f"{{x}} ** {pick(random, [0, 1, 2, 3, 5, 19])}", "abs({x}) ** 2"]
    if x.dtype.kind in "fc":
        forms += [f"{{x}} ** {pick(random, [-2, -1, 0.5, 1.5])}", "np.power(abs({x}) + 1, {y})"]
    if x.dtype.kind == "f" and x.ndim:
        forms += ["np.clip({x}, -0.5, 0.75)"]
    return str(pick(random, forms))


def _reduction(random: Random, x: Array, y: Array) -> str:
    names = ["sum", "sum", "mean", "any", "all", "count_nonzero"]
    names += ["max", "min", "argmax", "argmin"] * 2 if x.dtype.kind != "c" else []
    names += ["var", "linalg.norm"] if x.dtype.kind in "fc" and x.dtype != "f2" else []
    name = pick(random, names)
    one = name.startswith(("arg", "linalg"))
    axis = pick(random, [None, _axis(random, x), _axis(random, x) if one else _axes(random, x)])
    keepdims = random.random() < 0.5 or name == "count_nonzero"  # or NumPy 1 gives a Python int
    return f"np.{name}({{x}}, axis={axis}, keepdims={keepdims})"


def _product(random: Random, x: Array, y: Array) -> str:
    forms = ["np.vdot({x}, {y})", "np.einsum('...i,...i', {x}, {y})", "({x} * {y}).sum(-1) * 1.0"]
    if x.size * y.size < 200_000 and x.ndim + y.ndim < 8:
        forms += ["{x} @ np.swapaxes({y}, -1, -2)", "np.inner({x}, {y})", "np.dot({x}.T, {y})"]
    return str(pick(random, forms))


def _shape(random: Random, x: Array, y: Array) -> str:
    axis, axes, key = _axis(random, x), _axes(random, x), _key(random, x)
    widths = random.integers(0, 4, (x.ndim, 2)).tolist()
    mode = pick(random, ["'constant'", "constant_values=1", "'wrap'", "'reflect'", "'edge'"])
    piece = "{y}" if x.dtype.kind == y.dtype.kind else "{x}"
    forms = [
        *[f"{{x}}[{key}]"] * 3,
        f"np.transpose({{x}}, {random.permutation(x.ndim).tolist()})",
        f"{{x}}.reshape({pick(random, [-1, (-1, 2), (3, -1), x.shape[::-1], (1, -1, 4)])})",
        f"np.broadcast_to({{x}}, {(2, *x.shape)})",
        f"np.flip({{x}}, {axes})",
        f"windows({{x}}, {random.integers(1, 6)}, {axis})",
        f"np.pad({{x}}, {widths}, {mode})",
        f"np.roll({{x}}, {random.integers(-20, 20)}, {pick(random, [axis, axes, None])})",
        f"np.fft.{pick(random, ['fftshift', 'ifftshift'])}({{x}}, {axes})",
        f"np.concatenate([{{x}}, {{y}}, {{x}}], {axis})",
        f"np.stack([{{x}}, {{y}}], {axis})",
        f"np.take({{x}}, {random.integers(-1, 3, 4).tolist()}, {axis})",
        f"assigned({{x}}, {key}, np.flip({piece})[{key}])",
        f"assigned({{x}}, {key}, 1)",
        f"added({{x}}, {key}, {piece}[{key}])",
        "assigned({x}, {y}.real > 0, 0)",
    ]
    return str(pick(random, forms))


def _transform(random: Random, x: Array, y: Array) -> str:
    if not x.size or x.dtype == "f2":
        return ""
    axes, norm = _axes(random, x), pick(random, [None, None, "ortho", "forward"])
    s = [max(x.shape[axis] + pick(random, [0, 0, 0, -1, 3]), 2) for axis in axes]
    name = pick(random, ["fft", "ifft", "rfft", "irfft"])
    forms = [
        *[f"fft.{name}n({{x}}, {s}, {axes}, {norm!r})"] * 2,
        f"fft.{pick(random, [name, name, 'hfft', 'ihfft'])}({{x}}, {s[0]}, {axes[0]}, {norm!r})",
        f"fft.{name}({{x}})",
    ]
    name = pick(random, ["dct", "idct", "dst", "idst"])
    if ORTHO_DST_IS_RIGHT or "dct" in name or norm != "ortho":
        forms += [f"scipy.fft.{name}n({{x}}, {random.integers(1, 5)}, {s}, {axes}, {norm!r})"]
    if x.dtype == y.dtype and x.dtype.kind in "fc" and y.size:
        mode = pick(random, ["full", "same", "valid"])
        forms += [f"scipy.signal.fftconvolve({{x}}, {{y}}[..., :5], {mode!r}, {axes[:2]})"]
    return str(pick(random, forms))


def draw(random: Random, x: Array, y: Array) -> str:
    """One that may suit these operands, or an empty string."""
    kinds: list[Callable[[Random, Array, Array], str]]
    kinds = [_unary, _unary, _binary, _binary, _binary, _other_elementwise]
    if x.ndim:
        kinds += [_reduction, _reduction, _product, _shape, _shape, _shape, _transform, _transform]
    return str(pick(random, kinds)(random, x, y))
