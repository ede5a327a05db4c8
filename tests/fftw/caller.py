"""The program under the preload. Each line of its input names a method of Caller and its
arguments in JSON, and is answered by a line with the result or the error."""

import ctypes
import json
import os
import sys
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

import problems
from plans import Arrays, Plan, call, ints, library
from problems import Problem, draw, packed


class Caller:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.plans: list[Plan] = []

    def _once(self, problem: Problem) -> None:
        plan = Plan(problem, self.random)
        assert plan.handle, problem
        plan.check()
        plan.destroy()

    def plan(self, kind: str, n: list[int], options: dict[str, Any] | None = None) -> int:
        self.plans.append(Plan(packed(kind, tuple(n), **(options or {})), self.random))
        return len(self.plans) - 1

    def check(self, index: int, times: int = 1) -> None:
        for _ in range(times):
            self.plans[index].check()

    def repeat(self, index: int, times: int) -> None:
        """Without checks, and so much faster."""
        for _ in range(times):
            self.plans[index].call("execute", self.plans[index].handle)

    def destroy(self, index: int) -> None:
        self.plans[index].destroy()

    def copy(self, index: int) -> None:
        plan = self.plans[index]
        assert plan.call("copy_plan", plan.handle) == plan.handle.value

    def clean_up(self) -> None:
        call("cleanup", False, plain=True)  # it has no wrapper

    def random_plan(self, interface: str, kind: str, single: bool) -> int:
        """Like its neighbours, returns the number of executions."""
        plan = Plan(draw(self.random, interface, kind, single), self.random)
        assert plan.handle, plan.problem
        plan.check()
        plan.check(new_arrays=True)
        plan.destroy()
        return 2

    def odd_layouts(self) -> int:
        rows = packed("dft", (16,), (6,))
        self._once(replace(rows, input=replace(rows.input, strides=(0, 1))))  # broadcast
        self._once(replace(rows, input=replace(rows.input, strides=(4, 1))))  # overlapping frames
        self._once(replace(rows, output=replace(rows.output, strides=(1, 6)), in_place=True))
        self._once(replace(rows, flags=problems.MEASURE | problems.UNALIGNED))
        self._once(replace(rows, flags=problems.WISDOM_ONLY | problems.UNALIGNED))
        self._once(packed("dft_r2c", (2, 3, 2, 3, 2, 5), (2, 1, 2)))
        for kind in ("dft", "dft_r2c", "dft_c2r", "split_dft"):  # read upside down
            image = packed(kind, (6, 8))
            upwards = (-image.input.strides[0], 1)
            self._once(replace(image, input=replace(image.input, strides=upwards)))
        return 10

    def not_for_fftd(self) -> None:
        for other in (problems.R2HC, problems.HC2R, problems.DHT):
            self._once(replace(packed("r2r"), r2r=(problems.REDFT00, other)))
        self._once(packed("dft", (), (5, 4)))
        self._once(packed("dft", (8,), (0,)))
        self._once(packed("dft", (8,), (0,), "many"))
        self._once(packed("dft", (4,), (1,) * 32))
        rows = packed("dft", (3,), (3,))  # no element is written twice, but the rows interlock
        self._once(replace(rows, output=replace(rows.output, strides=(2, 3))))

    def no_plans(self) -> None:
        for problem in (
            replace(packed("dft", (77,)), flags=problems.WISDOM_ONLY),
            packed("dft", (0,), interface="1d"),
            replace(packed("r2r", (1,)), r2r=(problems.REDFT00,)),
        ):
            plan = Plan(problem, self.random)
            assert not plan.handle, problem
            plan.destroy()
        assert not call("plan_dft", False, -1, None, None, None, problems.FORWARD, 0)

    def reuse_addresses(self, destroy_unseen: bool) -> None:
        """Runs plans that the preload never saw, some of them where known plans have been."""
        known = [Plan(packed(), self.random) for _ in range(100)]
        for plan in known:
            plan.destroy(plain=destroy_unseen)
        other = replace(packed(), sign=problems.BACKWARD)
        unseen = [Plan(other, self.random, plain=True) for _ in known]
        assert {plan.handle.value for plan in known} & {plan.handle.value for plan in unseen}
        for plan in unseen:
            plan.check(new_arrays=True)
            plan.destroy(plain=True)

    def fortran(self, single: bool) -> int:
        for kind in problems.KINDS + problems.SPLIT_KINDS:
            plan = Plan(draw(self.random, "guru", kind, single), self.random)
            plan.check(new_arrays=True, fortran=True)
            plan.call("destroy_plan_", ctypes.byref(plan.handle))

        plan = Plan(packed("dft_r2c", (6, 10), single=single), self.random)
        plan.destroy()
        sizes, flags = (ints((10,)), ints((6,))), ints((problems.ESTIMATE,))
        arguments = ctypes.byref(plan.handle), *sizes, *plan.arrays.pointers(), flags
        plan.call("plan_dft_r2c_2d_", *arguments, plain=True)
        plan.check(fortran=True)
        plan.call("destroy_plan__", ctypes.byref(plan.handle))
        return 8

    def threads(self, count: int, times: int) -> int:
        """All execute one plan, while each also makes and destroys plans of its own."""
        ctypes.CDLL("libfftw3_threads.so.3").fftw_make_planner_thread_safe()
        shared = Plan(packed("dft_c2r"), self.random)

        def work(seed: int) -> None:
            for _ in range(times):
                shared.check(new_arrays=True)
                Caller(seed)._once(packed("dft", (8 + seed,), in_place=True))

        with ThreadPoolExecutor(count) as pool:
            list(pool.map(work, range(count)))
        shared.destroy()
        return 2 * count * times

    def fork(self, index: int, children: int, times: int) -> None:
        """Forks while another thread is executing the plan, which each child then does too."""
        plan = self.plans[index]
        arrays = Arrays(plan.problem, self.random)
        name, pointers = f"execute_{plan.problem.kind}", arrays.pointers()
        warnings.filterwarnings("ignore", ".*multi-threaded.*fork", DeprecationWarning)
        with ThreadPoolExecutor(1) as pool:
            for _ in range(children):
                busy = [pool.submit(plan.call, name, plan.handle, *pointers) for _ in range(times)]
                busy[0].result()
                if not (child := os.fork()):
                    try:
                        self.check(index, times)
                        plan.destroy()
                        os._exit(0)
                    finally:
                        os._exit(1)
                assert os.waitpid(child, 0)[1] == 0
                self.check(index, times)

    def plug_in(self, path: str) -> None:
        """Unloads it too, which would take its FFTW along."""
        for _ in range(2):
            plugin = ctypes.CDLL(path, os.RTLD_LOCAL)
            assert plugin.main() == 0
            assert ctypes.CDLL(None).dlclose(ctypes.c_void_p(plugin._handle)) == 0
        assert library.cache_info().currsize == 0

    def plan_without_fftw(self) -> None:
        ctypes.CDLL(None).fftw_plan_dft_1d(8, None, None, problems.FORWARD, problems.ESTIMATE)


def main() -> None:
    caller = Caller(int(sys.argv[1]))
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            answer = {"result": getattr(caller, name)(*arguments)}
        except Exception:
            answer = {"error": traceback.format_exc()}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
