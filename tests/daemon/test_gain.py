import pytest

from ub_daemon.module import gain
from ub_daemon.module.gain import Gain, briefly, in_full


@pytest.fixture
def kind(monkeypatch):
    return lambda name: monkeypatch.setattr(gain, "clock_kind", lambda: name)


def test_the_saving_is_a_share_of_the_native_time(kind):
    kind("hardware")
    report = Gain(2 * 10**9, 10**9, 10**8, 6).plus(Gain(10**9)).report()
    assert in_full(report) == "25.0% (23.1% to 26.8%), or 1.000 s"
    assert briefly(report) == "25.0% +-1.9"


def test_a_loss_is_negative_and_a_wild_margin_stays_a_range(kind):
    kind("emulated")
    report = Gain(1000, -200, 5000, 6).report()
    assert report["low_percent"] < report["saved_percent"] == -25 < report["high_percent"]
    assert in_full(report).endswith("[emulated]") and briefly(report).endswith("[emulated]")


def test_nothing_is_claimed_without_a_comparison():
    report = Gain(measured_ns=5, saved_ns=1).report()
    assert report is None and in_full(report) == briefly(report) == "not measured"
