"""Whole programs, where facts, stack deltas, clones and budget checks meet."""

from collections import Counter
from random import Random

import pytest
from differential import DATA, DATA_SIZE, PAGE, random_state
from programs import random_program

from ub_translator.format import ExitReason

MIDDLE = DATA + 2 * PAGE


def states_that_fault(seed):
    """With the stack or the data close to an unmapped page, any access may be the last."""
    distances = Random(seed).sample(range(0, 400, 8), 3)
    return [
        *(random_state(n, r15=MIDDLE, rsp=DATA + n) for n in distances),
        *(random_state(n, r15=DATA + DATA_SIZE - n) for n in distances),
    ]


def check_programs(differential, seeds):
    reasons = Counter()
    for seed in seeds:
        text = random_program(seed)
        states = [random_state(f"{seed} {n}", r15=MIDDLE) for n in range(8)]
        states += states_that_fault(seed)
        outcomes = differential.check(text, states[:2] * 4, states[2:])
        outcomes += differential.check(text, states[:1], states[1:3], budget=4096)
        reasons.update(outcome.reason for outcome in outcomes)
        assert all(o.signal or o.reason == ExitReason.BUDGET for o in outcomes), seed
    assert reasons[ExitReason.SYSCALL] > reasons.total() / 3
    assert reasons[ExitReason.BUDGET]
    assert reasons[ExitReason.FAULT]


@pytest.mark.parametrize("first", range(0, 60, 20))
def test_random_programs(differential, first):
    check_programs(differential, range(first, first + 20))


def test_a_loop_that_closes_right_after_a_guard_that_keeps_the_flags_is_charged(differential):
    check_programs(differential, range(500, 505))


@pytest.mark.soak
@pytest.mark.parametrize("first", range(100, 2100, 100))
def test_many_random_programs(differential, first):
    check_programs(differential, range(first, first + 100))
