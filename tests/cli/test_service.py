"""fftd as a service: notifications, activation, reloading and the log."""

import os
import signal
import socket
import struct
import subprocess
from contextlib import contextmanager

import pytest

from rig import BACKEND, BUILD, TIMEOUT_S, daemon, eventually, transform

ACTIVATE = "/usr/bin/systemd-socket-activate"


class Service:
    """Plays systemd's part."""

    def __init__(self, fftctl):
        self.fftctl, self.directory = fftctl, fftctl.socket.parent
        self.config, self.log = self.directory / "fftd.conf", self.directory / "log"
        self.notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.notices.bind(str(self.directory / "notify"))
        self.notices.settimeout(TIMEOUT_S)
        self.heard = []

    @contextmanager
    def run(self, config="", activated=False, journal=False, backend=BACKEND, **variables):
        self.config.write_text(config)
        command = [BUILD / "fftd", "--config", self.config, "--backend", backend]
        with self.log.open("ab") as log:
            variables |= {"NOTIFY_SOCKET": self.notices.getsockname()}
            variables |= {"STATE_DIRECTORY": str(self.directory)}
            if journal:
                stat = os.fstat(log.fileno())
                variables["JOURNAL_STREAM"] = f"{stat.st_dev}:{stat.st_ino}"
            if activated:
                passed = [f"--setenv={name}" for name in [*variables, *os.environ]]
                command = [ACTIVATE, "--listen", self.fftctl.socket, *passed, *command]
            else:
                command += ["--socket", self.fftctl.socket]
            self.process = subprocess.Popen(command, env=os.environ | variables, stderr=log)
        try:
            eventually(self.fftctl.socket.exists)
            yield
            self.process.terminate()
            assert self.process.wait(TIMEOUT_S) == 0, self.log.read_text()
        finally:
            self.process.kill()
            self.process.wait()

    def expect(self, start):
        while True:
            lines = self.notices.recv(4096).decode().splitlines()
            self.heard += lines
            if any(line.startswith(start) for line in lines):
                return lines[0]

    def reload(self, config):
        self.config.write_text(config)
        self.process.send_signal(signal.SIGHUP)
        self.expect("RELOADING=1")
        self.expect("READY=1")


@pytest.fixture
def service(alone):
    service = Service(alone)
    with service.notices:
        yield service


def test_it_says_ready_status_watchdog_and_stopping(service, ramp):
    with service.run(WATCHDOG_USEC="400000"):
        service.expect("READY=1")
        assert service.fftctl.workers()
        transform(service.fftctl, ramp)
        while "jobs done: 1" not in (status := service.expect("STATUS=")):
            pass
        assert status.startswith(f"STATUS=ready, serving {BACKEND}: ")
        for _ in range(2):
            service.expect("WATCHDOG=1")
    service.expect("STOPPING=1")


def test_it_is_not_ready_until_a_worker_has_passed_its_self_test(service):
    gate, worker = service.directory / "gate", service.directory / "worker"
    worker.write_text(f"#!/bin/sh\n[ -e {gate} ] && exec {BUILD}/fftd-worker-cpu\n")
    worker.chmod(0o700)
    with service.run(f"[gpu]\nworker = {worker}\n", backend="cuda"):
        service.expect("STATUS=degraded, serving none: the cuda worker cannot start")
        assert "READY=1" not in service.heard
        gate.touch()
        service.expect("READY=1")


@pytest.mark.skipif(not os.path.exists(ACTIVATE), reason="there is no systemd-socket-activate")
def test_the_first_connection_starts_it_and_the_socket_outlasts_it(service, ramp):
    with service.run("[daemon]\nsocket = /nowhere/fftd.sock\n", activated=True):
        assert "fftd: " not in service.log.read_text()
        transform(service.fftctl, ramp)
        service.expect("READY=1")
        assert f"listens on {service.fftctl.socket}" in service.log.read_text()
    assert service.fftctl.socket.is_socket()


def test_a_passed_socket_of_the_wrong_kind_is_refused(service):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as wrong:
        script = f'LISTEN_PID=$$ LISTEN_FDS=1 exec "$0" --backend cpu 3<&{wrong.fileno()}'
        done = subprocess.run(
            ["bash", "-c", script, BUILD / "fftd"],
            pass_fds=[wrong.fileno()],
            capture_output=True,
            timeout=TIMEOUT_S,
            check=False,
        )
    assert done.returncode == 1
    assert b"one listening Unix socket" in done.stderr


def test_a_reload_applies_limits_and_a_bad_file_changes_nothing(service, ramp):
    fftctl = service.fftctl
    with service.run():
        service.expect("READY=1")
        workers = fftctl.workers()
        service.reload("[limits]\nmapped_bytes = 1\n")
        assert "[limits] mapped_bytes is 1" in fftctl.refusal("fft", "in.npy", "out.npy")

        service.reload("[limits]\nmapped_bytes = 1G\nplanes = 3\n")
        assert f"old configuration: {service.config}, line 3:" in service.log.read_text()
        assert "[limits] mapped_bytes is 1" in fftctl.refusal("fft", "in.npy", "out.npy")

        service.reload("[gpu]\ndevices = 1\n")
        assert "[gpu] devices changes only when fftd is restarted" in service.log.read_text()
        transform(fftctl, ramp)
        assert fftctl.workers() == workers


def test_a_reload_replaces_the_workers_if_it_concerns_them(service, ramp):
    def devices():
        return [worker["device"] for worker in service.fftctl.json("status")["workers"]]

    with service.run("[cpu]\nthreads = 2\n", backend="cpu"):
        service.expect("READY=1")
        service.reload("[cpu]\nthreads = 3\n")
        transform(service.fftctl, ramp)
        eventually(lambda: devices() == ["FFTW, 3 threads"])
        assert service.fftctl.json("status")["recoveries"] == 0


# ---- What clients can put in the log ----


def frame(payload):
    return struct.pack("<II", len(payload), 0) + payload


@contextmanager
def client_named(fftctl, name):
    hello = b"\x08\x01\x10\x01\x22" + bytes([len(name)]) + name
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(TIMEOUT_S)
        connection.connect(str(fftctl.socket))
        connection.sendall(frame(b"\x08\x01\x12" + bytes([len(hello)]) + hello))
        assert connection.recv(4096)
        yield connection


def misbehave(fftctl, name):
    with client_named(fftctl, name) as connection:
        connection.sendall(frame(b"\xff"))
        while connection.recv(4096):
            pass


NASTY = "é\n<0>fftd: error: x\x1b[2J\x9b\u2028".encode() + b"\xff"
TAMED = r"é\x0a<0>fftd: error: x\x1b[2J\xc2\x9b\xe2\x80\xa8\xff"


def test_the_journal_gets_priorities_and_no_forged_line(service):
    with service.run(journal=True, backend="cpu"):
        service.expect("READY=1")
        misbehave(service.fftctl, NASTY)
        service.reload("nonsense")
    lines = service.log.read_text().splitlines()
    assert {line[:3] for line in lines} == {"<3>", "<6>"}
    assert sum(f"({TAMED})" in line for line in lines) == 1


def test_a_flood_of_one_message_is_counted_and_hides_no_other(service):
    with service.run(backend="cpu"):
        service.expect("READY=1")
        for _ in range(200):
            misbehave(service.fftctl, b"pest")
        service.reload("nonsense")
    lines = service.log.read_text().splitlines()
    shown = [line for line in lines if line.startswith("fftd: info: dropping")]
    counts = [int(line.split()[4]) for line in lines if "left out" in line]
    assert counts
    assert len(shown) + sum(counts) == 200
    assert any("keeping the old configuration" in line for line in lines)


def test_clients_are_listed_with_their_names_as_text(alone):
    with daemon(alone, backend="cpu"):
        eventually(lambda: alone.text("clients") == "No clients.\n")
        with client_named(alone, NASTY):
            [client] = alone.json("clients")["clients"]
            assert client["uid"] == os.geteuid()
            assert "\n<0>fftd: error" in client["program"]
            table = alone.run("clients", env=os.environ | {"LC_ALL": "C.UTF-8"}).stdout.decode()
            assert len(table.splitlines()) == 2
            assert table.endswith(f"  {TAMED}\n")
