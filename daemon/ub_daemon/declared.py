"""Made by scripts/make_declarations.py from the module's headers."""

from typing import NamedTuple


class Tunable(NamedTuple):
    least: int
    most: int
    default: int
    meaning: str


class Stat(NamedTuple):
    kind: str  # counter or gauge
    metric: str
    meaning: str


class Mitigation(NamedTuple):
    file: str  # a pattern for names in /sys/devices/system/cpu/vulnerabilities
    state: str  # a regular expression for what it says while the row applies
    answer: str  # kept, guarded, opt_in or refused
    meaning: str


TUNABLES = {
    "transition_ns": Tunable(0, 1000000, 0, "assume this cost; 0 measures it"),
    "sample_period": Tunable(16, 1048576, 512, "sample one syscall in N"),
    "budget": Tunable(4096, 1073741824, 16777216, "bytes of code between two syscalls"),
    "chain_limit": Tunable(1, 65536, 2048, "syscalls in one chain"),
    "trace_length": Tunable(16, 49152, 49152, "blocks traced before optimising"),
    "timing": Tunable(0, 1, 0, "1 times every slice, at a cost"),
    "realtime": Tunable(0, 1, 0, "1 accelerates real-time threads too"),
}
STATS = {
    "bypassed": Stat("counter", "bypassed_syscalls", "Syscalls with no ring transition"),
    "syscalls": Stat("counter", "syscalls", "Syscalls of tracked threads"),
    "slices": Stat("counter", "slices", "Slices started outside the fast loop"),
    "slice_ns": Stat("counter", "slice_seconds", "Time in slices while timing is on"),
    "tracing_ns": Stat("counter", "tracing_seconds", "The part of it in tracing code"),
    "longest_slice_ns": Stat("gauge", "longest_slice_seconds", "The longest timed slice"),
    "requests": Stat("counter", "requests", "Requests made of the daemon"),
    "requests_dropped": Stat("counter", "requests_dropped", "Requests lost to a full queue"),
    "images_loaded": Stat("counter", "images_loaded", "Images accepted"),
    "images_refused": Stat("counter", "images_refused", "Images that were bad"),
    "images_unused": Stat(
        "counter", "images_unused", "Good images that their process could not take"
    ),
    "images_invalidated": Stat("counter", "images_invalidated", "Images whose code changed"),
    "arena_full": Stat("counter", "arena_full", "Images that found the arena full"),
    "arena_reuses": Stat(
        "counter", "arena_reuses", "Times that freed code memory was taken up again"
    ),
    "evictions": Stat("counter", "evictions", "Processes evicted from a full arena"),
    "memory_refused": Stat("counter", "memory_refused", "Times that memory was too short"),
    "over_quota": Stat("counter", "over_quota", "Times that a user had their share already"),
    "reports_cut": Stat("counter", "reports_cut", "Reads of sysfs that were cut at a page"),
    "nmi_detours": Stat("counter", "nmi_detours", "NMIs that were followed by a verw"),
    "promotions": Stat("counter", "promotions", "Sites that became hot"),
    "demotions": Stat("counter", "demotions", "Sites that stopped paying"),
    "measured_ns": Stat("counter", "measured_cpu_seconds", "CPU time of tracked threads"),
    "saved_ns": Stat("gauge", "saved_cpu_seconds", "CPU time saved; a loss is negative"),
    "saved_margin_ns": Stat("counter", "saved_cpu_margin_seconds", "Uncertainty of that"),
    "daemon_ns": Stat("counter", "daemon_cpu_seconds", "CPU time that translating took"),
    "comparisons": Stat("counter", "comparisons", "Pairs of translated and native windows"),
    "threads": Stat("gauge", "threads", "Tracked threads"),
    "spaces": Stat("gauge", "spaces", "Tracked address spaces"),
    "images": Stat("gauge", "images", "Loaded images"),
    "uploads": Stat("gauge", "uploads", "Unfinished uploads"),
    "process_memory": Stat("gauge", "process_memory_bytes", "Memory held for processes"),
    "arena_used": Stat("gauge", "arena_used_bytes", "Memory that holds translated code"),
    "arena_size": Stat("gauge", "arena_size_bytes", "Memory kept for translated code"),
    "ordinary_fastcalls": Stat(
        "counter", "ordinary_fastcalls", "Fastcalls that took the ordinary syscall path"
    ),
    "fastcall_entries": Stat("gauge", "fastcall_entries", "Registered fastcalls"),
    "crossvm_calls": Stat("counter", "crossvm_calls", "Syscalls sent to another VM"),
    "crossvm_refused": Stat("counter", "crossvm_refused", "Syscalls that could not be sent"),
    "crossvm_failures": Stat(
        "counter", "crossvm_failures", "Calls with no answer, or a malformed one"
    ),
    "crossvm_doorbells": Stat("counter", "crossvm_doorbells", "Doorbells that this VM rang"),
    "crossvm_wake_ups": Stat("counter", "crossvm_wake_ups", "Doorbells that reached this VM"),
    "crossvm_spin_ticks": Stat("counter", "crossvm_spin_ticks", "TSC ticks that callers spun"),
    "crossvm_peer_spin_ticks": Stat(
        "counter", "crossvm_peer_spin_ticks", "TSC ticks that their stand-ins say they spun"
    ),
    "crossvm_sessions": Stat("gauge", "crossvm_sessions", "Commands that run against another VM"),
}
MITIGATIONS = {
    "page_tables": Mitigation(
        "meltdown",
        "PTI",
        "kept",
        "the kernel is mapped during a slice, so masks confine each access without a branch",
    ),
    "buffers": Mitigation(
        "mds|tsx_async_abort|mmio_stale_data|reg_file.*|tsa",
        "Clear (CPU buffers|Register File)",
        "kept",
        "CPU buffers are cleared before each slice",
    ),
    "thunks": Mitigation(
        "indirect_target_selection",
        "Aligned",
        "kept",
        "the module's branches use the kernel's aligned thunks, and an image has none",
    ),
    "guests": Mitigation(
        "vmscape",
        "before exit",
        "kept",
        "a thread that owes a flush after running a guest is handed back",
    ),
    "shared_predictors": Mitigation(
        "spectre_v2|retbleed|spec_rstack_overflow",
        "BHI: (?!Not)|^Vulnerable|^Mitigation: (?!Retpolines|.*[+] Retpolines)",
        "guarded",
        "IBRS does not part a slice from the kernel, so registers are cleared after each",
    ),
    "returns": Mitigation(
        "retbleed|spec_rstack_overflow",
        "untrained|Safe RET|IBPB(;|$)",
        "guarded",
        "returns are untrained after each slice",
    ),
    "history_loop": Mitigation(
        "spectre_v2",
        "BHI: SW loop",
        "guarded",
        "branch history is cleared and fenced after each slice",
    ),
    "history_by_ring": Mitigation(
        "spectre_v2",
        "BHI_DIS_S",
        "guarded",
        "BHI_DIS_S parts rings only, so an ibhf follows each slice",
    ),
    "quotient": Mitigation("bugs", "div0", "guarded", "a dummy division comes before each slice"),
    "returns_by_ring": Mitigation(
        "spec_rstack_overflow",
        "VMEXIT only|Reduced Speculation|on context switch",
        "opt_in",
        "this CPU stops SRSO between rings only, and the kernel has turned Safe RET off",
    ),
    "call_depth": Mitigation(
        "retbleed|indirect_target_selection",
        "Stuffing",
        "refused",
        "chained syscalls would escape the call counting of retbleed=stuff",
    ),
}
