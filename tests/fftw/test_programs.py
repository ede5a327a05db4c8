"""Unmodified programs from Debian. `make test-fftw-programs` installs them and runs this.

Each computes its results and waits for its input. Then it computes them again, and fftd is
killed during the first job of that second round.
"""

import os

import numpy as np
import scipy.io

from preload import SEED, Program

import rig

OCTAVE = """
randn("state", {seed});
x = complex(randn(512, 384), randn(512, 384)); cube = randn(64, 60, 70);
signal = randn(300000, 1); taps = randn(500, 1);
for round = 1:2
  for name = {{"fft(x)", "fft(x, [], 2)", "fft(real(x))", "fft(single(x))", "ifft(x)", ...
              "fft2(x)", "fft2(real(x))", "ifft2(single(x))", "fftn(cube)", "ifftn(cube + 1i)", ...
              "fftconv(signal, taps)"}}
    results.(sprintf("r%d_%s", round, matlab.lang.makeValidName(name{{1}}))) = eval(name{{1}});
    if round == 1
      disp(name{{1}}); fflush(stdout); fread(stdin, 1);
    end
  end
end
save("-v6", "{path}", "-struct", "results");
"""
OCTAVE_RESULTS = 11


def test_octave(own_daemon, tmp_path):
    def octave(name, env):
        script = OCTAVE.format(seed=SEED, path=tmp_path / name)
        return Program(["octave-cli", "--norc", "--no-history", "--quiet", "--eval", script], env)

    with octave("plain", dict(os.environ)) as program:
        program.write(b"." * OCTAVE_RESULTS)
        program.finish()

    own_daemon.start()
    with octave("preloaded", own_daemon.environment()) as program:
        jobs = 0
        for step in range(OCTAVE_RESULTS):
            program.write(b"." if step else b"")
            expression = program.read_line()
            before, jobs = jobs, own_daemon.jobs()
            assert jobs > before, expression
        with own_daemon.killed_during_next_job():
            program.write(b".")
        program.finish()

    plain, preloaded = (scipy.io.loadmat(tmp_path / name) for name in ("plain", "preloaded"))
    names = [name for name in plain if name.startswith("r")]
    assert len(names) == 2 * OCTAVE_RESULTS
    for name in names:
        wanted, got = plain[name], preloaded[name]
        tolerance = 2e-6 if wanted.dtype == np.complex64 else 1e-14
        assert got.dtype == wanted.dtype
        assert np.linalg.norm(got - wanted) <= tolerance * np.linalg.norm(wanted), name


def test_imagemagick(own_daemon, tmp_path):
    pixels = np.random.default_rng(SEED).integers(256, size=(512, 512), dtype=np.uint8)
    image = b"P5 512 512 255\n" + pixels.tobytes()
    (tmp_path / "image.pgm").write_bytes(image)

    def convert(name, env):
        def steps(source, round):
            spectrum, back = (f"gray:{tmp_path}/{name}-{part}{round}" for part in ("fft", "back"))
            return [source, "-fft", "-write", spectrum, "-ift", "-write", back]

        first, second = steps(f"{tmp_path}/image.pgm", 1), steps("pgm:-", 2)
        return Program(["convert-im6", "-depth", "16", *first, "+delete", *second, "null:"], env)

    with convert("plain", dict(os.environ)) as program:
        program.write(image)
        program.finish()

    own_daemon.start()
    with convert("preloaded", own_daemon.environment()) as program:
        rig.eventually((tmp_path / "preloaded-back1").exists)
        assert own_daemon.jobs() >= 2
        with own_daemon.killed_during_next_job():
            program.write(image)
            program.input.close()
        program.finish()

    for part in ("fft1", "back1", "fft2", "back2"):
        wanted, got = (np.fromfile(tmp_path / f"{n}-{part}", "u2") for n in ("plain", "preloaded"))
        assert wanted.size >= pixels.size and wanted.std() > 0
        # A last bit may tip the rounding to 16 bits, and a phase of -pi is one of +pi.
        assert np.abs((got - wanted).view("i2")).max() <= 1, part
