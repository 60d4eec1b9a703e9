"""When and where a signal from another CPU is handled."""

import pytest
from in_guest import PROGRAMS, SYSFS, run_watched, switched_off


@pytest.fixture
def count(guest, compile_c):
    def of_100_signals(case):
        program = compile_c(PROGRAMS / "signalled.c", "-static")
        with switched_off(guest):
            run = run_watched(guest, f"{program} {case} {SYSFS}/enabled")
        assert run.status <= 100 and run.counts["bypassed"] > 4000, run
        return run.status

    return of_100_signals


@pytest.mark.soak_on("6.12")
def test_a_signal_sent_before_a_syscall_does_not_interrupt_it(count):
    assert count("first") == 0


@pytest.mark.soak_on("6.12")
def test_signals_land_inside_a_translated_loop(count):
    assert count("spread") >= 20
