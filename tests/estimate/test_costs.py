"""The replica of the run loop: what it holds for each machine, and that all of it runs."""

import pytest
from iced_x86 import Decoder, Mnemonic

from ub_daemon.declared import MITIGATIONS
from ub_daemon.host import costs, replica
from ub_daemon.host.checks import Host

SKYLAKE = {
    "meltdown": "Mitigation: PTI",
    "mds": "Mitigation: Clear CPU buffers; SMT Host state unknown",
    "retbleed": "Mitigation: IBRS",
    "spectre_v2": "Mitigation: IBRS; IBPB: conditional; BHI: SW loop, KVM: SW loop",
}
ZEN_3 = {
    "spec_rstack_overflow": "Mitigation: Safe RET",
    "spectre_v2": "Mitigation: Retpolines; IBPB: conditional; BHI: Not affected",
}
ALDER_LAKE = {"spectre_v2": "Mitigation: Enhanced / Automatic IBRS; BHI: BHI_DIS_S"}


@pytest.fixture
def machine(tmp_path):
    def with_states(states):
        folder = tmp_path / "sys/devices/system/cpu/vulnerabilities"
        folder.mkdir(parents=True)
        for name, text in states.items():
            (folder / name).write_text(text)
        return Host(tmp_path)

    return with_states


def test_without_mitigations_it_has_the_run_loops_length(machine):
    instructions = list(Decoder(64, replica.run_loop(machine({}))))
    assert len(instructions) == replica.RUN_LOOP_INSTRUCTIONS
    assert instructions[-1].mnemonic == Mnemonic.JMP


@pytest.mark.parametrize(
    ("states", "guards", "calls"),
    [
        (SKYLAKE, {"buffers", "history_loop", "history_by_ring"}, 3),
        (ZEN_3, set(), 4),  # Safe RET twice, the call that untrains, and the retpoline
        (ALDER_LAKE, {"history_by_ring"}, 0),
        ({"retbleed": "Mitigation: untrained return thunk"}, {"returns"}, 1),
    ],
)
def test_each_machine_gets_its_own_guards(machine, states, guards, calls):
    host = machine(states)
    code = replica.run_loop(host)
    assert {name for name, guard in replica.GUARDS.items() if guard in code} == guards
    assert sum(each.mnemonic == Mnemonic.CALL for each in Decoder(64, code)) == calls
    timed = costs.Timer(host).measure()  # a wrong jump in the code would end the tests here
    assert timed.transition_ns <= timed.getppid_ns


def test_every_mitigation_that_costs_time_in_a_slice_has_a_replica():
    guarded = {name for name, row in MITIGATIONS.items() if row.answer == "guarded"}
    assert guarded - {"shared_predictors"} | {"buffers"} == replica.GUARDS.keys()


def test_a_flush_that_cannot_be_timed_leaves_nothing_to_save(machine):
    timed = costs.Timer(machine({"retbleed": "Mitigation: IBPB; SMT disabled"})).measure()
    assert timed.run_loop_ns >= timed.transition_ns
