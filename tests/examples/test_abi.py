"""The ABI stays as abi.c pins it, and a caller without a C compiler can use all of it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from rig import BUILD, ROOT

PINS = Path(__file__).with_name("abi.c")
HEADERS = {path.name: path.read_text() for path in (ROOT / "client/include").glob("*.h")}
DECLARATIONS = re.sub(r"/\*.*?\*/", "", "".join(HEADERS.values()), flags=re.S)

pytestmark = pytest.mark.skipif(sys.maxsize < 2**32, reason="the offsets are for 64-bit pointers")


def complaints(directory, old="", new=""):
    """What the compiler says about the pins, after one edit to a copy of the headers."""
    assert any(old in text for text in HEADERS.values())
    for name, text in HEADERS.items():
        (directory / name).write_text(text.replace(old, new))
    command = ["cc", "-std=c11", "-fsyntax-only", f"-I{directory}", PINS]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False).stderr


def test_headers_keep_every_pinned_value_layout_and_signature(tmp_path):
    assert complaints(tmp_path) == ""


def test_library_keeps_every_pinned_symbol_in_its_version():
    pins = re.findall(r'^FUNCTION\("(.*?)",[^,]*,\s*(\w+)', PINS.read_text(), re.M)
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "libfftd.so.0"])
    assert pins
    assert set(pins) <= {(v, name) for name, v in re.findall(r"(\w+)@+(\S+)", symbols.decode())}


@pytest.mark.parametrize(
    ("old", "new", "culprit"),
    [
        ("FFTD_E_RANGE = 2", "FFTD_E_RANGE = 99", "FFTD_E_RANGE"),
        ("double re, im;", "double im, re;", "fftd_peak.re"),
        ("int64_t lead;", "double lead;", "fftd_axis.lead"),
        ("int64_t count[4];", "int64_t count[4], more;", "struct fftd_shape"),
        ("int32_t fd,", "int64_t fd,", "fftd_import"),
    ],
)
def test_a_break_is_caught(tmp_path, old, new, culprit):
    assert f"{culprit} has changed" in complaints(tmp_path, old, new)


@pytest.mark.parametrize(
    ("old", "addition"),
    [("FFTD_OK = 0,", "FFTD_E_NEW = 99,"), ("uint32_t copy_threads;", "uint64_t more;")],
)
def test_an_addition_is_allowed(tmp_path, old, addition):
    assert complaints(tmp_path, old, old + addition) == ""


def test_headers_need_no_macro_and_no_type_of_varying_width():
    assert not re.findall(r"#\s*define (?!FFTD\w*_H\n).*", DECLARATIONS)
    assert not re.findall(r"\b(?:inline|union)\b|\.\.\.|: *\d+;", DECLARATIONS)
    assert not re.findall(r"\b(?:short|int|long|unsigned|bool|s?size_t|off_t)\b", DECLARATIONS)
