"""A counter of UDP packets on a raw socket, beside XDP."""

from collections.abc import Iterator
from itertools import product

from ub_eval.evaluation.experiment import Case, Comparison, Experiment, Plan, size_label
from ub_eval.measure.loops import Loop
from ub_eval.measure.programs import program
from ub_eval.measure.sample import Variant
from ub_eval.measure.target import Target, words

_VETH_PAIR = (
    "ip link add ubsend type veth peer name ubcount && "
    'ip link set ubsend up && ip link set ubcount up && exec "$@"'
)
# For timing stock runs on the host: its loopback, under the names of both ends of that pair.
_LOOPBACK = (
    "ip link set lo name ubcount && ip link property add dev ubcount altname ubsend && "
    'ip link set ubcount up && exec "$@"'
)


def private_network(target: Target) -> str:
    """A prefix. The network goes away with the command."""
    unshare = words(
        "unshare", "--net", "sh", "-c", _VETH_PAIR if target.has_module else _LOOPBACK, "sh"
    )
    return f"{target.taking_turns} {unshare}" if target.has_module else unshare


def _cases(plan: Plan) -> Iterator[Case]:
    target, network = plan.target, private_network(plan.target)
    if not target.has_module and target.run(f"{network} true || echo refused"):
        return  # a raw socket needs root
    count = plan.operations(2000 if target.has_module else 500)  # packets wait for their sender
    for work, size in product(("plain", "sum"), plan.pick((128,), (128, 512, 1472))):
        raw = Loop("raw_socket", count, [size, work], network)
        xdp = Loop("xdp_counter", count, [program("xdp_counter.bpf"), size, work], network)
        yield Case(work, size_label(size), raw, {Variant.XDP: xdp})


_PACKETS = Comparison(
    title="Raw socket against XDP (Figure 10)",
    section="6.4",
    operation="packet",
    axis="work and payload size",
    method="UDP over a veth pair. The cost is the counter's own: its process, or the BPF "
    "program's run time. Sending and delivery are in the last column.",
    cases=_cases,
    in_second_guest=True,
    sender_bound=True,
)
EXPERIMENTS = [Experiment("packets", comparison=_PACKETS)]
