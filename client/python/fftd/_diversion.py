"""Sends the calls of another library's function elsewhere.

Programs bind functions to names of their own, keep them in closures and use them as keys. So a
function keeps its identity, and is given code that forwards its arguments.
"""

import functools
import inspect
import types
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeAlias

Function: TypeAlias = Callable[..., Any]
Handler: TypeAlias = Callable[[tuple[Any, ...], dict[str, Any]], Any]


def _forward(*args: Any, _fftd_handler: Handler, **kwargs: Any) -> Any:
    return _fftd_handler(args, kwargs)


class Family:
    """Functions that are diverted together. Their originals call one another directly, as NumPy's
    fft2 calls its fft, so that a call is diverted only once."""

    def __init__(self) -> None:
        self._scopes: dict[int, dict[str, Any]] = {}  # by the id of the globals that each copies
        self._undoing = ExitStack()

    def divert(self, owner: object, name: str, handler_for: Callable[[Function], Handler]) -> None:
        """`handler_for` is given the function as it was."""
        public = getattr(owner, name)
        function = getattr(public, "_implementation", public)  # NumPy's, beneath its dispatch
        if isinstance(function, types.FunctionType) and not function.__closure__:
            original = self._copy(function, public)
            _replace_code(function, original, handler_for(original))
            self._undoing.callback(_restore_code, function, original)
        else:
            forward = types.FunctionType(_forward.__code__, globals())  # a method must still bind
            forward.__kwdefaults__ = {"_fftd_handler": handler_for(public)}
            setattr(owner, name, functools.update_wrapper(forward, public))
            self._undoing.callback(setattr, owner, name, public)

    def undo(self) -> None:
        self._undoing.close()

    def _copy(self, function: types.FunctionType, public: object) -> types.FunctionType:
        home = function.__globals__
        if id(home) not in self._scopes:
            self._scopes[id(home)] = _scope_like(home)
        scope = self._scopes[id(home)]
        copy = _within(scope, function)
        if scope.get(function.__name__) is public:
            scope[function.__name__] = copy
        return copy


def _within(scope: dict[str, Any], function: types.FunctionType) -> types.FunctionType:
    copy = types.FunctionType(
        function.__code__, scope, None, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    vars(copy).update(vars(function))
    return copy


def _scope_like(home: dict[str, Any]) -> dict[str, Any]:
    """The module's helpers move in too, or one that is handed an original would not know it."""
    scope = home.copy()
    for name, value in list(scope.items()):
        if name[0] == "_" and isinstance(value, types.FunctionType) and value.__globals__ is home:
            scope[name] = _within(scope, value)
    return scope


def _replace_code(function: Any, original: types.FunctionType, handler: Handler) -> None:
    """In this order, a thread that calls the function meanwhile never finds it half done."""
    function.__signature__ = inspect.signature(function)
    function.__kwdefaults__ = (original.__kwdefaults__ or {}) | {"_fftd_handler": handler}
    function.__code__, function.__wrapped__ = _forward.__code__, original


def _restore_code(function: Any, original: types.FunctionType) -> None:
    function.__code__ = original.__code__
    function.__kwdefaults__, function.__dict__ = original.__kwdefaults__, vars(original).copy()


def handler_of(function: object) -> Handler | None:
    """Where a diverted function's calls go first."""
    return (getattr(function, "__kwdefaults__", None) or {}).get("_fftd_handler")
