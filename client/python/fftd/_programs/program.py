"""The plan of a program, and running a job of it."""

import functools
import struct
import sys
import time
from collections.abc import Callable, Sequence
from ctypes import addressof, c_char_p, c_int64, c_uint64, create_string_buffer
from typing import Any, TypeAlias

from .. import _client, _library
from .._library import ARGUMENTS, check
from .._memory import Array, address_of
from .._plan import Layout, run_job
from .builder import built
from .recording import Call

MAX_PLANS = 64

Progress: TypeAlias = Callable[[int, int], object]  # takes the rounds done, and those asked for


class ProgressBar:
    WIDTH = 30

    def __init__(self, name: str) -> None:
        self.name, self.start, self.columns = name, time.monotonic(), 0

    def __call__(self, done: int, total: int) -> None:
        bar = "#" * (self.WIDTH * done // max(total, 1))
        elapsed_s = time.monotonic() - self.start
        line = f"{self.name} [{bar:{self.WIDTH}}] {done}/{total} rounds, {elapsed_s:.1f} s"
        self.columns = max(self.columns, len(line))
        print(f"\r{line:{self.columns}}", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self.columns:
            print(f"\r{'':{self.columns}}\r", end="", file=sys.stderr, flush=True)


class Program(_library.Owner):
    """A cache may drop it at any time, since it lasts as long as a thread is using it."""

    def __init__(
        self, calls: Sequence[Call], inputs: Sequence[Layout], outputs: Sequence[Layout]
    ) -> None:
        self.spans = [side.span() if all(side.shape) else (0, 0) for side in (*inputs, *outputs)]
        self.lengths = len(inputs), len(outputs), sum(call[0] == "loop_begin" for call in calls)
        # The lists of struct fftd_arguments: an address and a size for each array, and the counts.
        self.lists = struct.Struct(f"{2 * len(self.spans)}Q{self.lengths[2]}q")
        _client.interruptibly(lambda: self._create(calls, inputs, outputs))

    def _create(self, *recorded: Any) -> None:
        with built(*recorded) as program:
            client, handle = _client.handle(), c_uint64()
            check(_library.plan_program(client, program, handle))
        self.client, self.handle = client, handle
        self.release = functools.partial(_library.plan_destroy, client, handle)

    def run(
        self,
        arrays: list[Array],
        counts: list[int],
        progress: Progress | None,
        meanwhile: Callable[[], None] | None,
    ) -> None:
        """`arrays` are the inputs and then the outputs."""
        words: list[int] = []
        for array, (origin, size) in zip(arrays, self.spans, strict=True):
            words += address_of(array) + origin, size
        lists = create_string_buffer(self.lists.pack(*words, *counts))
        inputs = addressof(lists)
        addresses = inputs, inputs + 16 * self.lengths[0], inputs + 16 * len(arrays)
        arguments = ARGUMENTS.pack(ARGUMENTS.size, *self.lengths, *addresses)
        watch = functools.partial(self._report, progress) if progress else None
        run_job(
            self.client, _library.submit_program, (self.handle, arguments), arrays, watch, meanwhile
        )

    def _report(self, progress: Progress, job: c_uint64) -> None:
        done, total = c_int64(), c_int64()
        check(_library.progress(self.client, job, done, total))
        progress(done.value, total.value)

    def explain(self) -> str:
        def ask() -> str:
            text = c_char_p()
            check(_library.plan_explain(self.client, self.handle, text))
            try:
                return (text.value or b"").decode(errors="replace")
            finally:
                _library.LIBC.free(text)

        return _client.interruptibly(ask)


# A function that is traced again, as when a constant has changed, mostly gives the same calls.
planned = functools.lru_cache(MAX_PLANS)(Program)
