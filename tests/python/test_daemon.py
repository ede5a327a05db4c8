"""A daemon that is absent, stopped, killed or unwilling, and Ctrl-C."""

import signal

import pytest

import rig

PROMPTLY_S = 5  # the library's own patience is 30 s


def test_importing_needs_no_daemon_and_no_scipy(node):
    node.run("assert not {'scipy', 'dask'} & set(sys.modules)")


def test_the_common_windows_need_no_scipy(node):
    node.start()
    node.run("""
        sys.modules["scipy"] = None
        wave = np.sin(np.arange(4096) * np.pi / 4)
        assert fftd.signal.welch(wave)[1].argmax() == 32
        assert fftd.signal.spectrogram(wave)[2][:, 0].argmax() == 32
        try:
            fftd.signal.welch(wave, window="triang")
        except NotImplementedError as error:
            assert "needs SciPy" in str(error)
        else:
            sys.exit("no error")
    """)


def test_without_a_daemon_the_error_says_how_to_start_one(node):
    with node.program(f"""
        import pickle
        for call in fftd.connect, lambda: fftd.empty(4), lambda: fftd.fft.fft([1, 2]):
            try:
                call()
            except fftd.UnavailableError as error:
                text = str(pickle.loads(pickle.dumps(error)))
                say("{node.socket}" in text, "fftctl run --" in text, "systemctl start" in text)
        wait_for_test("failed")
        check(fftd.fft.fft([1, 2]), [1, 2])
    """) as program:
        for _ in range(3):
            program.expect("True True True")
        program.expect("failed")
        node.start()
        program.go_on()


def test_connect_chooses_the_socket_once(node, home):
    jobs = home.jobs()
    with node.program(f"""
        fftd.connect("{home.socket}")
        fftd.connect()
        fftd.fft.fft([1, 2])
        for arguments in {{"patience": 0}}, {{"patience": 1}}:
            try:
                fftd.connect(**arguments)
            except Exception as error:
                say(type(error).__name__)
    """) as program:
        program.expect("ValueError")
        program.expect("Error")
    assert home.jobs() == jobs + 1


def test_a_limit_is_an_error_that_names_it(node):
    node.start("[limits]\nmapped_bytes = 1M\n")
    with node.program("""
        try:
            fftd.empty(1 << 20)
        except fftd.Error as error:
            say("mapped_bytes" in str(error))
        check(fftd.fft.fft([1, 2]), [1, 2])
    """) as program:
        program.expect("True")


def test_a_call_survives_the_daemons_death(node):
    node.start()
    with node.program("""
        x = fftd.empty(64, complex)
        x[:] = range(64)
        fftd.fft.fft(x)
        wait_for_test("ready")
        check(fftd.fft.fft(x), x)
        check(fftd.fft.fft(x[::2].copy()), x[::2])
    """) as program:
        program.expect("ready")
        with node.frozen("worker"):
            program.go_on()
            rig.eventually(lambda: node.status()["jobs"]["unfinished"])
            node.stop(signal.SIGKILL)
        node.start()
    assert node.jobs() == 2


@pytest.mark.parametrize("part", ["daemon", "worker"])
@pytest.mark.parametrize("empty", ["np.empty", "fftd.empty"])
def test_ctrl_c_during_a_job_keeps_its_arrays_until_it_has_ended(node, part, empty):
    node.start()
    with node.program(f"""
        import time, weakref
        x, out = {empty}(1 << 16, complex), {empty}(1 << 16, complex)
        x[:] = 1
        fftd.fft.fft(x, out=out)
        wait_for_test("ready")
        try:
            say("calling")
            fftd.fft.fft(x, out=out)
        except KeyboardInterrupt:
            say("interrupted")
        held = weakref.ref(out)
        del out
        wait_for_test(held() is not None)
        while held() is not None:
            time.sleep(0.01)
        check(fftd.fft.fft(x), x)
    """) as program:
        program.expect("ready")
        with node.frozen(part):
            program.go_on()
            program.expect("calling")
            program.interrupt_once_asleep()
            program.expect("interrupted", PROMPTLY_S)
            program.expect("True")
        program.go_on()


@pytest.mark.parametrize(
    ("before", "call"),
    [
        ("pass", "fftd.connect()"),
        ("fftd.connect()", "fftd.empty(8)"),
        ("fftd.connect()", "fftd.fft.fft([1, 2])"),
        ("fftd.fft.fft([1, 2])", "fftd.fft.fft([1, 2])"),
    ],
)
def test_ctrl_c_ends_a_program_while_the_daemon_is_stopped(node, before, call):
    node.start()
    with node.program(f"""
        {before}
        wait_for_test("ready")
        try:
            say("calling")
            {call}
        except KeyboardInterrupt:
            sys.exit(0)
        sys.exit("not interrupted")
    """) as program:
        program.expect("ready")
        with node.frozen():
            program.go_on()
            program.expect("calling")
            program.interrupt_once_asleep()
            program.process.wait(PROMPTLY_S)


def test_ctrl_c_is_answered_when_another_thread_gets_the_signal(node):
    node.start()
    with node.program("""
        import signal, threading
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        wait_for_test("ready")
        try:
            say("calling")
            fftd.connect()
        except KeyboardInterrupt:
            say("interrupted")
    """) as program:
        program.expect("ready")
        with node.frozen():
            program.go_on()
            program.expect("calling")
            program.interrupt_once_asleep()
            program.expect("interrupted", PROMPTLY_S)


def test_ctrl_c_while_a_shared_array_is_freed_is_not_lost(node):
    node.start()
    node.run("""
        import signal, time
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        x = fftd.empty(1 << 23)
        x[:] = 1
        try:
            signal.setitimer(signal.ITIMER_REAL, 3e-4)
            del x
            time.sleep(2)
        except KeyboardInterrupt:
            sys.exit(0)
        sys.exit("not interrupted")
    """)


def test_interrupts_at_any_moment_do_no_harm(node):
    node.start()
    node.run("""
        import signal
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        shared = fftd.empty((8, 2048), complex)
        shared[...] = np.arange(2048)
        for x in shared, shared.copy():
            for turn in range(60):
                try:
                    signal.setitimer(signal.ITIMER_REAL, 1e-5 + turn * 17e-6)
                    for _ in range(50):
                        fftd.fft.fft(x)
                    signal.setitimer(signal.ITIMER_REAL, 0)
                except KeyboardInterrupt:
                    check(fftd.fft.fft(x), x)
    """)


def test_shared_arrays_can_be_used_while_python_exits(node):
    node.start()
    with node.program("""
        import atexit
        atexit.register(lambda: say(fftd.fft.fft(x)[0].real))
        x = fftd.empty(4)
        x[:] = 1
    """) as program:
        program.expect("4.0")


def test_a_finaliser_can_make_the_first_call_while_python_exits(node):
    node.start()
    with node.program("""
        class Last:
            def __del__(self):
                say(fftd.fft.fft([1, 3])[0].real)
        last = Last()
    """) as program:
        program.expect("4.0", PROMPTLY_S)
