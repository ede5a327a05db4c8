"""What compiled functions understand: NumPy's functions, its types, writes and special values."""

import math

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from scipy.signal import fftconvolve

import fftd
from arrays import assert_close, noise

NAMES = {"np": np, "scipy": scipy, "fftd": fftd, "fftconvolve": fftconvolve, "math": math}

# Of a float64 matrix x, a complex128 matrix z of the same shape, and a float64 row v.
EXPRESSIONS = """
x.T.conj() @ z, np.dot(x, v), np.outer(v, z[0]), np.tensordot(x, z, (0, 0)), np.inner(v, x)
np.einsum('ij,kj', x, z), np.einsum('ii->i', x[:, :4]), np.einsum('ij,j,ik->kj', x, v, z), x.trace()
np.linalg.norm(z), np.linalg.norm(v, 1), np.linalg.norm(x, np.inf, 1), np.linalg.norm(v, 3)
np.linalg.norm(x, 1), np.linalg.norm(x, -np.inf), np.linalg.norm(z, 'fro', keepdims=True)
z.std(0), x.var(ddof=1), np.ptp(x, 1), np.average(x, 1, abs(v)), np.add.reduce(x), x.sum(())
x.clip(-0.5, v * v), np.clip(x, None, 0), np.round(z, 1), np.angle(z, deg=True), np.sinc(x)
np.fmax(x, v), np.arctan(x), np.exp2(x), np.deg2rad(x), np.reciprocal(z), np.isclose(x, x + 1e-9)
np.log1p(x * 1e-20) * 1e20, np.log1p(abs(x)), *divmod(x, 0.3), *np.meshgrid(v, z[0, :2])
x[1], x[-1, 2], x[..., None, 1:], x[:, [0, 5, 1, 1]], x[np.array([True, False] * 2)], x[4:]
x[:, (0, 5)], x[None, (3, 0), :], x[None, :, range(2)], x[:, []], x.take([[1], [-1]], 1), x.take(7)
x.ravel('F'), z.flatten(), x[None].squeeze(), np.expand_dims(v, (0, 2)), np.atleast_3d(v)
np.moveaxis(z[None], 0, -1), np.rot90(x), np.diagonal(x, 1), np.diff(z, 2), np.tile(v, (2, 2))
x.repeat(2, 0), np.hstack([v, 1]), np.vstack([x, v]), np.append(x, v), *np.array_split(x, 4, 1)
np.pad(x, 7, 'symmetric'), np.pad(v, (0, 2)), np.roll(x, (1, -2), (0, 1)), scipy.fft.fftshift(z)
np.zeros_like(z), np.ones_like(x, 'i2'), np.full_like(x, 2.5, shape=3), np.zeros(2, like=x)
sum(x), *x[:2], x * len(x) / x.size, x * np.arange(6), v + [1, 2, 3, 4, 5, 6], np.arange(3.0)
fftd.fft.rfft2(x, (5, 8)), fftd.fft.dctn(z), scipy.fft.hfft2(z), scipy.fft.ifft(x=z, workers=2)
scipy.fft.dct(v, 1, 4), scipy.fft.dstn(x, 1, (3, 4)), np.fft.irfft(z, 5)
fftconvolve(x, z[:2, :3]), scipy.signal.fftconvolve(v[:2], v, 'valid')
fftconvolve(v[:3], v, 'same'), fftconvolve(x[:1], x, 'same'), fftconvolve(x[:1, :1], z)
fftd.signal.fftconvolve(x, v[None], 'same', axes=1), fftd.signal.fftconvolve(np.ones(3), v)
x if isinstance(x, np.ndarray) and np.iscomplexobj(z) else -x, x.astype(np.result_type(x, z))
""".strip().splitlines()


@pytest.mark.parametrize("expressions", EXPRESSIONS)
def test_numpys_functions(expressions, random):
    function = eval(f"lambda x, z, v: ({expressions},)", NAMES)
    arguments = noise(random, (4, 6), "f8"), noise(random, (4, 6)), noise(random, [6], "f8")
    results = fftd.compile(function)(*arguments)
    for result, expected in zip(results, function(*arguments), strict=True):
        assert_close(result, np.asarray(expected))


@pytest.mark.parametrize(
    ("dtype", "expression", "expected"),
    [
        ("f4", "x * a", "f4"),
        ("f4", "x * (1j * a)", "c8"),
        ("f4", "x * np.sqrt(a)", "f8"),
        ("f4", "x * math.sqrt(a)", "f4"),
        ("f4", "x * np.float64(2)", "f8"),
        ("f4", "x * (1j * np.sqrt(a))", "c8"),
        ("f4", "x * (1j * x.sum(dtype='f8'))", "c8"),
        ("f4", "x * (x.sum(dtype='f8') * 1j)", "c16"),
        ("f4", "x.sum() * 2.0", "f4"),
        ("f4", "np.where(x > 0, x, 0.0)", "f4"),
        ("f4", "np.fft.fft(x)", "c8"),
        ("f2", "x.mean() * a + n", "f2"),
        ("f2", "np.fft.rfft(x)", "c8"),
        ("i1", "x * n", "i1"),
        ("i1", "x * a", "f8"),
        ("i1", "np.sqrt(x)", "f2"),
        ("i1", "np.floor(x)", "i1"),
        ("i1", "np.fft.fft(x)", "c16"),
        ("i2", "x * np.ones(3, 'f4')", "f4"),
        ("u1", "x.sum()", "u8"),
        ("u1", "x.sum() / n", "f8"),
        ("u1", "(x < 100 * n) & (x > -1)", "?"),
        ("u1", "x.clip(-1, 300)", "u1"),
        ("?", "x + n", "i8"),
        (">f4", "x + x", "f4"),
    ],
)
def test_types_are_those_of_numpy_2(dtype, expression, expected):
    function = eval(f"lambda x, a, n: {expression}", NAMES)
    x = np.array([1, 0, 4], dtype)
    assert_close(fftd.compile(function)(x, 2.5, 3), function(x.astype("f8"), 2.5, 3), expected)


def test_an_integer_that_does_not_fit_overflows():
    add, x = fftd.compile(lambda x, n: x + n), np.ones(2, "i1")
    assert add(x, 126).tolist() == [127, 127]
    with pytest.raises(OverflowError):
        add(x, 128)
    assert add(x.astype("i8"), 2**60 + 1).tolist() == [2**60 + 2] * 2


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_special_values(dtype):
    def function(x, y):
        pairs = x + y, x * y, x / y, x // y, x % y, np.maximum(x, y), np.minimum(x, y), x**y
        pairs += np.arctan2(x, y), np.hypot(x, y), x < y, x == y, x != y, np.fmin(x, y)
        singles = np.sqrt(x), np.log(x), np.exp(x), np.sin(x), np.tanh(x), np.sign(x), np.rint(x)
        singles += (
            np.isfinite(x),
            np.isinf(x),
            np.isnan(x),
            x.astype(bool),
            np.nan_to_num(x),
            1 / -x,
        )
        return (
            *pairs,
            *singles,
            y.max(),
            y.argmax(),
            y.argmin(),
            y[1:].sum(),
            (y * 0 + 1)[3:].argmax(),
        )

    y = np.array([np.inf, -np.inf, np.nan, 0.0, -0.0, 1, -1, 2.5, -0.5], dtype)
    with np.errstate(all="ignore"):
        expected = function(y[:, None], y)
    for i, result in enumerate(fftd.compile(function)(y[:, None], y)):
        np.testing.assert_allclose(result, expected[i], 1e-6, err_msg=f"result {i}")


def test_empty_arrays():
    def function(x):
        return (
            x * 2,
            x.sum(0),
            x.any(0),
            x.all(0),
            np.fft.fft(x),
            np.concatenate([x, np.ones((1, 3))]),
            np.take(x, [1, 7], 1),  # NumPy looks at no index when there is no row to take it from
        )

    x = np.empty((0, 3))
    for result, expected in zip(fftd.compile(function)(x), function(x), strict=True):
        assert_close(result, expected)


def test_an_empty_mask_writes_nothing_but_its_other_axes_must_match():
    def function(x, rows):
        y = x + 1
        y[x[:rows, :0] > 0] = 7
        return y

    assert fftd.compile(lambda x: function(x, 2))(np.ones((2, 3))).tolist() == [[2] * 3] * 2
    with pytest.raises(IndexError, match=r"a mask of shape \(1, 0\)"):
        fftd.compile(lambda x: function(x, 1))(np.ones((2, 3)))


def test_writes_to_the_functions_own_values(random):
    def function(x, y):
        x = x + 1
        same, kept, element = x, x.copy(), x[0, 0]
        x *= y
        x[1:] = x[:-1]
        x[:, ::2] += y[::2]
        x[x < 0] = 0
        x[:, y > 0] = np.arange(4.0)[:, None]
        np.multiply(x, 2, out=x)
        total = x.sum()
        earlier = total
        total += 1
        part = np.fft.ifft(x).real[1:]
        part -= 1
        return same, kept, element, earlier, total, part

    arguments = noise(random, (4, 6), "f8"), noise(random, [6], "f8")
    for result, expected in zip(
        fftd.compile(function)(*arguments), function(*arguments), strict=True
    ):
        assert_close(result, expected)


def test_a_numpy_array_counts_as_it_is_at_each_use():
    def function(x):
        weights = np.ones(3)
        first = x * weights
        weights[0] = 5
        return first + x * weights

    assert fftd.compile(function)(np.ones(3)).tolist() == [6, 2, 2]


def test_a_state_widens_as_it_would_in_python(random):
    def function(x, count):
        def step(state):
            x, time, _ = state
            return np.fft.ifft(x) * time, time + 0.5, abs(x).max()

        return fftd.repeat(count, step, (x, 1, math.inf))

    x, compiled = noise(random, [8], "f8"), fftd.compile(function)
    for count in (3, 0, 1):
        for result, expected in zip(compiled(x, count), function(x, count), strict=True):
            assert type(result) is type(expected) and np.allclose(result, expected)


@pytest.mark.parametrize("wrap", [fftd.compile, lambda function: function])
@pytest.mark.parametrize(
    ("count", "every", "rounds"), [(9, 1, 1), (9, 4, 4), (3, 4, 3), (-1, 1, 0)]
)
def test_until_is_looked_at_after_every_so_many_steps(wrap, count, every, rounds):
    def function(x):
        return fftd.repeat(count, lambda x: x + 1, x, lambda x: (x >= 0).all(), every)

    assert wrap(function)(np.zeros(2)).tolist() == [rounds, rounds]


@pytest.mark.parametrize(
    ("expression", "error"),
    [
        ("x + np.ones(4)", ValueError),
        ("x.reshape(5)", ValueError),
        ("x[3]", IndexError),
        ("x.sum(1)", ValueError),
        ("x[:0].max()", ValueError),
        ("x @ x[1:]", ValueError),
        ("np.fft.rfft(x * 1j)", TypeError),
        ("~x", TypeError),
    ],
)
def test_mistakes_raise_what_numpy_raises(expression, error):
    with pytest.raises(error) as raised:
        fftd.compile(eval(f"lambda x: {expression}", NAMES))(np.ones(3))
    assert raised.type is not fftd.TraceError


@pytest.mark.parametrize("expression", ["x[:, 3]", "x[:, [3]]", "x[None, :, [3]]", "x.take(3, 1)"])
def test_an_index_out_of_bounds_names_its_axis(expression):
    with pytest.raises(IndexError, match="index 3 is out of bounds for axis 1"):
        fftd.compile(eval(f"lambda x: {expression}", NAMES))(np.ones((4, 3)))
