"""fftctl run: the command behaves as it would alone, and nothing outlasts it."""

import json
import os
import re
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE

import numpy as np
import pytest

from rig import BACKEND, BUILD, TIMEOUT_S, Fftctl, eventually

FFTCTL = BUILD / "fftctl"
PYTHON = Path(sys.executable).name

# Names its socket, and then each signal that it gets, until its input ends.
LISTENER = """
import os, signal, sys
for name in sys.argv[1:]:
    signal.signal(signal.Signals[name], lambda n, _: os.write(1, b"%d\\n" % n))
print(os.environ["FFTD_SOCKET"], flush=True)
sys.stdin.read()
"""


def environment_of(pid):
    entries = Path(f"/proc/{pid}/environ").read_bytes().decode(errors="replace").split("\0")
    return dict(entry.partition("=")[::2] for entry in entries)


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return dict(line.partition(":\t")[::2] for line in lines)


def processes(home):
    """Those that this test has started, by name: only they have its TMPDIR."""
    found = {}
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if environment_of(path.name).get("TMPDIR") == str(home):
                found[(path / "comm").read_text().strip()] = int(path.name)
    return found


@pytest.fixture(autouse=True)
def home(monkeypatch):
    """The test's TMPDIR and HOME, in which no file may be left, nor any process that has them."""
    with tempfile.TemporaryDirectory(prefix="fftd-cli-", dir="/tmp") as directory:
        monkeypatch.setenv("CUDA_CACHE_PATH", str(Path.home() / ".nv/ComputeCache"))
        for name in ("TMPDIR", "HOME", "XDG_STATE_HOME"):
            monkeypatch.setenv(name, directory)
        yield Path(directory)
        assert not processes(directory)
        assert not os.listdir(directory)


def run(*arguments, fftctl=FFTCTL, **options):
    command = [fftctl, "run", "--backend", BACKEND, *arguments]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=TIMEOUT_S, check=False, **options
    )


@contextmanager
def listening(*signals, flags=(), launcher=(), **options):
    """Gives fftctl's process, running LISTENER, and an Fftctl for its daemon."""
    command = [*launcher, FFTCTL, "run", "--backend", BACKEND, *flags, "--", sys.executable]
    command += ["-c", LISTENER, *(number.name for number in signals)]
    options = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "text": True, **options}
    with subprocess.Popen(command, **options) as process:
        try:
            fftctl = Fftctl(Path(process.stdout.readline().strip()))
            fftctl.run("health", "--wait", TIMEOUT_S // 2)
            yield process, fftctl
        finally:
            process.kill()


def finish(process):
    """Ends the listener's input. Gives the exit code, the remaining output and the errors."""
    output, errors = process.communicate(timeout=TIMEOUT_S)
    return process.returncode, output, errors


@contextmanager
def on_terminal(*signals):
    """The listener, with fftctl as the leader of a terminal's session. Also gives the keyboard."""
    master, slave = os.openpty()
    with (
        open(master, "wb", buffering=0) as keyboard,
        open(slave, "rb") as terminal,
        listening(*signals, launcher=["setsid", "--ctty"], stdin=terminal) as (process, fftctl),
    ):
        yield process, fftctl, keyboard


def test_the_command_is_served_and_the_daemon_says_nothing(ramp):
    script = 'for i in 1 2 3 4; do "$0" fft in.npy out.npy; done; "$0" status --json'
    done = run("--", "sh", "-c", script, FFTCTL, env={**os.environ, "FFTD_SOCKET": "elsewhere"})
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["jobs"][f"on_{BACKEND}"] == 4
    np.testing.assert_allclose(np.load("out.npy"), np.fft.fft(ramp), atol=1e-12)


def test_the_streams_and_arguments_are_the_commands():
    script = 'cat; printf "<%s>" "$@" >&2; exit 7'
    done = run("sh", "-c", script, "sh", "--help", "--", "", "--config=x", input="abc")
    assert (done.returncode, done.stdout, done.stderr) == (7, "abc", "<--help><--><><--config=x>")


def test_closed_streams_stay_closed():
    script = '"$0" run sh -c "$1" "$0" <&- >&- 2>&-'
    inner = 'for n in 0 1 2; do test -e /proc/$$/fd/$n && exit 9; done; "$0" flush >log 2>&1'
    subprocess.run(["sh", "-c", script, FFTCTL, inner], timeout=TIMEOUT_S, check=True)


def test_the_command_inherits_what_it_would_alone():
    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    for probe in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        alone = subprocess.check_output(probe, preexec_fn=prepare, text=True)
        assert run(*probe, preexec_fn=prepare).stdout == alone


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["sh", "-c", "kill -KILL $$"], 137, ""),
        (["sh", "-c", "kill -INT $$"], 130, ""),
        (["no-such-program"], 127, "cannot run 'no-such-program': No such file"),
        (["./bad.conf"], 126, "cannot run './bad.conf': Permission denied"),
        (["--config", "bad.conf", "touch", "ran"], 125, "bad.conf, line 2"),
        (["--config", "absent.conf", "touch", "ran"], 125, "cannot read absent.conf"),
        (["--backend", "abacus", "touch", "ran"], 125, "must be auto, cuda or cpu"),
        (["--socket", "mine", "touch", "ran"], 2, "no --socket"),
        (["--"], 2, "run needs COMMAND"),
    ],
)
def test_the_exit_code_says_what_happened(arguments, code, words):
    Path("bad.conf").write_text("[cache]\nmax_plans = many\n")
    done = run(*arguments)
    assert done.returncode == code
    assert words in done.stderr if words else not done.stderr
    assert not Path("ran").exists()


def test_fftd_is_sought_beside_fftctl_and_then_on_path(directory):
    for name in ("fftctl", "libfftd.so.0"):
        shutil.copy(BUILD / name, directory)
    lost = run("/bin/true", fftctl="./fftctl", env={**os.environ, "PATH": str(directory)})
    assert lost.returncode == 125
    assert "fftd is neither beside fftctl nor on PATH" in lost.stderr
    found = run("./fftctl", "flush", fftctl="./fftctl", env={**os.environ, "PATH": str(BUILD)})
    assert (found.returncode, found.stderr) == (0, "")


@pytest.mark.parametrize("name", ["short", "long" * 30, "absent"])
def test_the_socket_is_private_whatever_tmpdir_is(home, name):
    tmpdir = home / name
    if name != "absent":
        tmpdir.mkdir()
    with listening(env={**os.environ, "TMPDIR": str(tmpdir)}) as (process, fftctl):
        private = fftctl.socket.parent
        assert private.parent == (tmpdir if name == "short" else Path("/tmp"))
        assert stat.S_IMODE(private.stat().st_mode) == 0o700
        assert finish(process) == (0, "", "")
    assert not private.exists()
    if name != "absent":
        tmpdir.rmdir()


def test_a_configuration_applies_but_cannot_move_the_socket(directory):
    Path("my.conf").write_text(
        f"[daemon]\nsocket = {directory}/shared\nstate_directory = /proc/none\n[cpu]\nthreads = 5\n"
    )
    with listening(flags=["--config", "my.conf", "--backend", "cpu"]) as (process, fftctl):
        assert fftctl.json("status")["workers"][0]["device"] == "FFTW, 5 threads"
        assert not Path("shared").exists()
        assert finish(process) == (0, "", "")


def test_the_daemon_can_be_asked_to_speak():
    assert "listens on" in run("--log-level", "info", "true").stderr


def test_what_is_meant_for_the_command_does_not_reach_the_daemon(home, directory):
    # Any library will do under that name, and ASan need not be first for these.
    libc = re.search(r"/\S+/libc[.-]\S*", Path("/proc/self/maps").read_text())[0]
    Path("libfftd-fftw.so.0").symlink_to(Path(libc).with_name("libm.so.6"))
    meant = {
        "LD_PRELOAD": f"libm.so.6 {directory}/libfftd-fftw.so.0:libdl.so.2",
        "NOTIFY_SOCKET": str(directory / "notify"),
    }
    environment = {**os.environ, **meant, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    with listening(env=environment) as (process, fftctl):
        daemon = environment_of(fftctl.json("status")["pid"])
        assert daemon["LD_PRELOAD"] == "libm.so.6:libdl.so.2"
        assert "NOTIFY_SOCKET" not in daemon
        command = environment_of(processes(home)[PYTHON])
        assert meant.items() <= command.items()
        assert finish(process) == (0, "", "")


def test_signals_are_forwarded():
    numbers = [signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1]
    with listening(*numbers) as (process, _):
        for number in numbers:
            process.send_signal(number)
            assert int(process.stdout.readline()) == number
        assert finish(process) == (0, "", "")


def test_a_command_that_is_terminated_gives_143():
    with listening() as (process, _):
        process.terminate()
        assert process.wait(TIMEOUT_S) == 143


def test_ctrl_c_reaches_the_command_once_and_spares_the_daemon():
    with on_terminal(signal.SIGINT, signal.SIGTERM) as (process, fftctl, keyboard):
        daemon = fftctl.json("status")["pid"]
        # Held back, a second SIGINT could not merge with the first. It would precede SIGTERM.
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        keyboard.write(b"\x03")
        assert int(process.stdout.readline()) == signal.SIGINT
        process.send_signal(signal.SIGCONT)
        process.terminate()
        assert int(process.stdout.readline()) == signal.SIGTERM
        assert fftctl.json("status")["pid"] == daemon
        keyboard.write(b"\x04")
        assert finish(process) == (0, "", "")


def test_a_ctrl_c_that_ends_the_command_ends_fftctl_too():
    with on_terminal() as (process, _, keyboard):
        keyboard.write(b"\x03")
        assert process.wait(TIMEOUT_S) == -signal.SIGINT


def test_a_hang_up_reaches_the_command(home):
    with on_terminal(signal.SIGHUP) as (process, _, keyboard):
        # Stopped, the listener cannot leave at the end of its input before the signal comes.
        command = processes(home)[PYTHON]
        os.kill(command, signal.SIGSTOP)
        eventually(lambda: status_of(command)["State"].startswith("T"))
        keyboard.close()
        eventually(lambda: int(status_of(command)["ShdPnd"], 16) & 1 << signal.SIGHUP - 1)
        os.kill(command, signal.SIGKILL)
        assert process.wait(TIMEOUT_S) == 137


def test_a_warning_to_every_process_of_the_job_spares_the_daemon(home):
    with listening(signal.SIGUSR1) as (process, fftctl):
        before = fftctl.json("status")["pid"], fftctl.workers()
        for pid in processes(home).values():
            os.kill(pid, signal.SIGUSR1)
        assert int(process.stdout.readline()) == signal.SIGUSR1
        fftctl.run("flush")
        assert (fftctl.json("status")["pid"], fftctl.workers()) == before
        assert finish(process)[::2] == (0, "")


@pytest.mark.parametrize(
    ("number", "words"),
    [(signal.SIGKILL, "was killed by signal 9 (Killed)"), (signal.SIGTERM, "exited with status 0")],
)
def test_a_daemon_that_ends_is_started_again(ramp, number, words):
    with listening() as (process, fftctl):
        os.kill(fftctl.json("status")["pid"], number)
        assert process.stderr.readline() == f"fftctl: fftd {words}; starting it again\n"
        fftctl.run("health", "--wait", TIMEOUT_S // 2)
        fftctl.run("fft", "in.npy", "out.npy")
        np.testing.assert_allclose(np.load("out.npy"), np.fft.fft(ramp), atol=1e-12)
        assert finish(process) == (0, "", "")


def test_a_stopped_daemon_is_ended_too():
    with listening() as (process, fftctl):
        os.kill(fftctl.json("status")["pid"], signal.SIGSTOP)
        assert finish(process) == (0, "", "")


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_nothing_outlasts_a_killed_fftctl(home, kill):
    with listening(start_new_session=True) as (process, _):
        assert {"fftctl", "fftd-keeper", "fftd"} <= processes(home).keys()
        kill(process.pid, signal.SIGKILL)
        eventually(lambda: not processes(home))


def test_nothing_outlasts_a_killed_keeper(home):
    with listening() as (process, _):
        os.kill(processes(home)["fftd-keeper"], signal.SIGKILL)
        code, _, errors = finish(process)
        assert code == 0
        assert "keeper was killed by signal 9" in errors
        eventually(lambda: not processes(home))
