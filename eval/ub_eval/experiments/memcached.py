"""One worker thread of memcached serves memcaslap's 9 gets to a set."""

from ub_eval.evaluation.experiment import Experiment
from ub_eval.measure.server import LOCAL
from ub_eval.silicon.subjects import Check, Rig, Subject

_CHECK = Check(
    request=b"set checked 0 0 3\r\nxyz\r\nget checked\r\n",
    reply=b"STORED\r\nVALUE checked 0 3\r\nxyz\r\nEND\r\n",
    greeting=b"version\r\n",
)
_STREAMS = (("-c20", "-X40"), ("-c35", "-X90"), ("-c50", "-X64"))  # connections and bytes


def _on_silicon(rig: Rig) -> Subject:
    rig.launch(
        ["memcached", "-l", LOCAL.address, "-p", rig.server.port, "-t", 1], unprivileged=True
    )
    client = ["memcaslap", "-s", f"{LOCAL.address}:{rig.server.port}", "-T1", "-t1h"]
    return rig.serve([[*client, *load] for load in _STREAMS], _CHECK, 2000, 100, "mc-worker")


EXPERIMENTS = [Experiment("memcached", silicon=_on_silicon)]
