"""sqlite_writers.py DATABASE WRITERS ROWS: each writer commits row by row, under signals."""

import os
import signal
import sqlite3
import sys
from contextlib import closing

path, writers, rows = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])


def connect():
    return closing(sqlite3.connect(path, timeout=10**5, isolation_level=None))


def write(writer):
    caught = []
    signal.signal(signal.SIGALRM, lambda *_: caught.append(1))
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.03)
    with connect() as database:
        for row in range(rows):
            database.execute("insert into t values(?, randomblob(900))", [f"{writer}.{row}"])
    os._exit(not caught)


with connect() as database:
    database.execute("create table t(name primary key, filling)")
for writer in range(writers):
    if not os.fork():
        write(writer)
failures = sum(os.wait()[1] != 0 for _ in range(writers))
with connect() as database:
    queries = ("select count(*) from t", "pragma integrity_check")
    print(failures, *(database.execute(query).fetchone()[0] for query in queries))
