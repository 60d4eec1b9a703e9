"""Other people's figures, all from hardware. Gains are percent more operations a second."""

# Zhou et al., "Userspace Bypass: Accelerating Syscall-intensive Applications", OSDI '23.
SKYLAKE_KPTI_CYCLES = 992
GHZ = 2.5  # the nominal clock of its Xeon 8175, which it does not state

# Its Table 2: (experiment, series) to the ranges in a VM and on the physical machine, by PTI.
RANGES = {
    ("reads", ""): {True: ((30.3, 88.3), (38.4, 112.9)), False: ((14.3, 41.6), (16.4, 52.0))},
    ("redis", "GET"): {True: ((-3.7, 10.8), (-5.4, 6.4)), False: ((-2.0, 4.6), (-6.4, 3.9))},
    ("redis", "SET"): {True: ((-0.4, 12.4), (-3.2, 16.1)), False: ((-5.5, 4.9), (-0.9, 2.8))},
    ("nginx", ""): {True: ((0.4, 10.9), (-1.4, 13.4)), False: ((-1.2, -0.3), (-0.2, 3.0))},
    ("packets", "plain"): {True: ((31.5, 34.3), (30.9, 38.6)), False: ((14.5, 17.8), (9.2, 19.8))},
}

# Its stock timings with KPTI: nanoseconds and syscalls for an operation, and the instructions
# besides transitions that the same operation takes on the lab's stock kernel. It gives no others.
STOCK_TIMINGS = {
    "1 KiB reads from a disk (Table 3)": (1e9 / 779_000, 1, 4057),
    "the same with a sum (Table 3)": (1e9 / 630_000, 1, 4593),
    "Redis SET (Table 4)": (108.57e9 / 20e6, 2, 20058),
}

# Its sections 6.1 to 6.4, with KPTI: the cases that a figure covers (None for all), and the lowest
# and highest gain in a VM and on the physical machine.
Span = tuple[float, float]
GAINS: list[tuple[str, str, set[str] | None, Span, Span]] = [
    ("reads", "", {"64 B"}, (88.3, 88.3), (112.9, 112.9)),
    ("reads", "", {"4 KiB"}, (30.3, 30.3), (38.4, 38.4)),
    ("redis", "GET", {"1 B", "64 B", "1 KiB", "4 KiB"}, (4.4, 10.8), (-5.4, 6.4)),
    ("redis", "GET", {"16 KiB"}, (-3.7, -3.7), (-5.4, 6.4)),
    ("redis", "SET", None, (-0.4, 12.4), (-3.2, 16.1)),
    ("nginx", "", {"1 KiB", "4 KiB", "16 KiB", "64 KiB"}, (9.6, 10.9), (6.3, 13.4)),
    ("nginx", "", {"256 KiB"}, (0.4, 0.4), (-1.4, -1.4)),
    ("packets", "plain", None, (31.5, 34.3), (30.9, 38.6)),
]

# Its Table 5, for nginx 1.20.
PATH_LENGTHS = {
    "recvfrom": 4328,
    "openat": 38,
    "fstat": 4412,
    "setsockopt": 43,
    "writev": 177,
    "sendfile": 541,
    "close": 477,
    "setsockopt (2)": 509,
}

# Gerhorst et al., "AnyCall: Fast and Flexible System-Call Aggregation", PLOS '21.
ANYCALL = {
    "getpid_burst": "55 times faster",
    "open_close": "36% faster",
    "file_search": "24% faster",
}
