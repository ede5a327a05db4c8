"""A live signal gives a spectrum for each interval as it comes, and loses none."""

import os
import pty
import re
import select
import signal
import subprocess
import termios
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import welch

import rig
from rig import TIMEOUT_S, eventually
from samples import assert_close, noise
from spectra import normalised, reference

RATE, BINS, HOP = 2_400_000, 256, 128
INTERVAL = 1875 * HOP  # 0.1 s
LINE = "spectrum - --format cu8 --rate 2.4M --every 0.1"


def tone(index, length=INTERVAL):
    """In cu8, and in another bin for each interval."""
    samples = 100 * np.exp(2j * np.pi * (peak_bin(index) - 128) / BINS * np.arange(length))
    return (samples.view(float) + 127.5).round().astype("u1").tobytes()


def peak_bin(index):
    return 10 + 7 * index % 110


@contextmanager
def running(fftctl, line, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(fftctl.command(*line.split()), **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def send(process, data):
    process.stdin.write(data)
    process.stdin.flush()


def begin(process):
    """The last frame of each interval reaches into the next, so the tones start a little late."""
    send(process, tone(0, BINS - HOP))


def expect(process, index):
    if not index:
        assert process.stdout.readline() == b"time_s,frequency_hz,density\n"
    table = np.loadtxt([process.stdout.readline() for _ in range(BINS)], delimiter=",")
    np.testing.assert_allclose(table[:, 0], index / 10)
    assert table[:, 2].argmax() == peak_bin(index)
    assert np.sort(table[:, 2])[-4] < 1e-3 * table[:, 2].max()


@pytest.mark.parametrize("name", ["capture", "link", "-"])
@pytest.mark.parametrize("kind", ["s16", "sound"])
def test_a_growing_table_never_empties_its_recording(fftctl, request, name, kind):
    if kind == "sound":
        request.getfixturevalue("decoder")
    capture = Path("capture")
    wavfile.write(capture, 10_000, np.arange(1 << 20).astype("i2"))
    data = capture.read_bytes()
    Path("link").symlink_to(capture)
    options = "--format", kind, "--rate", "10k", "--every", 0.1
    with capture.open("rb") as stdin:
        said = fftctl.refusal("spectrum", name, capture, *options, stdin=stdin)
    assert "it is the recording" in said
    assert capture.read_bytes() == data


@pytest.mark.parametrize("name", ["out.csv", "out.npy"])
def test_each_interval_is_scipys_average(fftctl, name):
    """0.33 s are rounded to 26 hops, and the last interval is shorter."""
    samples = noise(12_000, "f8")
    np.save("in.npy", samples)
    fftctl.run("spectrum", "in.npy", name, "--rate", "10k", "--every", 0.33, "--start", 0.1)
    if name == "out.npy":
        times, frequencies, powers = np.load(name)
    else:
        times, frequencies, powers = (
            np.loadtxt(name, delimiter=",", skiprows=1).reshape(-1, 129, 3).T
        )
    starts = np.arange(1000, 12_000, 26 * HOP)
    np.testing.assert_allclose(times, np.tile(starts / 1e4, (129, 1)))
    for i, start in enumerate(starts):
        expected = welch(samples[start : start + 27 * HOP], 1e4)
        np.testing.assert_allclose([frequencies[:, i], powers[:, i]], expected, rtol=1e-11)


def test_spectrum_needs_no_later_sample_and_follows_a_tone(fftctl):
    with running(fftctl, LINE) as process:
        begin(process)
        for index in range(5):
            send(process, tone(index))
            expect(process, index)
        assert process.communicate(timeout=TIMEOUT_S) == (b"", b"")
        assert process.returncode == 0


@pytest.mark.usefixtures("decoder")
def test_live_sound_reaches_its_file_as_it_comes(fftctl):
    wavfile.write("in.wav", 48000, noise(60_000, "i2"))
    with running(fftctl, "spectrum - out.csv --every 0.2") as process:
        send(process, Path("in.wav").read_bytes()[: 44 + 2 * (5 * 9600 + BINS)])
        eventually(
            lambda: (
                Path("out.csv").exists() and Path("out.csv").read_text().count("\n") == 1 + 5 * 129
            )
        )
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT_S) == 0


def test_bad_sample_spoils_only_its_interval(fftctl):
    samples = noise(3000, "f4")
    samples[1500] = np.nan
    np.save("in.npy", samples)
    done = fftctl.run("spectrum", "in.npy", "--every", 1024)
    powers = np.loadtxt(done.stdout.splitlines()[1:], delimiter=",")[:, 2].reshape(3, -1)
    assert np.isnan(powers).sum(axis=1).tolist() == [0, 129, 0]
    assert b"1 of 3 intervals, first the one from sample 1024" in done.stderr


# ---- Faults ----


def test_killed_worker_and_daemon_lose_no_interval(alone):
    """While nothing computes, 14 MB must be taken from the pipe, which holds 1 MB."""
    command = [
        rig.BUILD / "fftd",
        "--socket",
        alone.socket,
        "--config",
        "/dev/null",
        "--backend",
        rig.BACKEND,
    ]
    with subprocess.Popen(command, env=os.environ | {"STATE_DIRECTORY": os.getcwd()}) as first:
        try:
            alone.run("health", "--wait", TIMEOUT_S // 2)
            with running(alone, LINE) as process:
                begin(process)
                send(process, tone(0))
                expect(process, 0)

                worker = alone.workers()[0]
                os.kill(worker, signal.SIGSTOP)
                send(process, b"".join(map(tone, range(1, 31))))
                os.kill(worker, signal.SIGKILL)
                for index in range(1, 31):
                    expect(process, index)

                first.kill()
                send(process, b"".join(map(tone, range(31, 61))))
                with rig.daemon(alone):
                    for index in range(31, 61):
                        expect(process, index)
                    assert process.communicate(timeout=TIMEOUT_S) == (b"", b"")
        finally:
            first.kill()


# ---- Signals ----


def wait_for_draft():
    eventually(lambda: any(name.startswith(".fftctl") for name in os.listdir()))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_writes_the_result_so_far(fftctl, number):
    """It comes twice, as from timeout(1), and in the middle of a sample."""
    parts = noise(100_001, "u1")
    with running(fftctl, "spectrum - out.csv --format cu8") as process:
        wait_for_draft()
        send(process, parts.tobytes())
        process.send_signal(number)
        process.send_signal(number)
        assert process.wait(TIMEOUT_S) == 0
        assert (
            process.stderr.read() == b"fftctl: interrupted: the result is that of 50000 samples\n"
        )
    _, powers = reference(welch, normalised(parts[:-1]).view(complex))
    assert_close(np.loadtxt("out.csv", delimiter=",", skiprows=1)[:, 1], powers, single=True)


def test_signal_gives_the_interval_so_far(fftctl):
    with running(fftctl, LINE) as process:
        begin(process)
        send(process, tone(0))
        expect(process, 0)
        send(process, tone(1, INTERVAL // 2))
        process.terminate()
        expect(process, 1)
        assert process.wait(TIMEOUT_S) == 0


def test_interrupted_file_gives_its_result_but_no_success(fftctl):
    with open("in.cu8", "wb") as file:
        file.truncate(1 << 40)
    jobs = fftctl.json("status")["jobs"]["completed"]
    with running(fftctl, "spectrogram in.cu8 out.png") as process:
        eventually(lambda: fftctl.json("status")["jobs"]["completed"] > jobs)
        process.terminate()
        assert process.wait(TIMEOUT_S) == -signal.SIGTERM
    assert sorted(os.listdir()) == ["in.cu8", "out.png"]
    assert Path("out.png").read_bytes().endswith(b"IEND\xaeB`\x82")


def test_later_signal_gives_up_on_a_daemon_that_does_not_answer(alone):
    with rig.daemon(alone) as pid, running(alone, "spectrum - out.csv --format cu8") as process:
        wait_for_draft()
        os.kill(pid, signal.SIGSTOP)
        send(process, tone(0, 1000))
        eventually(lambda: process.terminate() or process.poll() is not None)
        os.kill(pid, signal.SIGCONT)
    assert process.returncode == -signal.SIGTERM
    assert not os.listdir()


# ---- The waterfall ----


@pytest.mark.parametrize(("columns", "colours"), [(80, ""), (139, "truecolor"), (30, "")])
def test_waterfall(fftctl, columns, colours):
    terminal, device = pty.openpty()
    termios.tcsetwinsize(device, (24, columns))
    Path("in.cu8").write_bytes(b"".join(map(tone, range(4))))
    line = "spectrum in.cu8 out.csv --rate 2.4M --center 100M --every 0.1 --waterfall --floor -80"
    text = b""
    with running(fftctl, line, stdout=device, env=os.environ | {"COLORTERM": colours}) as process:
        os.close(device)
        with suppress(OSError):  # which is how a terminal says that its other side is closed
            while select.select([terminal], [], [], TIMEOUT_S)[0]:
                text += os.read(terminal, 4096)
        assert process.wait(TIMEOUT_S) == 0
    os.close(terminal)

    spectra = text.decode().split("\033[J")[1:]
    assert len(spectra) == 4 == len(Path("out.csv").read_text().splitlines()) // BINS
    for index, lines in enumerate(spectrum.splitlines() for spectrum in spectra):
        plain = [re.sub(r"\033\[[\d;]*\w", "", line) for line in lines]
        assert max(map(len, plain)) < columns
        assert float(plain[0]) == index / 10 and "MHz" in plain[2]
        cells = [
            sum(map(int, cell.split(";"))) for cell in re.findall(r"48;\d;([\d;]+)m", lines[0])
        ]
        cells = [cell if colours or cell < 232 else 0 for cell in cells]  # the greys are darkest
        assert abs(np.argmax(cells) + 0.5 - (peak_bin(index) + 0.5) / BINS * len(cells)) <= 1.5
        assert columns < 80 or f"at {98.8 + peak_bin(index) * 2.4 / BINS:.3f} MHz" in plain[3]


def test_waterfall_needs_a_terminal(alone):
    assert "terminal" in alone.refusal(*LINE.split(), "--waterfall", code=2)
