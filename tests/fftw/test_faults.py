"""Whatever happens to fftd, results are right. Every "check" fails on a wrong one."""

import pytest

from preload import caller

import rig

# Were each to wait for fftd, they would outlast the time that an answer is given.
MANY_CALLS = 300


def reasons(program):
    return [line.split(": ", 1)[1] for line in program.report()]


def until_served(program, plan, daemon):
    before = daemon.jobs()
    rig.eventually(lambda: program.ask("check", plan) or daemon.jobs() > before)


def test_fftd_appears_dies_and_comes_back(own_daemon):
    with caller(own_daemon, REPORT="1") as program:
        plan = program.ask("plan", "dft", [16, 16])
        for _ in range(2):
            program.ask("check", plan, MANY_CALLS)
            own_daemon.start()
            until_served(program, plan, own_daemon)
            own_daemon.kill()
        program.ask("destroy", plan)
        absent, served, dead, served_again = reasons(program)
        assert served == served_again == "by fftd"
        for reason in (absent, dead):
            assert reason.startswith(f"by FFTW: no fftd is listening on {own_daemon.fftctl.socket}")
        program.finish()


@pytest.mark.parametrize("in_place", [False, True], ids=["apart", "in_place"])
def test_fftd_is_killed_during_a_job(own_daemon, in_place):
    own_daemon.start()
    with caller(own_daemon, REPORT="1") as program:
        plan = program.ask("plan", "dft_c2r", [64, 50], {"in_place": in_place})
        program.ask("check", plan)
        with own_daemon.killed_during_next_job():
            program.send("check", plan)
        program.receive()
        program.finish()
        assert program.report()[-1] == "in all, 1 by fftd and 1 by FFTW"


def test_a_stopped_fftd_holds_up_few_calls(own_daemon):
    own_daemon.start()
    with caller(own_daemon, REPORT="1") as program:
        plan = program.ask("plan", "dft", [16, 16], {"in_place": True})
        program.ask("check", plan)
        with own_daemon.stopped():
            program.ask("check", plan, MANY_CALLS)
            with caller(own_daemon) as newcomer:
                newcomer.ask("check", newcomer.ask("plan", "dft", [16]), MANY_CALLS)
        assert "has not answered for 0.5 s" in reasons(program)[1]
        program.ask("check", plan)
        program.finish()


def test_a_refusal_holds_back_only_its_own_plan(own_daemon):
    own_daemon.start("[limits]\nmapped_bytes = 1M\n")
    with caller(own_daemon, REPORT="1") as program:
        large = program.ask("plan", "dft", [256, 256], {"in_place": True})
        small = program.ask("plan", "dft", [16])
        for plan in (large, small, large, small):
            program.ask("check", plan)
        program.finish()
        refusal, *_, totals = program.report()
        assert "by FFTW" in refusal and "mapped_bytes" in refusal
        assert totals == "in all, 2 by fftd and 2 by FFTW"
