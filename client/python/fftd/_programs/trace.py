"""What came of tracing a function, and running that for the calls that it fits."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._memory import Array, check_writable, is_shared, new_result
from .._plan import Layout
from .._transform import check_out
from . import trees
from .builder import BuildError
from .captures import Captures
from .program import Program, Progress, planned
from .recording import Recording, checked_type
from .refusal import refusal
from .traced import Traced

MAX_LAYOUTS = 16  # for which one trace remembers its plan


class Trace:
    def __init__(
        self, recording: Recording, captures: Captures, form: trees.Form, results: list[Traced]
    ) -> None:
        self.recording, self.captures, self.form = recording, captures, form
        self.calls = tuple(recording.calls)
        self.outputs = [(x.shape, x.dtype) for x in results]
        self.are_weak = [x.is_weak for x in results]
        self.programs: dict[Any, Program] = {}  # by the strides of the arguments and results

    def prepare(
        self, arrays: list[Array], values: list[Any], outs: Sequence[Array] | None
    ) -> tuple[Program, list[Array], list[Array]]:
        """The plan, the inputs and the outputs of a job."""
        recording = self.recording
        inputs = arrays + recording.constants
        if recording.parameters:
            parts = [getattr(values[place], part) for place, part in recording.parameters]
            inputs.append(np.array(parts, float))
        if outs is None:
            shared = any(x.base is not None and is_shared(x) for x in arrays)
            outputs = [
                new_result(shape, dtype, shared and shape != ()) for shape, dtype in self.outputs
            ]
        else:
            outputs = list(outs)
            self._check_outs(outputs)

        key = tuple([x.strides for x in arrays + outputs])
        program = self.programs.get(key)
        if program is None:
            if not all(map(_is_readable, inputs + outputs)):
                inputs = [
                    x if _is_readable(x) else x.astype(checked_type(x.dtype), "C") for x in inputs
                ]
                outputs = [x if _is_readable(x) else np.empty(x.shape, x.dtype) for x in outputs]
                return self._plan(inputs, outputs), inputs, outputs
            if len(self.programs) >= MAX_LAYOUTS:
                self.programs.clear()
            program = self.programs[key] = self._plan(inputs, outputs)
        return program, inputs, outputs

    def _plan(self, inputs: list[Array], outputs: list[Array]) -> Program:
        try:
            return planned(
                self.calls, tuple(map(Layout.of, inputs)), tuple(map(Layout.of, outputs))
            )
        except BuildError as error:
            index, problem, advice = error.args
            raise refusal(problem, advice, self.recording.lines[index]) from None

    def _check_outs(self, outs: list[Array]) -> None:
        if len(outs) != len(self.outputs):
            raise ValueError(f"out has {len(outs)} arrays, but the result has {len(self.outputs)}")
        for out, (shape, dtype) in zip(outs, self.outputs, strict=True):
            check_writable(out)
            check_out(Layout.of(out), shape, dtype)

    def run(
        self,
        arrays: list[Array],
        values: list[Any],
        out: Any,
        progress: Progress | None,
        meanwhile: Callable[[], None] | None = None,
    ) -> Any:
        outs = None if out is None else trees.leaves_of(out)
        program, inputs, outputs = self.prepare(arrays, values, outs)
        counts = [values[place] for place in self.recording.counts]
        program.run(inputs + outputs, counts, progress, meanwhile)
        if outs is not None:
            for wanted, written in zip(outs, outputs, strict=True):
                if wanted is not written:
                    wanted[...] = written
            return trees.rebuild(self.form, iter(outs))
        pairs = zip(outputs, self.are_weak, strict=True)
        return trees.rebuild(
            self.form,
            iter([x if x.ndim else x.item() if is_weak else x[()] for x, is_weak in pairs]),
        )


def _is_readable(array: Array) -> bool:
    return array.dtype.isnative and Layout.of(array).has_whole_strides()
