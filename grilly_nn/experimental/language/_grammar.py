"""Cuts English into words, and guesses their roles from word lists."""

import re
from collections.abc import Sequence

import grilly_nn.experimental._checks as _checks


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ROLES = (
    "SUBJ", "VERB", "OBJ", "IOBJ", "ADJ", "ADV", "DET",
    "PREP", "POBJ", "AUX", "COMP", "REL", "ROOT", "PUNCT",
)  # fmt: skip

COPULAS = _words("am is are was were")
_LISTED = {
    "DET": _words("a an the this these those my your his her its our their some each every no"),
    "PREP": _words(
        "about after at before behind between by during for from in into near of on over through"
        " to under with without"
    ),
    "AUX": _words("be been can could did do does may might must shall should will would"),
    "REL": _words("that which who whom whose"),
    "ADV": _words("again also always here never not now often soon there too very"),
    "ADJ": _words(
        "bad big black blue brown cold fast good green happy heavy hot large lazy little long new"
        " old quick red sad short slow small white young"
    ),
}
_ROLE_OF = {word: role for role, words in _LISTED.items() for word in words}
_TOKEN = re.compile(r"\w+(?:(?:['-]|(?<=\d)[.,](?=\d))\w+)*|[^\w\s]")


def tokens(name: str, sentence: str | Sequence[str]) -> list[str]:
    """The lower-case words and punctuation marks of a text, or the lower-case items of a list."""
    words = [word.lower() for word in _checks.strings(name, sentence)]
    if isinstance(sentence, str):
        return _TOKEN.findall(words[0].replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    if not words:
        raise ValueError(f"{name}: a sentence has no words")
    return words


def is_punctuation(word: str) -> bool:
    return not any(map(str.isalnum, word))


def checked_roles(name: str, roles: str | Sequence[str]) -> list[str]:
    """A list of roles, or a string of them with spaces between."""
    listed = roles.split() if isinstance(roles, str) else _checks.strings(name, roles)
    for role in listed:
        if role not in ROLES:
            raise ValueError(f"{name}: {role!r} is none of the roles {', '.join(ROLES)}")
    return listed


def guessed_roles(words: Sequence[str]) -> list[str]:
    """Listed words get their list's role. The others become subject, verb and object in turn."""
    roles, unfilled, after_preposition = [], ["SUBJ", "VERB", "OBJ"], False
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if is_punctuation(word):
            role = "PUNCT"
        elif word in _ROLE_OF:
            role = _ROLE_OF[word]
            after_preposition |= role == "PREP"
        elif word in COPULAS:
            role = "AUX" if following.endswith(("ing", "ed")) and len(following) > 4 else "VERB"
        elif word.endswith("ly") and len(word) > 5 and "SUBJ" not in unfilled:
            role = "ADV"
        elif after_preposition:
            role, after_preposition = "POBJ", False
        else:
            role = unfilled[0] if unfilled else "COMP"
        if role in unfilled:
            unfilled.remove(role)
        roles.append(role)
    return roles
