"""The users and groups that fftd.conf names, when the machine is slow to know them or does not."""

import os
import subprocess
from contextlib import contextmanager

import pytest

from rig import BUILD, TIMEOUT_S, eventually, transform


@contextmanager
def daemon_with_directory(fftctl, directory, config):
    """Its users and groups are the files NAME.id in that directory. Gives the path of its log."""
    (directory / "fftd.conf").write_text(config)
    command = [BUILD / "fftd", "--socket", fftctl.socket, "--config=fftd.conf", "--backend=cpu"]
    environment = os.environ | {
        "STATE_DIRECTORY": str(directory),
        "LD_PRELOAD": f"{BUILD}/tests/directory.so",
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    log = directory / "log"
    with (
        log.open("ab") as stderr,
        subprocess.Popen(command, env=environment, stderr=stderr) as process,
    ):
        try:
            yield log
            process.terminate()
            assert process.wait(TIMEOUT_S) == 0
        finally:
            process.kill()
            print(log.read_text())


@pytest.mark.parametrize(("kind", "number"), [("user", os.geteuid()), ("group", os.getegid())])
def test_an_unknown_name_is_loud_and_holds_once_it_is_known(alone, directory, ramp, kind, number):
    config = f"[{kind} late]\nmapped_bytes = 1\n[{kind} gone]\nmapped_bytes = 2\n"
    with daemon_with_directory(alone, directory, config) as log:
        assert "does not know" in alone.text("health", "--wait", TIMEOUT_S // 2, code=1)
        transform(alone, ramp)
        assert f'line 1: "late" is not the name or number of a {kind}' in alone.refusal("reload")

        (directory / "fftd.conf").write_text("[half an edit")
        (directory / "late.id").write_text(str(number))
        eventually(lambda: "now knows 1 of" in log.read_text())
        assert "mapped_bytes is 1" in alone.refusal("fft", "in.npy", "out.npy")
        alone.run("health", code=1)

        (directory / "fftd.conf").write_text(f"[{kind} late]\njobs = 5\n")
        alone.run("reload")
        alone.run("health")
    for name in ("late", "gone"):
        assert log.read_text().count(f'error: this machine knows no {kind} "{name}"') == 1


def test_fftd_starts_without_its_admin_group(alone, directory):
    with daemon_with_directory(alone, directory, "[daemon]\nadmin_group = late\n"):
        assert "does not know" in alone.text("health", "--wait", TIMEOUT_S // 2, code=1)
        (directory / "late.id").write_text("7")
        eventually(lambda: alone.json("status")["state"] == "ready")


def test_a_slow_lookup_holds_up_only_the_reloads(alone, directory, ramp):
    def start_reload(config):
        (directory / "fftd.conf").write_text(config)
        return subprocess.Popen(alone.command("reload", "--json"), stdout=subprocess.PIPE)

    os.mkfifo("slow.id")
    with daemon_with_directory(alone, directory, "") as log:
        alone.run("health", "--wait", TIMEOUT_S // 2)
        first = start_reload("[gpu]\ndevices = 1\n[user slow]\njobs = 5\n")
        with open("slow.id", "w") as answer:  # which waits for fftd to ask
            transform(alone, ramp)
            os.remove("fftd.conf")
            second = start_reload("[limits]\njobs = 6\n")
            eventually(lambda: log.read_text().count("reloads the configuration") == 2)
            assert first.poll() is None and second.poll() is None
            answer.write("7")
        assert b"[gpu] devices" in first.communicate(timeout=TIMEOUT_S)[0]
        assert b'"needs_restart": []' in second.communicate(timeout=TIMEOUT_S)[0]
        assert alone.text("config").endswith("jobs = 6\nweight = 1\ngpus = all\n")
