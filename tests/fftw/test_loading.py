"""How the library gets into a program, and what its variables do."""

import re
import shutil
import subprocess

import pytest

from preload import LIBRARY, caller, impulse

import rig

IMPULSE = "complex64 > complex64 forward 512, scaling none"


@pytest.mark.skipif(not shutil.which("nm"), reason="needs nm, from binutils")
def test_it_exports_only_fftws_names_and_links_no_fftw():
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", LIBRARY], text=True)
    names = symbols.split()[2::3]
    assert "fftwf_execute" in names
    assert [name for name in names if not re.match(r"([ds]fftw|fftwf?)_", name)] == []
    assert "libfftw" not in subprocess.check_output(["ldd", LIBRARY], text=True)


def test_a_linked_program_is_served_in_silence(daemon):
    before = daemon.jobs()
    assert impulse(daemon, MIN_BYTES="0") == []
    assert daemon.jobs() == before + 1


def test_a_plug_in_with_an_fftw_of_its_own_is_served(daemon):
    before = daemon.jobs()
    with caller(daemon) as program:
        program.ask("plug_in", str(rig.BUILD / "tests/fftw-impulse.so"))
    assert daemon.jobs() == before + 2


def test_a_call_without_any_fftw_is_explained(daemon):
    with caller(daemon) as program:
        program.send("plan_without_fftw")
        program.finish(code=127)
        assert program.report() == [
            "the program calls fftw_plan_dft_1d, but has loaded no FFTW that defines it"
        ]


@pytest.mark.parametrize("size", ["0", "4096", "4096B", "4K", "4kb", "4KiB"])
def test_a_transform_at_the_threshold_goes_to_fftd(daemon, size):
    assert impulse(daemon, MIN_BYTES=size, REPORT="1") == [
        f"{IMPULSE}: by fftd",
        "in all, 1 by fftd and 0 by FFTW",
    ]


@pytest.mark.parametrize("size, meaning", [("4097", 4097), ("3G", 3 << 30), ("", 1 << 20)])
def test_a_transform_below_it_does_not(daemon, size, meaning):
    before = daemon.jobs()
    assert impulse(daemon, MIN_BYTES=size, REPORT="1") == [
        f"{IMPULSE}: by FFTW: its 4096 bytes are below the threshold of {meaning}",
        "in all, 0 by fftd and 1 by FFTW",
    ]
    assert daemon.jobs() == before


@pytest.mark.parametrize("size", ["big", "-1", "1.5K", "1x", "1iB", "K", "9" * 20, "9999999T"])
def test_a_bad_threshold_is_explained_and_sends_nothing(daemon, size):
    before = daemon.jobs()
    (message,) = impulse(daemon, MIN_BYTES=size)
    assert message.startswith(f'FFTD_FFTW_MIN_BYTES is "{size}", but must be a size')
    assert daemon.jobs() == before


def test_a_bad_report_setting_is_explained(daemon):
    (message,) = impulse(daemon, REPORT="loud")
    assert message.startswith('FFTD_FFTW_REPORT is "loud", but must be 0 or 1')


def test_by_default_a_large_plan_leaves_an_fftd_that_is_slower(own_daemon):
    """fftd is made slow by holding its worker for as long as it takes to see each job arrive."""
    own_daemon.start()
    worker = own_daemon.service.worker()["pid"]
    with caller(own_daemon, MIN_BYTES="", REPORT="1") as program:
        plan = program.ask("plan", "dft", [16], {"loops": [4096]})
        for _ in range(4):
            with own_daemon.stopped(worker):
                program.send("check", plan)
                rig.eventually(lambda: own_daemon.jobs("unfinished"))
                for _ in range(3):
                    assert own_daemon.jobs("unfinished")
            program.receive()
        program.ask("check", plan, 2)
        assert own_daemon.jobs() == 4
        assert [line.split(": ", 1)[1] for line in program.report()] == [
            "by fftd",
            "by FFTW: that has been faster",
        ]
        rig.eventually(lambda: program.ask("repeat", plan, 500) or own_daemon.jobs() > 4)


def test_an_fftd_that_inherits_the_preload_does_not_call_itself(own_daemon):
    own_daemon.start(env=own_daemon.environment(MIN_BYTES="0"))
    with open(f"/proc/{own_daemon.service.worker()['pid']}/maps") as maps:
        assert LIBRARY.name in maps.read()
    assert impulse(own_daemon, MIN_BYTES="0", REPORT="1")[0] == f"{IMPULSE}: by fftd"
    assert own_daemon.jobs() == 1
