"""x86-64 syscall numbers. A test compares them with the kernel's header and the module's list."""

_CHAINED = (
    "0-14 16-28 32-33 35-37 39-55 61-63 65 69-70 72-100 102 104 107-108 110-111 115 118 120-121 "
    "124 127 131 137-138 140 149-150 186-196 200-202 204 208-209 213 217 220-221 228-230 "
    "232-234 242-243 247 257-258 260 262-271 275-278 280-281 283-288 290-293 295-296 299 307 "
    "309 316 318-319 326-328 332 426 436-437 439 441 "
)
CHAINED = frozenset(
    number
    for span in (word.split("-") for word in _CHAINED.split())
    for number in range(int(span[0]), int(span[-1]) + 1)
)

# The commonest of those that do not chain.
NAMES = {
    15: "rt_sigreturn", 38: "setitimer", 56: "clone", 57: "fork", 58: "vfork", 59: "execve",
    101: "ptrace", 128: "rt_sigtimedwait", 130: "rt_sigsuspend", 157: "prctl", 158: "arch_prctl",
    203: "sched_setaffinity", 219: "restart_syscall", 223: "timer_settime", 302: "prlimit64",
    321: "bpf", 322: "execveat", 324: "membarrier", 435: "clone3",
}  # fmt: skip


def name_of(number: int) -> str:
    return NAMES.get(number, f"syscall {number}")
