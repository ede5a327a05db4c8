"""fftd.compile(): finds the trace that fits a call, or makes it."""

import functools
import inspect
import sys
import types
import weakref
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from . import tracing, trees
from .program import ProgressBar, planned
from .recording import this_thread
from .trace import Trace
from .traced import PLAIN_ARRAYS, store, traced
from .tracing import Arguments

Result = TypeVar("Result")

MAX_SIGNATURES = 32  # of one function: the shapes and types of its arrays, and its other arguments
MAX_VARIANTS = 8  # of one signature: the numbers that it is specialised for
NUMBERS = {int, float, complex, *(np.dtype(code).type for code in "bhilqBHILefdFD")}
BY_VALUE = (type(None), bool, np.bool_, str, bytes, range, np.dtype, types.MethodType)

_functions: set["weakref.ref[Compiled[Any]]"] = set()


def _sort(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Arguments, Any]:
    """Also gives the signature."""
    leaves: list[Any] = []
    form = trees.flatten((args, kwargs), leaves)
    roles, arrays, numbers = "", [], []
    signature: list[Any] = [form]
    for leaf in leaves:
        kind = type(leaf)
        if kind in PLAIN_ARRAYS:
            roles += "a"
            arrays.append(leaf)
            signature.append((leaf.shape, leaf.dtype))
        elif kind in NUMBERS:
            roles += "n"
            numbers.append(leaf)
            signature.append((kind,))
        elif isinstance(leaf, np.ndarray):
            raise TypeError(f"programs take plain arrays, not a {kind.__name__}: use np.asarray")
        else:
            roles += "o"
            signature.append((kind, leaf if isinstance(leaf, BY_VALUE) else id(leaf)))
    return Arguments(form, leaves, roles, arrays, numbers), tuple(signature)


class Compiled(Generic[Result]):
    """What fftd.compile() gives. A call takes two more keywords, unless the function has its own:

    out       an array for the result, or a tuple of them, of exactly its shapes and types
    progress  True for a bar on standard error, or a function of the rounds done and asked for
    """

    __module__ = "fftd"
    __wrapped__: Callable[..., Result]
    __name__: str
    __qualname__: str

    def __init__(self, function: Callable[..., Result]) -> None:
        self.__name__ = self.__qualname__ = type(function).__name__
        functools.update_wrapper(self, function, updated=())
        self._keywords = {"out", "progress"}
        if not isinstance(function, np.ufunc | types.BuiltinFunctionType):
            self._keywords -= inspect.signature(function).parameters.keys()
        self._traces: dict[Any, tuple[Trace, ...]] = {}
        _functions.add(weakref.ref(self, _functions.discard))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Result:
        out = kwargs.pop("out", None) if "out" in self._keywords else None
        progress = kwargs.pop("progress", None) if "progress" in self._keywords else None
        result: Result
        if this_thread.recording:  # it becomes a part of the function that calls it
            result = self.__wrapped__(*args, **kwargs)
            if out is not None:
                for part, place in zip(trees.leaves_of(result), trees.leaves_of(out), strict=True):
                    store(traced(part), place)
            return result if out is None else out
        trace, arrays, values = self._find(args, kwargs)
        bar = ProgressBar(self.__name__) if progress is True else None
        try:
            result = trace.run(arrays, values, out, bar or progress or None)
        finally:
            if bar:
                bar.close()
        return result

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """Says what fftd would fuse for these arguments, and how much memory the job would need."""
        trace, arrays, values = self._find(args, kwargs)
        text = trace.prepare(arrays, values, None)[0].explain().rstrip("\n")
        if trace.captures.opaque:
            text += f"\nIt is traced again at every call, since it uses {trace.captures.opaque}."
        return text

    def _overlap(self, *calls: tuple[Any, ...]) -> list[Result]:
        """Each call's arrays are staged while fftd works on the calls before it."""
        if len(calls) < 2 or this_thread.recording:
            return [self(*args) for args in calls]
        trace, arrays, values = self._find(calls[0], {})
        later: list[Result] = []
        first = trace.run(
            arrays, values, None, None, lambda: later.extend(self._overlap(*calls[1:]))
        )
        return [first, *later]

    def _find(self, args: Any, kwargs: Any) -> tuple[Trace, list[Any], list[Any]]:
        """A trace, with the arrays of the call and the values on its tape."""
        arguments, signature = _sort(args, kwargs)
        variants = self._traces.get(signature, ())
        for trace in variants:
            if (values := trace.recording.tape.replay(arguments.numbers)) is None:
                continue
            if not trace.captures.opaque and not trace.captures.have_changed():
                return trace, arguments.arrays, values
            variants = ()  # all were made with what has changed
            break

        trace = tracing.trace(self.__wrapped__, arguments)
        self._traces.pop(signature, None)
        for oldest in list(self._traces)[: -(MAX_SIGNATURES - 1)]:
            self._traces.pop(oldest, None)
        self._traces[signature] = (trace, *variants)[:MAX_VARIANTS]
        return trace, arguments.arrays, trace.recording.tape.values

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<compiled function {self.__qualname__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """The function is pickled as any other: by its name, or by cloudpickle as its code."""
        function = self.__wrapped__
        named: Any = sys.modules.get(self.__module__)
        for name in self.__qualname__.split("."):
            named = getattr(named, name, None)
        if named is self:  # as a decorator, this has taken the function's name
            function.__qualname__ = f"{self.__qualname__}.__wrapped__"
        return _unpickled, (function,)


# A pool unpickles the function for each task, and it should be traced only once.
@functools.lru_cache(MAX_SIGNATURES)
def _unpickled(function: Callable[..., Any]) -> Compiled[Any]:
    return Compiled(function)


def compile(function: Callable[..., Result]) -> Compiled[Result]:
    """A decorator that makes each call of a NumPy function one job of fftd.

    The function takes and returns arrays, or tuples of them. What cannot be traced faithfully
    raises TraceError.
    """
    return Compiled(function)


def clear_caches() -> None:
    for reference in _functions.copy():
        if function := reference():
            function._traces.clear()
    planned.cache_clear()
