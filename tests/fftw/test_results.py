"""The preload gives what FFTW gives. fftd's count of jobs shows who computed it."""

import pytest

from preload import caller
from problems import PLANNERS

import rig

precisions = pytest.mark.parametrize("single", [False, True], ids=["double", "single"])


@pytest.fixture(scope="module")
def program(daemon):
    with caller(daemon) as program:
        yield program
        program.finish()
        assert program.said() == ""


@pytest.fixture
def served(daemon):
    """Counts the jobs since the test began. No plan may outlive the test."""
    before = daemon.jobs()
    yield lambda: daemon.jobs() - before
    rig.eventually(lambda: daemon.plans() == 0)


@precisions
def test_every_planner_and_execute_function(program, served, single):
    executions = sum(program.ask("random_plan", *planner, single) for planner in PLANNERS * 5)
    assert served() == executions


def test_odd_layouts_and_flags(program, served):
    assert program.ask("odd_layouts") == served()


@precisions
def test_the_fortran_interface(program, served, single):
    assert program.ask("fortran", single) == served()


def test_what_fftd_cannot_do_stays_with_fftw(program, served):
    program.ask("not_for_fftd")
    assert served() == 0


def test_a_planner_may_return_null(program, served):
    program.ask("no_plans")
    assert served() == 0


@pytest.mark.parametrize("destroyed_unseen", [False, True])
def test_an_unknown_plan_at_a_known_address_stays_with_fftw(program, served, destroyed_unseen):
    program.ask("reuse_addresses", destroyed_unseen)
    assert served() == 0


def test_many_threads(program, served):
    assert program.ask("threads", 8, 20) == served()


def test_parent_and_children_go_on_after_fork(program, served):
    plan = program.ask("plan", "dft", [64, 64])
    program.ask("fork", plan, 5, 4)
    program.ask("destroy", plan)
    assert served() == 5 * 4 * 3


def test_plans_are_served_after_fftw_cleanup(program, served):
    for _ in range(2):
        plan = program.ask("plan", "dft_r2c", [30])
        program.ask("check", plan)
        program.ask("destroy", plan)
        program.ask("clean_up")
    assert served() == 2


def test_a_copied_plan_outlives_its_original(daemon, served):
    with caller(daemon, rig.BUILD / "tests/fftw-copy_plan.so") as program:
        plan = program.ask("plan", "dft", [30], {"single": True})
        program.ask("copy", plan)
        program.ask("destroy", plan)
        program.ask("check", plan)
        assert served() == 1
        program.ask("destroy", plan)
        rig.eventually(lambda: daemon.plans() == 0)
