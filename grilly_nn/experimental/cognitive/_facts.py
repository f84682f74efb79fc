"""Triples of terms, and when two of them say the same."""

import dataclasses

import grilly_nn.experimental._checks as _checks
from grilly_nn._runtime._naming import public

ROLES = ("subject", "relation", "object")
MODALS = ("can", "could", "may", "might", "must", "should", "will", "would")
_IRREGULAR = {"am": "be", "is": "be", "are": "be", "has": "have"}


def stem(relation: str) -> str:
    """A relation without the ending of the third person, so that "causes" is "cause"."""
    verb, space, rest = relation.partition(" ")
    if verb in _IRREGULAR:
        verb = _IRREGULAR[verb]
    elif verb.endswith("ies") and len(verb) > 4:
        verb = verb[:-3] + "y"
    elif verb.endswith(("ches", "shes", "sses", "xes", "zzes", "oes")):
        verb = verb[:-2]
    elif verb.endswith("s") and not verb.endswith(("ss", "us")) and verb != "was":
        verb = verb[:-1]
    return verb + space + rest


@public("grilly_nn.experimental.cognitive")
@dataclasses.dataclass(frozen=True)
class Fact:
    """A claim, or with `negated` its denial. In a question, the unknown terms are None.

    Terms are kept in lower case, and `str` gives a sentence.

    >>> str(Fact("Rain", "causes", "drought", negated=True))
    'rain does not cause drought'
    """

    subject: str | None
    relation: str | None
    object: str | None
    negated: bool = False

    def __post_init__(self) -> None:
        _checks.instance("Fact, negated", self.negated, bool)
        for role in ROLES:
            if (term := getattr(self, role)) is not None:
                object.__setattr__(
                    self, role, " ".join(_checks.string("Fact", term).lower().split())
                )

    @property
    def missing(self) -> list[str]:
        """The roles that have no term."""
        return [role for role in ROLES if getattr(self, role) is None]

    def _terms(self) -> tuple[str | None, str | None, str | None]:
        """What is compared and encoded."""
        return self.subject, self.relation and stem(self.relation), self.object

    def __str__(self) -> str:
        subject, relation, thing = (getattr(self, role) or "?" for role in ROLES)
        if self.negated:
            verb, space, rest = relation.partition(" ")
            if stem(verb) in ("be", "was", "were", *MODALS):
                relation = f"{verb} not{space}{rest}"
            else:
                plural = verb == stem(verb) and stem(subject.split()[-1]) != subject.split()[-1]
                relation = f"{'do' if plural else 'does'} not {stem(relation)}"
        return f"{subject} {relation} {thing}"
