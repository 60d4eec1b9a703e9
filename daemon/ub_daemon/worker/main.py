"""The process that decodes other people's code. It gives up root before it reads any."""

import errno
import gc
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path

from ub_daemon.worker import protocol, sandbox
from ub_daemon.worker.engine import Engine
from ub_daemon.worker.protocol import Job, Reply
from ub_daemon.worker.store import Store, translator_version


def _answer(engine: Engine, store: Store, job: Job) -> Reply:
    store.error = 0
    if job.cache_folder is not None:
        # The worker can reach its folder in no other way.
        try:
            os.chdir(job.cache_folder)
            store.use_folder(Path())
        except OSError as error:
            store.error = error.errno or errno.EIO
        os.close(job.cache_folder)
    try:
        reply = engine.answer(job)
    except Exception:  # the same code would fail the same way, so it is left to run natively
        with suppress(OSError):
            print(f"the translator failed at {job.ip:#x}:", file=sys.stderr)
            traceback.print_exc()
        reply = Reply([])
    return reply._replace(cache_error=store.error)


def main() -> None:
    store = Store(None, translator_version())
    engine = Engine(store)
    channel = socket.socket(fileno=sys.stdin.fileno())
    sandbox.enter()
    # Translation makes many objects and few cycles, and the default would take a third of its time.
    gc.freeze()
    gc.set_threshold(200_000)
    while job := protocol.receive_job(channel):
        signal.setitimer(signal.ITIMER_PROF, sandbox.CPU_SECONDS_PER_JOB)
        reply = _answer(engine, store, job)
        os.close(job.memory)
        if job.prepared_folder is not None:
            os.close(job.prepared_folder)
        protocol.send_reply(channel, reply)


if __name__ == "__main__":
    try:
        main()
    except ConnectionError:
        sys.exit("ubypass: the worker's daemon has exited")
