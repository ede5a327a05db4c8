"""`fftctl fft` gives NumPy's answer for every file and option that NumPy takes."""

import io
import os
import warnings
from pathlib import Path

import numpy as np
import pytest

from rig import BACKEND
from samples import noise


def expected(array, axes=None, size=None, inverse=False, real=False, norm=None):
    """NumPy's result in double precision, and the type that NumPy 2 would give it."""
    function = getattr(np.fft, "i" * inverse + "r" * real + "fftn")
    axes = axes or range(-len(size or [0]), 0)
    if size:  # NumPy 1 does not know -1
        size = [array.shape[a] if n == -1 else n for a, n in zip(axes, size, strict=True)]
    wide = array.astype(complex if array.dtype.kind == "c" else float)
    result = function(wide, s=size, axes=list(axes), norm=norm)
    if array.dtype.char in "efF":
        return result, np.dtype("complex64" if result.dtype.kind == "c" else "float32")
    return result, result.dtype


def arguments(options):
    for name, value in options.items():
        yield f"--{name}"
        if value is not True:
            yield ",".join(map(str, value)) if isinstance(value, list) else value


def assert_matches(result, array, **options):
    reference, dtype = expected(array, **options)
    assert (result.shape, result.dtype) == (reference.shape, dtype)
    assert result.flags.c_contiguous
    tolerance = 2e-6 if dtype.char in "fF" else 5e-15
    assert np.linalg.norm(result - reference) <= tolerance * np.linalg.norm(reference)


def check(fftctl, array, version=None, **options):
    with open("in.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    done = fftctl.run("fft", "in.npy", "out.npy", *arguments(options))
    assert_matches(np.load("out.npy"), array, **options)
    assert not done.stdout
    return done.stderr.decode()


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("code", "?bBhHiIqQefdgFDG")
def test_every_numeric_type(fftctl, code, byte_order):
    warning = check(fftctl, noise((3, 20), byte_order + code))
    assert "double precision" in warning if code in "gG" else not warning


def test_every_finite_float16_is_read_exactly(fftctl):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)].reshape(-1, 1)
    np.save("in.npy", halves)
    fftctl.run("fft", "in.npy", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), halves)


def test_float16_infinity_and_nan_stay_what_they_are(fftctl):
    specials = np.array([[np.inf], [-np.inf], [np.nan]], np.float16)
    np.save("in.npy", specials)
    fftctl.run("fft", "in.npy", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy").real, specials)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_format_version(fftctl, version):
    check(fftctl, noise((5, 6), "f4"), version)


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<f8', 'fortran_order': False, 'shape': (3L, 4L), }",
        "{u'descr': u'<f8', u'fortran_order': False, u'shape': (3, 4)}",
        '{"shape":(3,4,),"fortran_order":False,"descr":"f8"}',
        "{ 'descr' : '=f8' ,\n\t'fortran_order' : False , 'shape' : ( 3 , 4 ) }",
    ],
)
def test_headers_from_other_writers(fftctl, header):
    array = noise((3, 4), "<f8")
    prefix = b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little")
    Path("in.npy").write_bytes(prefix + header.encode() + array.tobytes())
    fftctl.run("fft", "in.npy", "out.npy")
    assert_matches(np.load("out.npy"), array)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"axes": [0], "norm": "ortho"},
        {"axes": [-1, 0], "norm": "forward"},
        {"axes": [0, 1, 2], "norm": "backward"},
        {"size": [16]},
        {"size": [9, 3]},
        {"axes": [2, -2], "size": [4, -1], "norm": "ortho"},
    ],
    ids=lambda options: " ".join(arguments(options)),
)
def test_options_have_numpys_meanings(fftctl, options, real, inverse, order):
    dtype = "f4" if real and not inverse else "c8"
    switches = {name: True for name, on in {"real": real, "inverse": inverse}.items() if on}
    check(fftctl, noise((5, 6, 7), dtype).copy(order), **options, **switches)


@pytest.mark.parametrize("dtype", ["i2", "f2", "f4", "f8"])
def test_inverse_real_transform_of_real_input(fftctl, dtype):
    check(fftctl, noise((3, 9), dtype), real=True, inverse=True)


@pytest.mark.parametrize("shape", [(1,), (17,), (0, 2, 16), (2, 3, 1), (1,) * 30 + (2, 3)])
def test_extreme_shapes(fftctl, shape):
    check(fftctl, noise(shape, "f8"))


def test_empty_axis_is_padded_with_zeros(fftctl):
    np.save("in.npy", np.empty((3, 0)))
    fftctl.run("fft", "in.npy", "out.npy", "--size=4")
    np.testing.assert_array_equal(np.load("out.npy"), np.zeros((3, 4), complex))


@pytest.mark.parametrize("dtype", ["c8", ">i2"])
@pytest.mark.parametrize("names", [("-", "-"), ("/dev/stdin", "/dev/stdout")])
def test_pipes(fftctl, names, dtype):
    array, file = noise((100, 1000), dtype), io.BytesIO()
    np.save(file, array)
    done = fftctl.run("fft", *names, input=file.getvalue())
    assert_matches(np.load(io.BytesIO(done.stdout)), array)


def photograph():
    if "FFTD_TEST_PHOTO" in os.environ:
        return np.load(os.environ["FFTD_TEST_PHOTO"])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            from scipy.misc import face

            return face()
        except ImportError:
            pass
        try:
            from matplotlib import cbook, image

            return image.imread(cbook.get_sample_data("grace_hopper.jpg"))
        except (ImportError, OSError):
            pytest.skip("no package here ships a photograph: name a .npy file in FFTD_TEST_PHOTO")


def test_photograph_goes_there_and_back_on_the_chosen_backend(fftctl):
    photo = photograph()
    before = fftctl.json("status")["jobs"][f"on_{BACKEND}"]
    check(fftctl, photo.astype("f4"), axes=[0, 1])
    check(fftctl, photo, axes=[0, 1], real=True)
    options = {"axes": [0, 1], "size": list(photo.shape[:2]), "real": True, "inverse": True}
    fftctl.run("fft", "out.npy", "back.npy", *arguments(options))
    np.testing.assert_allclose(np.load("back.npy"), photo, atol=1e-3)
    assert fftctl.json("status")["jobs"][f"on_{BACKEND}"] >= before + 3
