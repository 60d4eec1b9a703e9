"""The threads that stay in the fast loop, which starts no slice of its own for a syscall."""

import pytest
from in_guest import SYSFS, build_caller, run_watched, shell, switched_off

from ub_eval.measure.programs import program

CALLS = 30_000
EVENTS = "/sys/kernel/tracing/events"


def check_fast(guest, command):
    run = run_watched(guest, command, timeout=300)
    assert run.status == 0, run.errors
    assert run.counts["bypassed"] > 0.95 * CALLS, run.counts
    assert run.counts["slices"] < CALLS / 3, run.counts


@pytest.fixture
def loop(compile_c):
    return f"{build_caller(compile_c)} {'c' * (CALLS // 500)}"


def test_under_a_filter(guest, loop):
    # The filter's maker is left native, which spares translating it.
    start = f"{program('tools/filtered')} deny reboot,swapon {loop.replace(' ', ' r')}"
    wait = "until grep -qx caller /proc/[0-9]*/comm; do sleep 1; done"
    script = f"{{ {wait}; echo 1 >{SYSFS}/enabled; echo; }} | {start}"
    with switched_off(guest):
        check_fast(guest, script)


@pytest.mark.parametrize("event", ["syscalls/sys_enter_execve", "raw_syscalls"])
@pytest.mark.soak_on("6.1")
def test_under_a_tracepoint(guest, loop, event):
    shell(guest, f"echo 1 >{EVENTS}/{event}/enable")
    try:
        check_fast(guest, loop)
    finally:
        shell(guest, f"echo 0 >{EVENTS}/{event}/enable; echo >{EVENTS}/../trace")


def test_tracepoints_see_what_they_see_natively(guest, compile_c):
    caller = build_caller(compile_c)
    script = f"""
        cd {EVENTS}; echo >../trace
        echo 'comm == "caller"' >raw_syscalls/filter; echo 1 >raw_syscalls/enable
        {caller} cc
        echo 0 >raw_syscalls/enable; echo 0 >raw_syscalls/filter
    """
    # The other arguments are whatever the registers held.
    listing = rf"sed -nE 's/.* (sys_.*: NR [0-9]+ (= .*|.[0-9a-f]+)).*/\1/p' {EVENTS}/../trace"
    shell(guest, script)
    native = shell(guest, listing).splitlines()
    assert run_watched(guest, script).counts["bypassed"] > 990
    assert shell(guest, listing).splitlines() == native
    assert native.count("sys_exit: NR 121 = -3") == 1000


@pytest.mark.parametrize(
    "turn",
    [
        "call(numbers[i % 3]);",
        "call(110); for (int j = 0; j < 8; j++) sum = functions[(i * 7 + j * j) % 4](sum);",
    ],
    ids=["shared site", "indirect calls"],
)
@pytest.mark.soak_on("6.12")
def test_whatever_the_code_between_syscalls(guest, compile_c, turn):
    source = f"""
static void call(long number) {{
    asm volatile("syscall" : "+a"(number) : "D"(0) : "rcx", "r11", "memory");
}}
#define ADD(n) long add_##n(long sum) {{ return sum + n; }}
ADD(1) ADD(2) ADD(3) ADD(4)
long (*volatile functions[])(long) = {{ add_1, add_2, add_3, add_4 }};
volatile long numbers[] = {{ 102, 104, 110 }}, sum;
void _start(void) {{ for (int i = 0; i < {CALLS}; i++) {{ {turn} }} call(231); }}
"""
    check_fast(guest, str(compile_c(source, "-static", "-nostdlib")))
