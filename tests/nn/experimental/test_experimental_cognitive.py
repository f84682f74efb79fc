"""Facts, working memory and replies."""

import copy
import pickle

import numpy as np
import pytest

from experimental_support import DIM, assert_near, code, convolve, cosine, gaussian, unit
from grilly_nn.experimental import temporal
from grilly_nn.experimental.cognitive import (
    CapsuleEncoder,
    CognitiveController,
    Fact,
    Understander,
    WorkingMemory,
    WorldModel,
)
from support import running_in, sample

pytestmark = pytest.mark.usefixtures("fused")


def fact_vector(subject, relation, thing, negated=False):
    parts = code("subject", subject), code("relation", [relation, negated]), code("object", thing)
    return convolve(*parts)


def told(*statements):
    controller = CognitiveController(DIM)
    for statement in statements:
        controller.tell(statement)
    return controller


def test_capsules_are_a_fixed_projection():
    x, features = sample((3, DIM)), sample((3, 4), seed=1)
    projected = x @ np.stack([gaussian("capsule", row) for row in range(32)]).T
    encoder = CapsuleEncoder(DIM)
    assert_near(encoder.encode(x), unit(projected))
    assert_near(encoder.encode(x, features), unit(np.hstack([unit(projected[:, :28]), features])))


def test_working_memory_decays_attends_and_evicts():
    memory, vectors = WorkingMemory(DIM, capacity=3, decay_rate=0.5), sample((4, DIM))
    assert_near(memory.context_vector(), np.zeros(DIM))
    first = memory.add(vectors[0], "first", "goal")
    memory.add(vectors[1], "second")
    memory.attend(first)
    memory.decay()
    memory.add(vectors[2], "third")
    memory.decay()
    assert [item.activation for item in memory.items] == pytest.approx([0.55, 0.25, 0.5])
    memory.add(vectors[3], "fourth", "focus")
    assert [item.content for item in memory.items] == ["first", "third", "fourth"]
    assert_near(memory.context_vector(), unit([0.55, 0, 0.5, 1] @ vectors))
    slow = WorkingMemory(DIM, capacity=1)
    slow.attend(slow.add(vectors[0]))
    slow.decay()
    assert slow.attended.activation == 1
    slow.add(vectors[1])
    assert slow.attended is None


def test_facts_are_bound_triples_and_coherence_is_a_difference():
    world, stored = WorldModel(DIM), [("rain", "cause", "floods"), ("sun", "melt", "ice")]
    assert not world.query_fact(*stored[0])
    assert world.check_coherence(*stored[0]) == (0, False, False)
    world.add_facts([Fact(*terms) for terms in stored])
    world.add_fact("Rain", "causes", "floods")
    assert len(world.facts) == 2
    assert_near(world.encode(world.facts), [fact_vector(*terms) for terms in stored])
    facts, denials = (np.stack([fact_vector(*x, no) for x in stored]) for no in (False, True))
    for claim, verdict in [
        (("rain", "cause", "floods", False), (True, False)),
        (("rain", "cause", "floods", True), (False, True)),
        (("floods", "cause", "rain", False), (False, False)),
        (("rain", "cause", "ice", False), (False, False)),
    ]:
        vector, found = fact_vector(*claim), world.check_coherence(*claim)
        assert_near(found.score, cosine(vector, facts).max() - cosine(vector, denials).max())
        assert found[1:] == verdict and world.query_fact(*claim) == verdict[0]
    world.add_fact("sun", "melts", "ice", negated=True)
    assert world.check_coherence("sun", "melts", "ice")[1:] == (False, True)


@running_in("cpu")
def test_clauses_are_read_as_triples():
    controller = told()
    controller.world.add_fact("new york", "lies on", "hudson")
    for text, expected in {
        "Rain causes floods.": ("rain", "causes", "floods"),
        "Acid rain causes the decay of stone": ("acid rain", "causes", "decay of stone"),
        "The old dog bites a man": ("old dog", "bites", "man"),
        "Rain doesn't cause drought": ("rain", "cause", "drought", True),
        "Ice is not warm": ("ice", "is", "warm", True),
        "Birds can't eat stones": ("birds", "can eat", "stones", True),
        "Can birds eat seeds?": ("birds", "can eat", "seeds"),
        "Pi is 3.14.": ("pi", "is", "3.14"),
        "Talk is about words": ("talk", "is", "about words"),
        "What does rain cause?": ("rain", "cause", None),
        "What do cats eat?": ("cats", "eat", None),
        "What causes floods?": (None, "causes", "floods"),
        "What does not cause floods?": (None, "cause", "floods", True),
        "Does New York lie on the Hudson?": ("new york", "lie on", "hudson"),
        "Is ice cold?": ("ice", "is", "cold"),
        "Is New York big?": ("new york", "is", "big"),
        "What's ice?": ("ice", "is", None),
        "What do you know about rain?": ("rain", None, None),
        "rain": ("rain", None, None),
        "What?": (None, None, None),
        "?": (None, None, None),
    }.items():
        assert controller.understander.parse(text) == Fact(*expected), text


@running_in("cpu")
def test_understanding_retrieves_three_facts_and_follows_causes():
    controller = told()
    links = [("clouds", "rain"), ("rain", "floods"), ("floods", "damage"), ("damage", "floods")]
    causes = [Fact(cause, "causes", effect) for cause, effect in links]
    others = [Fact("rain", "is", "wet"), Fact("rain", "causes", "drought", True)]
    controller.world.add_facts([*causes, *others, Fact("sun", "causes", "heat")])
    found = controller.understander.understand("What does rain cause?")
    assert found.retrieved == [causes[1], others[1], others[0]]
    assert found.consequences == causes[1:]
    assert (found.missing, found.is_question) == (["object"], True)
    assert [item.slot for item in controller.memory.items] == ["retrieved"] * 3 + ["focus"]
    stated = controller.understander.understand("Rain causes floods")
    assert_near(stated.vector, fact_vector("rain", "cause", "floods"))


def test_it_names_floods_ranks_the_denial_lower_and_admits_ignorance():
    controller = told("Rain causes floods.")
    assert controller.process("What does rain cause?") == "Rain causes floods."
    claims = ["rain does not cause floods", "snow causes floods", "rain causes floods"]
    ranking = controller.simulator.rank(claims)
    assert [text for text, _ in ranking] == claims[::-1]
    claim, denial = (fact_vector("rain", "cause", "floods", no) for no in (False, True))
    context = unit(claim + fact_vector("rain", "cause", None))
    expected = (1 - cosine(claim, denial) + (1 + cosine(claim, context)) / 2) / 2
    assert_near(controller.simulator.score(claims[2]), expected)
    for text in ("What does snow cause?", "Does snow cause floods?", "Tell me about snow"):
        assert controller.process(text) is None
    controller.confidence_threshold = 0.99
    assert controller.process("What does rain cause?") is None


def test_replies_address_the_question_whatever_came_before():
    with running_in("cpu"):
        controller = told(
            "Rain causes mud", "Rain causes floods", "Rain is wet", "Dogs do not cause rain",
            "Rain does not cause drought",
        )  # fmt: skip
        for text, reply in {
            "Does rain cause mud?": "Rain causes mud.",
            "Does rain cause floods?": "Rain causes floods.",
            "What causes mud?": "Rain causes mud.",
            "Rain never causes mud.": "Rain causes mud.",
            "Rain causes drought.": "Rain does not cause drought.",
            "What does rain not cause?": "Rain does not cause drought.",
            "Do dogs cause rain?": "Dogs do not cause rain.",
            "What is rain?": "Rain is wet.",
            "Tell me about floods": "Rain causes floods.",
            "What do floods cause?": None,
            "What does rain eat?": None,
            "Does rain cause joy?": None,
            "?": None,
        }.items():
            assert controller.process(text) == reply, text
        assert len(controller.world.facts) == 5


@running_in("cpu")
def test_a_validator_filters_replies():
    controller, world = told("Rain causes floods"), temporal.TemporalWorldModel(DIM)
    world.set_state(0, {"dam": False})
    validator = temporal.TemporalDecisionValidator(world, temporal.CounterfactualReasoner(world))
    validator.add_exclusion({"dam": True}, {"floods": True})
    controller.use_validator(validator, lambda fact: {fact.object: True})
    assert controller.process("What does rain cause?") == "Rain causes floods."
    world.set_state(1, {"dam": True})
    assert controller.process("What does rain cause?") is None


def test_copies_and_pickles_keep_what_was_stored():
    with running_in("cpu"):
        world = temporal.TemporalWorldModel(DIM)
        world.set_state(0, {"dam": False})
        original = told("Rain causes floods"), world
        for controller, twin in (copy.deepcopy(original), pickle.loads(pickle.dumps(original))):
            assert controller.process("What causes floods?") == "Rain causes floods."
            assert twin.timeline == world.timeline


@running_in("cpu")
def test_bad_input_changes_nothing():
    controller = told()
    world, memory = controller.world, controller.memory
    stray = WorkingMemory(DIM).add(np.ones(DIM))
    for error, message, call in [
        (ValueError, "semantic_dims", lambda: CapsuleEncoder(DIM, 8)),
        (ValueError, "shape", lambda: CapsuleEncoder(DIM).encode(np.ones(3))),
        (ValueError, "features", lambda: CapsuleEncoder(DIM).encode(np.ones(DIM), [1.0])),
        (ValueError, "capacity", lambda: WorkingMemory(DIM, 0)),
        (ValueError, "decay_rate", lambda: WorkingMemory(DIM, decay_rate=2)),
        (ValueError, "slot", lambda: memory.add(np.ones(DIM), slot="attic")),
        (ValueError, "shape", lambda: memory.add(np.ones((2, DIM)))),
        (ValueError, "not an item", lambda: memory.attend(stray)),
        (TypeError, "string", lambda: world.add_fact("rain", "is", 3)),
        (ValueError, "lacks its object", lambda: world.add_fact("rain", "is", None)),
        (TypeError, "Fact", lambda: world.add_facts([Fact("a", "b", "c"), ("a", "b", "c")])),
        (ValueError, "dims", lambda: Understander(controller.language, WorldModel(64), memory)),
        (ValueError, "no statement", lambda: controller.tell("Does rain cause floods?")),
        (ValueError, "no statement", lambda: controller.tell("rain")),
        (ValueError, "one clause", lambda: controller.tell("Rain causes mud. Ice is cold.")),
        (ValueError, "blank", lambda: controller.process("")),
        (TypeError, "list", lambda: controller.simulator.rank("rain causes floods")),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert world.facts == memory.items == []
