"""fftctl top, in a real terminal."""

import os
import re
import shlex
import shutil
import subprocess
import time

import pytest

from busy import endless_loop
from rig import TIMEOUT_S, WITH_GPU, daemon


class Terminal:
    """A tmux server of the test's own."""

    def __init__(self, fftctl):
        self.fftctl = fftctl

    def tmux(self, *arguments):
        socket = self.fftctl.socket.with_name("tmux")
        command = ["tmux", "-u", "-f", "/dev/null", "-S", socket, *map(str, arguments)]
        environment = {**os.environ, "LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"}
        for name in "COLUMNS", "LINES":  # ncurses would believe them, and not the terminal
            environment.pop(name, None)
        return subprocess.check_output(command, env=environment, timeout=TIMEOUT_S).decode()

    def start_top(self):
        top = shlex.join(self.fftctl.command("top", "--interval", 0.1))
        script = f"echo before; trap : INT; {top}; echo exit $?; stty -a; exec cat"
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, script)

    def expect(self, *patterns):
        """Waits for a screen that has them all, and gives its lines."""
        deadline = time.monotonic() + TIMEOUT_S / 2
        while True:
            screen = self.tmux("capture-pane", "-p")
            if all(re.search(pattern, screen, re.M) for pattern in patterns):
                return screen.splitlines()
            assert time.monotonic() < deadline, screen
            time.sleep(0.05)


@pytest.fixture
def terminal(alone):
    if not shutil.which("tmux"):
        pytest.skip("there is no tmux: `make deps` installs it")
    terminal = Terminal(alone)
    yield terminal
    terminal.tmux("kill-server")


def test_it_follows_a_loop_from_its_start_to_its_end(alone, terminal):
    load = r" +[1-9]\d*%"
    with daemon(alone, WITH_GPU, "cuda"):
        terminal.start_top()
        terminal.expect("^ready, serving cuda", r"^GPU 0 +\[ {10}] +0% ")
        with endless_loop(alone) as process:
            terminal.expect(
                rf"^GPU 0 +\[\|+ *]{load} .* [KM]iB .* 1$",
                rf"^USER .*\n\w+{load} ",
                rf"^CLIENT .*\n\d+{load} .* {process.pid} \w+ +python$",
                rf"^JOB .*\n1 +\[ +] +0% .* GPU 0 +{process.pid} \w+ +program of",
            )
        terminal.expect(r"^JOB .*\n$", r"^CLIENT .*\n$", r"^USER .*\n\w+ +0% ")
        alone.run("suspend")
        terminal.expect("^degraded, serving none", "^GPU 0 +the cuda worker is suspended")
    terminal.expect("^Waiting for fftd")
    with daemon(alone):
        terminal.expect("^ready")


@pytest.mark.parametrize(("key", "code"), [("q", "0"), ("C-c", r"\d+")])
def test_it_leaves_the_terminal_as_it_was(alone, terminal, key, code):
    with daemon(alone):
        terminal.start_top()
        terminal.expect("^DEVICE")
        terminal.tmux("send-keys", key)
        terminal.expect(rf"^before\n.*exit {code}$", r"(?<!-)icanon", r"(?<!-)\becho ")


def test_names_stay_text_and_lists_share_a_small_screen(alone, terminal):
    with daemon(alone), endless_loop(alone, "\x1b[2J" + "語" * 19), endless_loop(alone, "other"):
        terminal.start_top()
        lines = terminal.expect(r"\\x1b\[2J語語+$", " other$", r"^2 +\[")
        assert sum("語" in line for line in lines) == 1
        terminal.tmux("resize-window", "-x", 40, "-y", 14)
        terminal.expect(
            r"^USER .*\n\w+ ", r"^CLIENT .*\n\.\.\. and 2 more", r"^JOB .*\n\.\.\. and 2 more"
        )
        terminal.tmux("resize-window", "-x", 3, "-y", 2)
        terminal.expect(r"\Afft\nrea\n\Z")
        terminal.tmux("resize-window", "-x", 150, "-y", 30)
        terminal.expect("語{19}$", "1 loop, on ")


def test_it_needs_a_terminal_and_a_daemon(fftctl, alone):
    assert "needs a terminal" in fftctl.refusal("top")
    assert "no fftd is listening" in alone.refusal("top")
    assert "from 0.1 to 3600" in alone.refusal("top", "--interval", 0, code=2)
