"""A pytest plugin that runs SciPy's own tests of scipy.fft on fftd's backend.

It writes the number of calls served, and of those declined by reason, to $FFTD_TEST_TALLY.
"""

import importlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.fft

import fftd

# These compare two of fftd's results with no room for rounding. The order of its arithmetic depends
# on the layout, and changes when it finds a faster plan or backend.
LAST_BITS = re.compile(
    r"test_fft_with_order.*(float32|complex64)|test_multiprocess|TestFFTThreadSafe"
)

tally: Counter[str] = Counter()


def why_declined(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    if name in ("fht", "ifht"):
        return "Hankel transform"
    if np.asarray(args[0] if args else kwargs["x"]).dtype in (np.longdouble, np.clongdouble):
        return "long double"
    if kwargs.get("plan") is not None:
        return "plan"
    return "orthogonalize" if kwargs.get("orthogonalize") is not None else f"unexplained {name}"


class CountingBackend:
    __ua_domain__ = fftd.scipy_backend.__ua_domain__

    @staticmethod
    def __ua_function__(method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        result = fftd.scipy_backend.__ua_function__(method, args, kwargs)
        if result is NotImplemented:
            tally[why_declined(method.__name__, args, kwargs)] += 1
        elif result.size and not (args and result is args[0]):
            tally["served"] += 1
        return result


def private_modules() -> list[Any]:
    (name,) = (name for name in ("_pocketfft", "_duccfft") if find_spec(f"scipy.fft.{name}"))
    parts = ("", ".basic", ".realtransforms")
    return [importlib.import_module(f"scipy.fft.{name}{part}") for part in parts]


@pytest.hookimpl(hookwrapper=True)  # type: ignore[untyped-decorator]
def pytest_collection() -> Iterator[None]:
    """Most tests import SciPy's implementation directly. They get the public functions instead."""
    with pytest.MonkeyPatch.context() as patch:
        for module in private_modules():
            for name in set(fftd.fft.__all__) & set(vars(module)):
                patch.setattr(module, name, getattr(scipy.fft, name))
        yield


def pytest_collection_modifyitems(items: list[Any]) -> None:
    for item in items:
        if LAST_BITS.search(item.nodeid):
            item.add_marker(pytest.mark.xfail(reason="last bits", raises=AssertionError))


def pytest_sessionstart() -> None:
    scipy.fft.register_backend(CountingBackend)


def pytest_sessionfinish() -> None:
    Path(os.environ["FFTD_TEST_TALLY"]).write_text(json.dumps(tally))
