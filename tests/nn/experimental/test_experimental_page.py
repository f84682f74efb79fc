"""docs/experimental.md: the trials behind its table."""

import random

import pytest

import grilly_nn as nn
from examples import experimental_capacity as capacity
from support import running_in


@pytest.fixture(autouse=True)
def on_host():
    with running_in("cpu"):
        yield


def test_the_trials_succeed_below_capacity_and_fail_beyond(monkeypatch):
    monkeypatch.setattr(capacity, "VOCABULARY", 40)
    monkeypatch.setattr(capacity, "TIMELINE_STEPS", 2)
    random.seed(0)
    nn.manual_seed(0)
    words = capacity.Words()
    assert capacity.routing(30) == [True] * 16 != capacity.routing(50)
    for trial in (capacity.state, words.sentence, words.relation):
        assert trial(8) == [True] * 8
    assert capacity.Timeline().summary(1) == [True] * 8
