"""Allow and deny rules."""

import grp
import os
import shutil
import subprocess

import pytest

from ub_daemon.host.policy import Identity, Policy, Rules, identify

REDIS = Identity(
    "redis-server", "/usr/bin/redis-check-rdb", 105, ["/system.slice/redis-server.service/main"]
)


@pytest.mark.parametrize(
    ("rules", "matches"),
    [
        (Rules(executables=["/usr/bin/redis-check-rdb"]), True),
        (Rules(executables=["/usr/bin/redis-server"]), True),  # a link to it
        (Rules(executables=["/bin/redis-*"]), True),  # through a linked folder
        (Rules(executables=["redis-server"]), True),
        (Rules(executables=["*-rdb"]), True),
        (Rules(executables=["redis"]), False),
        (Rules(executables=["/usr/bin/redis-cli"]), False),
        (Rules(users=[0, 105]), True),
        (Rules(users=[0]), False),
        (Rules(cgroups=["/"]), True),
        (Rules(cgroups=["/system.slice"]), True),
        (Rules(cgroups=["/system.slice/"]), True),
        (Rules(cgroups=["/system.slice/redis*"]), True),
        (Rules(cgroups=["redis-server.service"]), True),
        (Rules(cgroups=["/system"]), False),
        (Rules(cgroups=["/redis-server.service"]), False),
    ],
)
def test_a_rule_means_the_same_in_both_lists(rules, matches):
    assert (Policy(allow=rules).objection(REDIS) is None) == matches
    assert (Policy(deny=rules).objection(REDIS) is None) != matches


def test_deny_wins_and_names_its_rule():
    policy = Policy(allow=Rules(executables=["redis-server"]), deny=Rules(users=[105]))
    assert policy.objection(REDIS) == "deny.users has uid 105"


def test_one_allow_rule_of_any_kind_is_enough():
    assert Policy(allow=Rules(executables=["nginx"], users=[105])).objection(REDIS) is None


def test_rules_that_name_no_process_now_or_before():
    policy = Policy(Rules(["dd,nginx", "has-ended"], [os.geteuid()]), Rules(cgroups=["/", "/none"]))
    assert policy.unmatched(["allow.executables has has-ended"]) == [
        "allow.executables has dd,nginx",
        "deny.cgroups has /none",
    ]


def test_a_live_process_keeps_its_identity_after_an_upgrade(tmp_path):
    program = tmp_path / "a long: odd\nprogram name"
    shutil.copy("/bin/cat", program)
    with subprocess.Popen([program], stdin=subprocess.PIPE) as process:
        program.unlink()
        found = identify(process.pid)
        assert found[:3] == (program.name[:15], str(program), os.geteuid())
        assert Policy(allow=Rules(executables=[str(program)])).objection(found) is None
        assert Policy(deny=Rules(cgroups=["/"])).objection(found)
    with pytest.raises(OSError):
        identify(process.pid)


def user(uid, **more):
    return REDIS._replace(uid=uid, real_uid=uid)._replace(**more)


@pytest.mark.parametrize(
    ("process", "objection"),
    [
        (user(0), None),
        (user(33), None),
        (user(999), None),
        (user(62000), None),  # a service with DynamicUser=
        (user(1500), None),  # who ran sudo
        (user(4321, is_watched=True), None),
        (user(4321, gids=[4321, 777]), None),
        (user(1000), "uid 1000 is no system account"),
        (user(65534), "uid 65534 is no system account"),
        (user(0, real_uid=4321), "uid 4321 is no system account"),  # it runs a setuid program
        (user(0, is_contained=True), "it is in a container"),
    ],
)
def test_who_is_accelerated_with_no_rule(process, objection, monkeypatch):
    monkeypatch.setattr(grp, "getgrnam", lambda name: grp.struct_group((name, "x", 777, [])))
    said = Policy(starter=1500).objection(process)
    assert said.startswith(objection) if objection else said is None
    assert Policy(everyone=True).objection(process) is None
    assert Policy(Rules(executables=["redis-server"])).objection(process) is None
    assert Policy(deny=Rules(executables=["redis-server"]), everyone=True).objection(process)
