"""Which processes share a worker and a cache."""

import os
from contextlib import closing

import pytest

from ub_daemon.service.target import Target

STATUS = (
    "Name:\t{name}\nUid:\t{uid}\t0\t0\t0\nGid:\t0\nGroups:\t{groups}\nCapPrm:\t{capabilities}\n"
)
NAMESPACES = [name for name in os.listdir("/proc/self/ns") if not name.endswith("_for_children")]
USUAL = {"name": "a", "uid": 33, "groups": 33, "capabilities": 0, "label": "unconfined"}


def domain_of(folder, **differences):
    """Of a made-up folder in /proc."""
    facts = USUAL | differences
    (folder / "attr").mkdir(parents=True)
    (folder / "attr/current").write_text(facts["label"])
    (folder / "status").write_text(STATUS.format(**facts))
    (folder / "ns").mkdir()
    for name in NAMESPACES:
        (folder / "ns" / name).symlink_to(f"{name}:[{facts.get(name, 0)}]")
    with closing(Target(f"..{folder}")) as target:
        return target.domain


@pytest.mark.parametrize("fact", ["uid", "groups", "capabilities", "label", *NAMESPACES])
def test_a_process_that_can_do_other_things_has_another_worker(tmp_path, fact):
    assert domain_of(tmp_path / "a") != domain_of(tmp_path / "b", **{fact: "1"})


def test_its_name_does_not_count(tmp_path):
    assert domain_of(tmp_path / "a") == domain_of(tmp_path / "b", name="b")
