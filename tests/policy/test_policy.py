"""The policy's choices on generated and recorded streams of syscalls, with no kernel."""

import random

import pytest
from simulation import (
    HANDS_BACK,
    OPTIMISED,
    Call,
    Stage,
    loop,
    noisy,
    recorded,
    server,
)

GETPPID = loop(100, 10, 12)
HAND_BACK = loop(100, 10, HANDS_BACK)
SLOW_WHEN_TRANSLATED = loop(1000, 500, 1500)
WARM_UP = 1_000_000  # syscalls, most of which pass while the daemon works
PRICES = (225, 992, 4000)


def warm(machine, calls, **process):
    thread = machine.start(**process)
    thread.run(calls, WARM_UP)
    return thread


@pytest.mark.parametrize("price", PRICES)
@pytest.mark.parametrize(
    "calls",
    [GETPPID, HAND_BACK, SLOW_WHEN_TRANSLATED, loop(5200, 40, 50), server(1.35), server(1.8)],
    ids=["getppid", "hand-back", "slow", "large reads", "server", "slow server"],
)
def test_a_steady_load_costs_what_the_better_choice_does(machine, calls, price):
    assert warm(machine, calls, price=price).run(calls, 5_000_000).regret < 0.5


@pytest.mark.parametrize("slowdown", [1, 1.35, 3])
@pytest.mark.parametrize("price", PRICES)
@pytest.mark.parametrize("name", ["redis", "nginx"])
def test_so_does_a_recorded_server(machine, name, price, slowdown):
    calls = recorded(name, slowdown)
    thread = warm(machine, calls, price=price, traced_paths=OPTIMISED, fragments=0)
    assert thread.run(calls, 3_000_000).regret < 1.5


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("slowdown", "wins"), [(1.1, True), (1.55, False)])
def test_noise_does_not_hide_a_difference_of_a_few_percent(machine, seed, slowdown, wins):
    calls = noisy(server(slowdown), seed)
    totals = warm(machine, calls, price=992, seed=seed).run(calls, 3_000_000)
    assert (totals.eager < totals.stock) == wins
    assert totals.regret < 1


def test_a_path_at_native_speed_pays_at_any_length(machine):
    calls = loop(500, 40 * 992, 40 * 992)
    thread = machine.start(price=992, measured=992)
    assert thread.run_for(calls, 200).requests == 0, "it is a long shot, and so waits"
    thread.run_for(calls, 200)
    assert thread.run_for(calls, 20).share > 0.95


def test_what_a_transition_does_to_the_rest_of_the_thread_counts(machine):
    calls = loop(3000, 500, 800)
    assert warm(machine, calls, seed=1).run(calls, WARM_UP).share < 0.05
    assert warm(machine, calls, seed=2, aftermath=600).run(calls, WARM_UP).share > 0.95


def test_a_winner_is_still_compared_after_a_long_time(machine):
    thread = warm(machine, GETPPID)
    thread.run(GETPPID, 20_000_000)
    totals = thread.run(GETPPID, 2_000_000)
    assert totals.comparisons >= 10 and 0.98 < totals.share < 1


def test_a_winner_that_stops_winning_is_noticed_though_its_cost_is_the_same(machine):
    thread = warm(machine, loop(1000, 500, 500))
    assert thread.state.stage == Stage.RUNNING
    quicker_natively = loop(1000, 100, 500)
    thread.run(quicker_natively, 50_000)
    assert thread.run(quicker_natively, WARM_UP).regret < 0.5


@pytest.mark.parametrize("seed", range(5))
def test_a_loser_that_looks_like_a_winner(machine, seed):
    """One path in 5,000 is so slow when translated that it outweighs all the others."""
    calls = GETPPID * 4999 + [Call(0, 100, 10, 1_200_000)]
    totals = warm(machine, calls, seed=seed).run(calls, 20_000_000)
    assert totals.eager > 1.3 * totals.stock and totals.regret < 1.5


@pytest.mark.parametrize("seed", range(20))
def test_a_rare_long_syscall_does_not_make_a_winner_of_a_loser(machine, seed):
    """Reads with read-ahead, and now and then the file's pages are dropped."""
    reads = loop(3000, 2000, 2650) * 127 + loop(220_000, 2000, 2650)
    calls = reads * 31 + loop(7_000_000, 2000, 2650)
    thread = machine.start(seed, traced_paths=OPTIMISED, fragments=0)
    assert thread.run(calls[200 * seed :] + calls[: 200 * seed], 300_000).regret < 0.5


def test_a_winner_whose_load_pauses(machine):
    busy, idle = server(1.1), loop(30_000, 60_000, 150_000)
    thread = warm(machine, busy, price=992)
    for pause in (100, 3000, 30_000):
        thread.run(idle, pause)
        thread.run(busy, 40_000)
        assert thread.run(busy, 500_000).share > 0.95


def test_long_phases_are_each_run_the_better_way(machine):
    thread = warm(machine, GETPPID)
    for _ in range(8):
        for calls in (SLOW_WHEN_TRANSLATED, GETPPID):
            assert thread.run(calls, 1_000_000).regret < 2


@pytest.mark.parametrize("length", [300, 3000, 10_000, 30_000])
def test_short_phases_do_not_keep_the_policy_busy(machine, length):
    calls = GETPPID * length + loop(1500, 10, 12) * length
    assert warm(machine, calls).run(calls, 20_000_000).regret < 1


def test_a_site_is_dropped_if_the_thread_is_quicker_without(machine):
    calls = GETPPID * 9 + [Call(1, 100, 500, 2000)]
    thread = warm(machine, calls)
    totals = thread.run(calls, WARM_UP)
    assert thread.state.follow & 0b11 == 0b01
    assert totals.priced < 0.85 * min(totals.stock, totals.eager)


@pytest.mark.parametrize(("late_paths", "follow"), [(1000, 0b11), (10**9, 0b01)])
def test_a_site_in_tracing_code_is_dropped_only_if_it_stays_there(machine, late_paths, follow):
    """One path in ten is too few to hold up the thread's warm-up, as with nginx's recvfrom."""
    calls = GETPPID * 9 + [Call(1, 100, 500, 520)]
    thread = warm(machine, calls, late_site=1, late_paths=late_paths)
    assert (thread.state.stage, thread.state.follow & 0b11) == (Stage.RUNNING, follow)


def test_a_site_that_loses_on_its_own_is_kept_if_the_thread_is_quicker_with(machine):
    calls = GETPPID * 9 + [Call(1, 100, 500, 900)]
    thread = warm(machine, calls, aftermath=800)
    assert thread.state.follow & 0b11 == 0b11


@pytest.mark.parametrize(
    "calls",
    [HAND_BACK, SLOW_WHEN_TRANSLATED, loop(100, 50, 50_000), server(1.35), loop(100, 10**6, 10**6)],
    ids=["hand-back", "slow", "very slow", "server", "compute"],
)
def test_a_loser_pays_little_in_ten_seconds_warm_up_included(machine, calls):
    assert machine.start().run_for(calls, 10).regret < 1


def test_a_loser_is_tried_ever_more_rarely(machine):
    thread = machine.start(traced_paths=OPTIMISED, fragments=0)
    surveys = [thread.run_for(SLOW_WHEN_TRANSLATED, 10).surveys for _ in range(4)]
    assert surveys[0] > 2 * surveys[-1]


def test_a_thread_with_few_syscalls_is_never_surveyed(machine):
    assert machine.start().run(loop(100, 100_000, 100_000), WARM_UP).surveys == 0


def test_a_winner_s_sites_are_reviewed_in_the_end(machine):
    assert warm(machine, GETPPID).run(GETPPID, 30 * WARM_UP).surveys > 0


def test_code_that_is_traced_again_is_not_judged_meanwhile(machine):
    thread = warm(machine, GETPPID)
    thread.process.traced_paths, thread.process.fragments = 0, 3
    thread.run(GETPPID, 2000)
    assert thread.state.stage == Stage.WARMING
    assert thread.run(GETPPID, WARM_UP).trial_windows and thread.state.stage == Stage.RUNNING


@pytest.mark.parametrize(("late_paths", "is_tried_again"), [(1200, False), (15_000, True)])
def test_a_winner_is_tried_again_only_if_rare_code_lasts(machine, late_paths, is_tried_again):
    thread = warm(machine, GETPPID)
    thread.process.late_paths = late_paths
    assert bool(thread.run(GETPPID, 100_000).trial_windows) == is_tried_again
    assert thread.state.stage == Stage.RUNNING and not thread.process.late_paths


def test_bursts_of_rare_code_do_not_keep_a_close_trial_from_ending(machine):
    """As when a proxy's clients all connect anew, time after time."""
    calls = noisy(loop(3000, 2000, 2125), 1)
    thread = machine.start(traced_paths=OPTIMISED, fragments=0, price=400)
    thread.run(calls, 1000)
    for _ in range(20):
        thread.process.late_paths = 80
        totals = thread.run(calls, 3000)
    assert thread.state.totals.trial_windows and not totals.trial_windows


def test_a_trial_waits_for_a_few_paths_that_are_about_to_be_optimised(machine):
    """One in 16 is too few to count as unready, and too dear for the thread to win meanwhile."""
    thread = machine.start(traced_paths=OPTIMISED, fragments=0, price=500, late_gaps=15)
    thread.process.late_paths = 1000
    thread.run(loop(100, 3000, 3200), 40_000)
    assert thread.state.stage == Stage.RUNNING


def test_a_dear_start_is_not_taken_for_a_gain(machine):
    thread = machine.start(traced_paths=OPTIMISED, fragments=0)
    thread.run(loop(1000, 10, 12), 256)
    totals = thread.run(GETPPID, 1000)
    assert totals.bypassed and totals.saved <= totals.stock_real - totals.real


def test_a_warm_up_that_never_ends_is_given_up(machine):
    totals = machine.start(fragments=10**6).run_for(GETPPID, 60)
    assert totals.priced < 1.01 * totals.stock and totals.requests <= 1024


def test_a_thread_with_little_to_gain_asks_nothing_of_the_daemon(machine):
    assert machine.start().run_for(server(1), 10).requests == 0


def test_constant_hand_backs_are_not_optimised(machine):
    assert machine.start(fragments=1).run(HAND_BACK, 300_000).requests == 1


def test_the_hundredth_child_starts_with_what_the_first_found(machine):
    calls = GETPPID * 9 + [Call(1, 100, 500, 2000)]
    first = warm(machine, calls, program=7)
    for seed in range(100):
        child = machine.start(seed, program=7, traced_paths=OPTIMISED, fragments=0)
        totals = child.run(calls, 5000)
        child.end()
        assert (totals.surveys, totals.trial_windows) == (0, 0)
        assert child.state.follow == first.state.follow and totals.share > 0.8


@pytest.mark.parametrize("seed", range(4))
def test_a_recalled_finding_is_checked_soon_if_the_work_is_dearer(machine, seed):
    """As when one program reads a disk, and is then run again to sum what it reads."""
    warm(machine, noisy(loop(3000, 10, 12), seed), program=7, price=400).end()
    thread = machine.start(seed, program=7, price=400, traced_paths=OPTIMISED, fragments=0)
    totals = thread.run(loop(3000, 500, 1100), 12_000)
    assert totals.surveys == 0 and thread.state.stage == Stage.RESTING


def is_recalled(machine, program):
    thread = machine.start(program=program, traced_paths=OPTIMISED, fragments=0)
    return thread.run(GETPPID, 5000).surveys == 0


def test_the_finding_that_was_used_longest_ago_is_forgotten_first(machine):
    for program in range(1, 131):
        machine.start(program, traced_paths=OPTIMISED, fragments=0).run(GETPPID, 20_000)
        assert is_recalled(machine, 1)
    assert is_recalled(machine, 129) and not is_recalled(machine, 2)


def test_a_run_that_ends_undecided_does_not_erase_a_winner(machine):
    brief = machine.start(program=7)
    brief.run(GETPPID, 1000)
    warm(machine, GETPPID, program=7)
    brief.end()
    assert is_recalled(machine, 7)


def test_a_restarted_loser_is_tried_again_only_when_its_runs_have_paid_for_it(machine):
    tries = []
    for seed in range(300):
        thread = machine.start(seed, program=7)
        tries.append(thread.run_for(SLOW_WHEN_TRANSLATED, 0.2).requests > 0)
        thread.end()
    assert tries[0] and not any(tries[1:30]) and 2 <= sum(tries) <= 8


@pytest.mark.parametrize(
    ("calls", "differences"),
    [
        (GETPPID, {}),
        (loop(1000, 500, 500), {"program": 8}),
        (SLOW_WHEN_TRANSLATED, {"price": 4000}),
    ],
    ids=["workload", "program", "price"],
)
def test_a_finding_does_not_hold_for_another(machine, calls, differences):
    warm(machine, SLOW_WHEN_TRANSLATED, program=7).end()
    assert warm(machine, calls, **{"program": 7} | differences).state.stage == Stage.RUNNING


def test_a_new_price_takes_effect_in_a_thread_that_rests(machine):
    thread = warm(machine, SLOW_WHEN_TRANSLATED)
    thread.process.price = 4000
    thread.run(SLOW_WHEN_TRANSLATED, 30_000)
    assert thread.state.stage == Stage.RUNNING


def test_time_with_the_hook_off_is_not_held_against_translation(machine):
    thread = warm(machine, GETPPID)
    for _ in range(20):
        thread.process.switched_off = True
        thread.run(GETPPID, 100_000)
        thread.process.switched_off = False
        assert thread.run(GETPPID, 6000).trial_windows == 0


@pytest.mark.parametrize("price", PRICES)
@pytest.mark.parametrize(
    "stream",
    [lambda: GETPPID, lambda: noisy(server(1), 1), lambda: recorded("redis", 1)],
    ids=["getppid", "noisy", "recorded"],
)
def test_the_measured_gain_is_the_real_one_whatever_the_price(machine, stream, price):
    thread = machine.start(price=price, traced_paths=OPTIMISED, fragments=0)
    thread.run(stream(), 5_000_000)
    totals = thread.end()
    error = abs(totals.saved - (totals.stock_real - totals.real))
    assert totals.comparisons and totals.measured > 0.999 * totals.real
    assert error < 0.02 * totals.stock_real
    assert error <= totals.margin + totals.real // 1000
    assert totals.margin < 0.15 * totals.real


@pytest.mark.parametrize("seed", range(40))
def test_any_stream_leaves_the_arithmetic_defined(machine, seed):
    """The library is built to end the process at an overflow or a division by zero."""
    generator = random.Random(seed)

    def ns():
        return int(10 ** generator.uniform(-1, 9))

    thread = machine.start(seed)
    for _ in range(30):
        if generator.random() < 0.2:
            thread.process.measured, thread.process.price = (ns() % 10**6 + 1 for _ in range(2))
        calls = [
            Call(generator.randrange(4), ns(), ns(), ns()) for _ in range(generator.randint(1, 3))
        ]
        thread.run(calls, generator.randrange(1, 60_000))
    totals = thread.end()
    assert 0 < totals.measured <= totals.real
