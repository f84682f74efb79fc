"""Times, rules, timelines and counterfactuals."""

import numpy as np
import pytest

import grilly_nn as nn
from experimental_support import DIM, assert_near, code, convolve, cosine, unit
from grilly_nn.experimental.temporal import (
    CausalChain,
    CounterfactualReasoner,
    TemporalDecisionValidator,
    TemporalEncoder,
    TemporalWorldModel,
)
from support import running_in

pytestmark = pytest.mark.usefixtures("fused")

RAINY = {"rain": True, "wet": False, "slippery": False}


@pytest.fixture
def on_host():
    """For logic on dicts, which needs many worlds and no shader."""
    with running_in("cpu"):
        yield


def time_vector(time):
    step = convolve(code("time", "step"), code("time", "step"))
    return np.fft.ifft(np.fft.fft(code("time", "origin")) * np.fft.fft(step) ** time).real


def state_vector(state):
    terms = [convolve(code("variable", key), code("value", int(x))) for key, x in state.items()]
    return unit(sum(terms))


def weather(probability=1.0):
    world = TemporalWorldModel(DIM)
    world.chain.add_rule("soak", {"rain": True}, {"wet": True}, probability)
    world.chain.add_rule("slick", {"wet": True}, {"slippery": True})
    world.set_state(0, RAINY)
    return world


def test_times_are_powers_of_a_unitary_step():
    encoder, times = TemporalEncoder(DIM), [0, 1, 2.5, 7]
    assert_near(encoder.encode_time(times), [time_vector(time) for time in times])
    x = code("any", "vector")
    assert_near(encoder.bind_with_time(x, 7), convolve(x, time_vector(7)))
    far = TemporalEncoder(DIM, max_time=10**6)
    assert_near(far.unbind_time(far.bind_with_time(x, 10**6), 10**6), x)
    assert abs(cosine(encoder.encode_time(999), encoder.encode_time(1000))) < 0.2


def test_states_are_bundles_of_variables_bound_with_values():
    chain, short = CausalChain(DIM), {"wet": 1.0}
    expected = [state_vector(RAINY), np.zeros(DIM), state_vector(short)]
    assert_near(chain.encode_state([RAINY, {}, short]), expected)
    assert_near(chain.encode_state({}), np.zeros(DIM))
    vector = chain.encode_state({"sky": "grey", "ground": "green", "level": "1"})
    assert chain.decode_variable(vector, "sky", ["green", "grey", None]) == "grey"
    assert chain.decode_variable(vector, "level", [1, "1"]) == "1"


def test_rules_see_the_starting_state_and_later_ones_win():
    chain = weather().chain
    dry = chain.add_rule("dry", {"sun": True}, {"wet": False})
    chain.add_rule("miracle", {}, {"wet": False}, probability=0)
    start = dict(RAINY)
    assert chain.propagate_forward(start) == RAINY | {"wet": True}
    assert chain.propagate_forward(start, steps=2) == dict.fromkeys(RAINY, True)
    assert chain.propagate_forward(start, steps=0) == start == RAINY
    assert not chain.propagate_forward(RAINY | {"sun": True}, steps=3)["wet"]
    assert chain.trace_causes("wet", False) == [dry]
    assert chain.trace_causes("rain", True) == []


def test_rules_fire_with_their_probability_from_the_seed(on_host):
    chain, runs = weather(0.3).chain, []
    for _ in range(2):
        nn.manual_seed(0)
        runs.append([chain.propagate_forward(RAINY)["wet"] for _ in range(400)])
    assert runs[0] == runs[1]
    assert abs(np.mean(runs[0]) - 0.3) < 0.07


def test_the_summary_fades_and_predictions_record_nothing():
    world = weather()
    predicted = world.predict_future(0, 2)
    assert [state.fired for state in predicted] == [("soak",), ("soak", "slick")]
    assert len(world.timeline) == 1 and world.get_state(2) == predicted[1]
    assert world.advance(2) == predicted
    summary = 0
    for state in world.timeline:
        assert_near(state.vector, state_vector(state.variables))
        summary = 0.9 * summary + convolve(state_vector(state.variables), time_vector(state.time))
    assert_near(world.summary, summary)
    assert world.chain.decode_variable(world.recall(0), "wet", [True, False]) is False
    assert world.chain.decode_variable(world.recall(2), "wet", [True, False]) is True


@pytest.mark.parametrize("recorded", [0, 2])
def test_removing_rain_removes_slippery_and_leaves_the_timeline(recorded):
    world = weather()
    world.advance(recorded)
    timeline, summary = world.timeline, world.summary.numpy().copy()
    reasoner = CounterfactualReasoner(world)
    branch = reasoner.intervene(0, "rain", False, until=2)
    assert [state.variables for state in branch] == [dict.fromkeys(RAINY, False)] * 3
    assert len(reasoner.intervene(0, "rain", False)) == recorded + 1
    result = reasoner.query_counterfactual(0, "rain", False, 2)
    assert result.factual["slippery"] and not result.counterfactual["slippery"]
    assert result.differences == dict.fromkeys(RAINY, (True, False))
    assert result.factual_rules == [(0, "soak"), (1, "soak"), (1, "slick")]
    assert result.counterfactual_rules == []
    result.factual.clear()
    assert world.timeline == timeline and timeline[0].variables == RAINY
    assert_near(world.summary, summary, atol=0)


def test_both_branches_share_their_draws(on_host):
    nn.manual_seed(0)
    outcomes = set()
    for _ in range(20):
        world = weather(0.3)
        # A rule that fires in one branch only must not shift the other rules' draws.
        world.chain.add_rule("dance", {"music": True}, {"tired": True}, 0.5)
        result = CounterfactualReasoner(world).query_counterfactual(0, "music", True, 3)
        assert result.differences.keys() <= {"music", "tired"}
        assert world.advance(3)[-1].variables == result.factual
        outcomes.add(result.factual["slippery"])
    assert outcomes == {False, True}


def test_records_overrule_draws_and_outside_events_happen_in_both_branches(on_host):
    nn.manual_seed(0)
    for soaked in [True, False] * 5:
        world = weather(0.5)
        world.set_state(1, {"wet": soaked, "slippery": False, "night": True})
        result = CounterfactualReasoner(world).query_counterfactual(0, "rain", False)
        assert result.counterfactual == {"wet": False, "slippery": False, "night": True}
        assert result.factual_rules == [(0, "soak")] * soaked


def test_a_decision_faces_three_checks():
    world = weather()
    world.set_state(3, dict.fromkeys(RAINY, False))
    world.add_constraint("safe", lambda state: not (state["slippery"] and state.get("driving")))
    validator = TemporalDecisionValidator(world, CounterfactualReasoner(world))
    validator.add_exclusion({"slippery": True}, {"picnic": True})

    def passed(time, decision, **options):
        result = validator.validate_decision(time, decision, **options)
        assert bool(result) == result.valid == (not result.violations)
        return result.confidence * 3

    assert passed(0, {"wet": True, "picnic": True}) == 3
    assert passed(3, {"picnic": True}) == 2
    assert passed(3, {"wet": True}) == 2
    assert passed(3, {"wet": False, "driving": True}) == 3
    assert passed(3, {"rain": True, "driving": True}, check_horizon=1) == 3
    assert passed(3, {"rain": True, "driving": True}, check_horizon=2) == 2
    assert passed(3, {"picnic": True, "wet": True, "driving": True}) == 0
    assert len(world.timeline) == 2


@running_in("cpu")
def test_bad_input_changes_nothing():
    world, empty = weather(), TemporalWorldModel(DIM)
    reasoner, timeline = CounterfactualReasoner(world), world.timeline
    for error, message, call in [
        (ValueError, "from 0 to 1000", lambda: world.encoder.encode_time(-1)),
        (ValueError, "from 0 to 1000", lambda: world.encoder.encode_time(float("nan"))),
        (ValueError, "from 0 to 1000", lambda: world.set_state(1001, RAINY)),
        (TypeError, "integer", lambda: world.set_state(0.5, RAINY)),
        (TypeError, "a value is", lambda: world.set_state(1, {"rain": [1]})),
        (ValueError, "NaN", lambda: world.set_state(1, {"rain": float("nan")})),
        (ValueError, "taken", lambda: world.chain.add_rule("soak", {}, {})),
        (ValueError, "probability", lambda: world.chain.add_rule("new", {}, {}, 1.5)),
        (ValueError, "steps", lambda: world.predict_future(0, -1)),
        (ValueError, "max_time", lambda: world.advance(10**9)),
        (ValueError, "no state", lambda: empty.predict_future(0, 1)),
        (TypeError, "callable", lambda: world.add_constraint("safe", True)),
        (ValueError, "before", lambda: reasoner.query_counterfactual(2, "rain", False, 1)),
        (ValueError, "another world", lambda: TemporalDecisionValidator(empty, reasoner)),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert world.timeline == timeline and len(world.chain.rules) == 2
