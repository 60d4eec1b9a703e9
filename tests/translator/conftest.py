import pytest
from differential import Differential

from ub_eval.silicon.machine import Machine
from ub_translator import contracts, pipeline


@pytest.fixture(autouse=True)
def checked_passes(monkeypatch):
    monkeypatch.setattr(pipeline, "observers", [contracts.check])


@pytest.fixture
def differential():
    with Machine() as machine:
        yield Differential(machine)
