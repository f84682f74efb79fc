"""Words and sentences against NumPy, and the way back from a vector."""

import numpy as np
import pytest

from experimental_support import (
    DIM,
    assert_near,
    code,
    convolve,
    correlate,
    cosine,
    gaussian,
    unit,
    unitary,
)
from grilly_nn.experimental import _codes
from grilly_nn.experimental.language import (
    ROLES,
    InstantLanguage,
    ResonatorParser,
    SentenceEncoder,
    SVCEntry,
    WordEncoder,
)
from support import counting, run_python, running_in

pytestmark = pytest.mark.usefixtures("fused")

CAPITALS = [("france", "paris"), ("peru", "lima"), ("japan", "tokyo")]


def word_vector(word):
    padded = ["", *word, ""]
    trigrams = zip(padded, padded[1:], padded[2:], strict=False)
    return unitary(
        sum(convolve(*(gaussian(f"slot {n}", x) for n, x in enumerate(it))) for it in trigrams)
    )


def sentence_vector(text, roles="SUBJ VERB OBJ"):
    pairs = enumerate(zip(text.split(), roles.split(), strict=True))
    terms = [convolve(word_vector(x), code("role", r), code("position", n)) for n, (x, r) in pairs]
    return unit(sum(terms))


def test_words_bundle_their_trigrams(monkeypatch):
    # Several blocks, of words that differ in length.
    monkeypatch.setattr(_codes, "_BLOCK_ELEMENTS", 2 * 7 * DIM)
    encoder, words = WordEncoder(DIM), ["walking", "a", "Walked", "form", "from", "a"]
    vectors = encoder.encode(words)
    assert_near(vectors, [word_vector(word.lower()) for word in words])
    assert list(encoder.vocabulary) == ["walking", "a", "walked", "form", "from"]
    assert cosine(vectors[0], vectors[2]) > 0.2 > abs(cosine(vectors[3], vectors[4]))
    assert_near(encoder.encode("naïve", remember=False), word_vector("naïve"))
    assert len(encoder.vocabulary) == 5
    assert_near(WordEncoder(DIM, use_ngrams=False).encode("Cat"), code("word", "cat"))


def test_vectors_agree_with_another_process():
    program = f"""
        from grilly_nn.experimental.language import InstantLanguage
        print(*InstantLanguage({DIM}).learn_sentence("dog bites man").tolist())
    """
    done = run_python(program, PYTHONHASHSEED=1, GRILLY_DEVICE="cpu", GRILLY_STRICT=0)
    theirs = np.array(done.stdout.split(), float)
    assert_near(InstantLanguage(DIM).learn_sentence("dog bites man"), theirs)


def test_a_relation_recalls_its_pairs_and_does_not_generalise():
    language = InstantLanguage(DIM)
    expected = unit(sum(correlate(word_vector(b), word_vector(a)) for a, b in CAPITALS))
    assert_near(language.learn_relation("capital", CAPITALS), expected)
    language.learn_relation("coin", [("peru", "sol"), ("japan", "yen"), ("italy", "euro")])
    language.word_encoder.encode("rome")
    for country, capital in CAPITALS:
        (word, similarity), *others = language.query_relation(country, "capital")
        assert (word, len(others)) == (capital, 4)
        assert_near(similarity, cosine(convolve(word_vector(country), expected), word_vector(word)))
    assert language.query_relation("italy", "capital")[0][1] < 0.2
    assert language.analogy("peru", "sol", "japan")[0][0] == "yen"
    assert language.analogy("peru", "lima", "japan")[0][0] == "tokyo"
    assert language.analogy("man", "king", "woman") == []


def test_sentences_bind_words_roles_and_positions():
    encoder = SentenceEncoder(WordEncoder(DIM))
    vectors = encoder.encode_batch(["Dog bites man", ["go", "!"]], [None, ["ROOT", "PUNCT"]])
    assert_near(vectors, [sentence_vector("dog bites man"), sentence_vector("go !", "ROOT PUNCT")])


@pytest.mark.parametrize(
    ("text", "roles"),
    [
        ("The old dog quickly bites a man.", "DET ADJ SUBJ ADV VERB DET OBJ PUNCT"),
        ("cats are sleeping on the mat", "SUBJ AUX VERB PREP DET POBJ"),
        ("Lima is a city", "SUBJ VERB DET OBJ"),
    ],
)
def test_roles_are_guessed(text, roles):
    assert SentenceEncoder(WordEncoder(DIM)).guess_roles(text) == roles.split()


def test_word_order_is_decoded():
    language = InstantLanguage(DIM)
    texts = "dog bites man", "man bites dog"
    for text, vector in zip(texts, language.sentence_encoder.encode_batch(texts), strict=True):
        words, roles, similarities = zip(*language.parse_sentence(vector), strict=True)
        assert (words, roles) == (tuple(text.split()), ("SUBJ", "VERB", "OBJ"))
        noisy = correlate(sentence_vector(text), convolve(code("role", "OBJ"), code("position", 2)))
        assert_near(similarities[2], cosine(noisy, word_vector(words[2])))
    assert language.parse_sentence(code("any", "noise")) == []
    assert language.parse_sentence(np.zeros(DIM)) == []


def test_eight_words_are_recovered_from_a_vocabulary_of_a_thousand():
    generator = np.random.default_rng(0)
    letters = list("abcdefghijklmnopqrstuvwxyz")
    vocabulary = ["".join(generator.choice(letters, 5 + n % 3)) for n in range(1000)]
    encoder = SentenceEncoder(WordEncoder(DIM))
    with counting() as counts:
        encoder.word_encoder.encode(vocabulary)
    assert len(encoder.word_encoder.vocabulary) == 1000
    assert counts["dispatches"] < 200 and counts["host_ops"] == counts["downloads"] == 0
    words, roles = vocabulary[100:900:100], ROLES[3:11]
    parsed = ResonatorParser(encoder).parse(encoder.encode(words, roles), 8)
    assert [found[:2] for found in parsed] == list(zip(words, roles, strict=True))


@running_in("cpu")
def test_a_long_sentence_takes_several_blocks_of_positions():
    language, words = InstantLanguage(DIM), list("abcdefghijk")
    assert [found.word for found in language.parse_sentence(words, 11)] == words


def test_templates_are_filled():
    generator = InstantLanguage(DIM).generator
    fillers = {"OBJ": "man", "DET": ["the", "a"], "SUBJ": "dog", "VERB": "bites", "PUNCT": "."}
    template = "DET SUBJ VERB DET OBJ PUNCT"
    sentence = generator.generate(fillers, template)
    assert sentence.text == "the dog bites a man."
    assert_near(sentence.vector, sentence_vector("the dog bites a man .", template))
    assert fillers["DET"] == ["the", "a"]


def test_sentences_are_found_and_topics_accumulate():
    language = InstantLanguage(DIM)
    assert language.find_similar_sentences("dogs chase cats") == []
    entries = [
        SVCEntry("dogs chase cats", "dogs", "chase", "cats", "pets"),
        SVCEntry("fell the rain", "the rain", "fell", "", "weather"),
        SVCEntry("dogs eat meat", "dogs", "eat", "meat", "pets"),
    ]
    assert (language.ingest_svc(entries[:2]), language.ingest_svc(iter(entries[2:]))) == (2, 1)
    pets = unit(sentence_vector("dogs chase cats") + sentence_vector("dogs eat meat"))
    assert_near(language.topic_prototype("pets"), pets)
    weather = sentence_vector("fell the rain", "VERB DET SUBJ")
    assert_near(language.topic_prototype("weather"), weather)
    assert language.find_topics("dogs like bones")[0][0] == "pets"
    found = language.find_similar_sentences("dogs chase birds")
    assert [text for text, _ in found] == ["dogs chase cats", "dogs eat meat", "fell the rain"]
    assert "birds" not in language.word_encoder.vocabulary
    vector = language.learn_sentence("dogs eat meat", "ROOT COMP REL")
    (text, similarity), *others = language.find_similar_sentences(vector)
    assert (text, round(similarity, 4), len(others)) == ("dogs eat meat", 1, 2)


@running_in("cpu")
def test_bad_input_changes_nothing():
    language = InstantLanguage(DIM)
    good = SVCEntry("dogs eat meat", "dogs", "eat", "meat", "pets")
    for error, message, call in [
        (ValueError, "blank", lambda: language.word_encoder.encode(["dog", ""])),
        (TypeError, "string", lambda: language.word_encoder.encode(b"dog")),
        (ValueError, "shape", lambda: language.word_encoder.find_closest(np.ones(3))),
        (ValueError, "top_k", lambda: language.find_similar_sentences("dog", 0)),
        (ValueError, "no words", lambda: language.learn_sentence([])),
        (ValueError, "none of the roles", lambda: language.learn_sentence("dog", "NOUN")),
        (ValueError, "1 roles for the 2", lambda: language.learn_sentence("dog bites", "SUBJ")),
        (ValueError, "one pair", lambda: language.learn_relation("none", [])),
        (ValueError, "pairs", lambda: language.learn_relation("flat", ["ab", "cd"])),
        (KeyError, "not been learned", lambda: language.query_relation("dog", "none")),
        (ValueError, "no word is known", lambda: language.parse_sentence(np.ones(DIM))),
        (ValueError, "1 of VERB", lambda: language.generator.generate({"SUBJ": "dog"})),
        (TypeError, "SVCEntry", lambda: language.ingest_svc([good, "dogs eat"])),
        (ValueError, "blank", lambda: language.ingest_svc([good, good._replace(text=" ")])),
        (KeyError, "topic", lambda: language.topic_prototype("pets")),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert len(language.word_encoder.vocabulary) == 0
