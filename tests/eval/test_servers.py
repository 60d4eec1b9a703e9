"""A server's sample is its own, and a wrong reply is no result."""

import sys

import pytest

from ub_daemon.errors import UserError
from ub_eval.experiments.deployed import GoServer, Haproxy, PackagedRedis
from ub_eval.experiments.nginx import Nginx, NginxLoad
from ub_eval.experiments.own import CustomLoad, CustomService
from ub_eval.experiments.redis import Redis, RedisLoad
from ub_eval.measure.sample import Sample, Variant, WrongRun
from ub_eval.measure.server import Client, free_port, serving
from ub_eval.measure.target import guest_target

STOCK = Variant.STOCK


def cli(server):
    return f"REDISCLI_AUTH={server.password} redis-cli -p {server.port}"


def http_server(target, port):
    command = f"{sys.executable} -m http.server -b 127.0.0.1 -d {target.scratch} {port}"
    return serving(target, CustomService(command), STOCK, Client(), port)


@pytest.mark.parametrize("command", ["GET", "SET", "LPUSH", "HSET"])
def test_redis_is_measured(native, command):
    with serving(native, Redis(), STOCK, Client()) as server:
        sample = server.measure(RedisLoad(command, 16384, 500), STOCK)
    assert sample.operations == 500
    assert 0 < sample.p50_us <= sample.p99_us


def test_redis_wants_a_password(native):
    with serving(native, Redis(), STOCK, Client()) as server:
        assert native.run(f"redis-cli -p {server.port} ping").startswith("NOAUTH")
        assert native.run(f"{cli(server)} ping") == "PONG\n"


@pytest.mark.parametrize(
    ("service", "load"),
    [
        (PackagedRedis(), RedisLoad("GET", 64, 500)),
        (Haproxy(), NginxLoad(1000, 0)),
        (GoServer(), NginxLoad(1000, 0)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_deployed_form_is_measured(native, service, load):
    with serving(native, service, STOCK, Client()) as server:
        assert server.measure(load, STOCK).operations > 0


def test_a_lost_redis_request_is_noticed(native):
    class LosesOne(RedisLoad):
        def script(self, server):
            return f"{super().script(server)}; {cli(server)} lpop mylist >/dev/null"

    with (
        serving(native, Redis(), STOCK, Client()) as server,
        pytest.raises(WrongRun, match=r"replied \['\+OK', ':499'"),
    ):
        server.measure(LosesOne("LPUSH", 8, 500), STOCK)


def test_a_wrong_page_is_noticed(native):
    load = NginxLoad(1000, 0)
    with serving(native, Nginx(workers=2), STOCK, Client()) as server:
        assert server.measure(load, STOCK).operations > 0
        assert sum(name.startswith("thread.") for name in server.totals()) == 3
        page = server.folder / "files" / "1000"
        page.write_text(page.read_text()[:-1] + "?")
        with pytest.raises(WrongRun, match="went wrong"):
            server.measure(load, STOCK)


def test_a_run_without_a_reply_is_taken_again(native):
    runs = []

    class StallsOnce(NginxLoad):
        def script(self, server):
            runs.append(server)
            if len(runs) > 1:
                return super().script(server)
            return "echo replies 0; echo failed 0"

    with serving(native, Nginx(workers=1), STOCK) as server:
        assert server.measure(StallsOnce(1000, 0), STOCK).operations > 0
    assert len(runs) == 2


def test_the_load_generators_time_is_not_the_servers(native):
    port = free_port(native)
    spin = f"{sys.executable} -c 'import time\nwhile time.process_time() < 0.5: pass'"
    with http_server(native, port) as server:
        sample = server.measure(CustomLoad(spin), STOCK)
    assert sample.elapsed_ns >= 0.5e9 > 5 * sample.cpu_ns
    assert free_port(native) == port, "the server outlived the measurement"


def test_a_failing_load_and_a_taken_port_are_reported(native):
    port = free_port(native)
    with http_server(native, port) as server:
        with pytest.raises(WrongRun, match="bad reply"):
            server.measure(CustomLoad("echo bad' 'reply >&2; false"), STOCK)
        with pytest.raises(UserError, match="already in use"), http_server(native, port):
            pass


def test_a_server_that_ends_at_once_shows_its_output(native):
    service = CustomService("echo no such config; exit 1")
    with (
        pytest.raises(WrongRun, match=r"did not listen on port \d+:\nno such config"),
        serving(native, service, STOCK, Client()),
    ):
        pass


def test_an_idle_accelerator_is_no_result():
    with pytest.raises(WrongRun, match="no syscall was bypassed"):
        Sample(variant=Variant.EAGER, operations=1, cpu_ns=1, syscalls=9).checked("dd")


@pytest.fixture
def second_host(guest):
    guest.run(
        """set -e
        ip netns add far
        ip link add near type veth peer name far netns far
        ip address add 10.9.0.1/24 dev near; ip link set near up
        ip -n far address add 10.9.0.2/24 dev far; ip -n far link set far up""",
        check=True,
    )
    yield Client("10.9.0.1", "ip netns exec far")
    guest.run("ip netns delete far; echo 1 >/sys/kernel/ubypass/enabled", check=True)


@pytest.mark.parametrize("guest", ["6.12"], indirect=True)
def test_the_load_can_come_from_a_second_host(guest, second_host):
    target = guest_target(guest)
    assert target.system.kind != "instructions"
    with serving(target, Nginx(workers=1), STOCK, second_host) as server:
        sample = server.measure(NginxLoad(1024, 0, seconds=2), STOCK, profiled=True)
        clients = target.run(f"cut -d' ' -f1 {server.folder}/access.log | uniq")
    assert clients == "10.9.0.2\n"
    assert 0 < sample.user_ns < sample.cpu_ns
