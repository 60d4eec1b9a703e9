"""Rules, tunables, reloads and metrics, with the daemon running."""

import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from ub_daemon.config import SETTINGS
from ub_daemon.declared import STATS

SYSFS = "/sys/kernel/ubypass"
FILE = "/run/settings.toml"


def scrape(machine, port):
    text = machine.shell(f"busybox wget -q -O - http://127.0.0.1:{port}/metrics")
    families = text_string_to_metric_families(text)
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def listening(machine):
    return [line.split()[3] for line in machine.shell("ss -Hltn").splitlines()]


@pytest.mark.soak
def test_a_container_is_denied_by_cgroup_and_then_allowed(machine, compile_c):
    machine.write(FILE, "[deny]\ncgroups = ['box']\n")
    machine.start_warm(f"--config {FILE}")
    # Its program has a path that exists only in its own mount namespace.
    inside = f"mount -t tmpfs none /mnt; cp {machine.busy} /mnt/boxed; exec /mnt/boxed"
    machine.write(
        "/run/box.sh",
        "mkdir -p /sys/fs/cgroup/box; echo $$ >/sys/fs/cgroup/box/cgroup.procs\n"
        f"exec unshare --mount --pid --net --cgroup --fork --kill-child sh -c '{inside}'",
    )
    machine.spawn("sh /run/box.sh")
    machine.wait_until("busybox pidof boxed")
    pid = int(machine.shell("busybox pidof boxed"))
    machine.wait_until(f"{machine.record(pid)} | awk '$1 == \"space\" && $6' | grep -q .")
    report = machine.json(f"explain {pid} -d 0.2", 3)
    assert "deny.cgroups has box" in report["explanation"]
    assert report["bypassed"] == 0

    machine.write(FILE, "[allow]\nexecutables = ['/mnt/boxed']\n")
    machine.ubypass("reload")
    machine.wait_for_bypass(pid)
    assert machine.json(f"explain {pid} -d 0.3")["sites"][0]["place"].startswith("busy_loop+")

    machine.write(FILE, "[deny]\nusers = ['root']\n")
    machine.ubypass("reload")
    before, after = machine.shell(f"cd {SYSFS}/stats; cat bypassed; sleep 1; cat bypassed").split()
    assert int(before) == int(after) > 0


@pytest.mark.soak
def test_a_reload_applies_to_a_translation_in_progress(machine):
    machine.write(FILE, "")
    machine.start_warm(f"--config {FILE}")
    worker = int(machine.shell("busybox pidof ubypass-worker"))
    machine.shell(f"kill -STOP {worker}")
    pid = machine.spawn(f"echo eager >{SYSFS}/watch; {machine.drain} </dev/zero")
    machine.wait_until(f"grep -q ' {pid} ' {SYSFS}/requests")
    machine.write(FILE, "[deny]\nexecutables = ['drain']\n")
    machine.ubypass("reload")
    requests = machine.shell(f"cat {SYSFS}/stats/requests; kill -CONT {worker}")
    machine.wait_until(f"{machine.record(pid)} | awk '$1 == \"space\" && $6' | grep -q .")
    # A further request would be denied too, but a warm program makes none.
    assert machine.shell(f"cat {SYSFS}/stats/requests") == requests


def test_reloads_and_metrics(machine):
    tunables = f"cd {SYSFS}; cat budget chain_limit"
    machine.ubypass("start --load-only")
    default_budget = machine.shell(tunables).split()[0]
    machine.write(FILE, "[tunables]\nbudget = 8192\nchain_limit = 5\n")
    machine.ubypass(f"start --config {FILE} --chain-limit 100")
    assert machine.shell(tunables).split() == ["8192", "100"]
    assert listening(machine) == []

    machine.write(FILE, "[tunables]\nbudget = 4096\n[metrics]\nprot = 9464\n")
    assert "did you mean metrics.port?" in machine.ubypass("reload", 1)
    assert "error: keeping the old settings" in machine.shell("cat /run/ubypass/daemon.log")
    assert machine.shell(tunables).split() == ["8192", "100"]

    machine.write(FILE, "[metrics]\nport = 9464\n")
    machine.ubypass("reload")
    assert machine.shell(tunables).split() == [default_budget, "100"]
    assert listening(machine) == ["127.0.0.1:9464"]
    machine.ubypass(f"run --eager -- {machine.drain}", input=bytes(2000))
    metrics = scrape(machine, 9464)
    assert metrics[("ubypass_bypassed_syscalls_total",)] > 1800
    assert metrics["ubypass_exits_total", "chain_limit"] > 10

    machine.spawn("busybox httpd -f -p 127.0.0.1:9465 -h /run/lock")
    machine.wait_until("ss -Hltn | grep -q 9465")
    machine.write(FILE, "[metrics]\nport = 9465\n")
    assert "Address already in use" in machine.ubypass("reload", 1)
    assert scrape(machine, 9464)[("ubypass_enabled",)] == 1


def test_the_tables_agree_with_the_module(machine):
    machine.ubypass("start --load-only")
    assert set(machine.shell(f"ls {SYSFS}/stats").split()) < set(STATS)
    machine.shell('for name in fastcall crossvm; do insmod "${UBYPASS_MODULE%.ko}_$name.ko"; done')
    assert set(machine.shell(f"ls {SYSFS}/stats").split()) == set(STATS)

    manual = machine.shell("cat docs/configuration.md")
    for key, setting in SETTINGS.items():
        table, name = key.split(".")
        if table != "tunables":
            continue
        default = machine.shell(f"cat {SYSFS}/{name}").strip()
        shown = "false" if name in ("timing", "realtime") and default == "0" else default
        assert f"| `{key}` | `{setting.flag}` | {shown} |" in manual
        try:
            setting.check(-1)
        except ValueError as error:
            high, low = sorted(map(int, re.findall(r"\d+", str(error))[:2]), reverse=True)
        values = [low - 1, low, high, high + 1]
        script = "; ".join(f"echo {value} >{SYSFS}/{name}; echo $?" for value in values)
        assert machine.guest.run(script).stdout.split() == ["1", "0", "0", "1"], key
