"""The constants and structures of runner.h."""

from ctypes import Structure, c_uint64
from enum import IntEnum

ARENA_SIZE = 0x1000000
STUBS_SIZE = 0x10000
TABLE_BITS = 16
TABLE_MULTIPLIER = 0x61C88647
MAX_POINTS = 0x100000
MAX_SAMPLES = 0x10000
VECTOR_STATE_SIZE = 4096

Mode = IntEnum("Mode", "NATIVE TRANSLATED EMPTY_NATIVE EMPTY_TRANSLATED", start=0)
Event = IntEnum("Event", "READY MISSING TRACED BATCH STOPPED CRASHED", start=0)
Command = IntEnum("Command", "CONTINUE SYSCALL RUN", start=0)


class Cpu(Structure):
    _fields_ = (("regs", c_uint64 * 16), ("flags", c_uint64), ("ip", c_uint64))


class Control(Structure):
    _fields_ = (
        ("program", Cpu),
        ("until", Cpu),
        ("until_flags", c_uint64),
        ("fs_base", c_uint64),
        ("gs_base", c_uint64),
        ("mode", c_uint64),
        ("step_limit", c_uint64),
        ("budget", c_uint64),
        ("trace_length", c_uint64),
        ("optimised_start", c_uint64),
        ("optimised_end", c_uint64),
        ("batch_length", c_uint64),
        ("sample_count", c_uint64),
        ("fault_count", c_uint64),
        ("trace_count", c_uint64),
        ("steps", c_uint64),
        ("slices", c_uint64),
        ("exit_reason", c_uint64),
        ("signal", c_uint64),
        ("busy_ticks", c_uint64),
        ("tracing_ticks", c_uint64),
        ("syscall", c_uint64 * 7),
    )
