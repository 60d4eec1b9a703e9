"""Runs images in user mode on the host CPU, beside the code that they were made from.

`repeats` times real programs (`python -m ub_eval.silicon` prints its results), and `machine` makes
single runs for the differential tests. Both preload the runner, which is the C and assembly here.

The runner differs from the module in what a user process cannot show: a first touch of a page is
not a hand-back, every syscall is chained, and a table look-up pays for no kernel mitigation.
It runs one thread of one process, and no signal handler of the program may make a syscall.
"""
