"""Judges an entry by its samples."""

import functools
import warnings
from typing import NamedTuple

import torch

from conformance.pytorch.comparison import difference, has_values
from conformance.pytorch.entries import Entry
from conformance.pytorch.evaluation import expected_of, outcome_of
from conformance.pytorch.libraries import Library, Precise


class Verdict(NamedTuple):
    kind: str  # pass, missing, raises or wrong; or skipped, if PyTorch itself runs no sample
    failures: list[str]  # the wrong samples first
    compared: int = 0
    in_form_only: int = 0  # of those, the random or uninitialised ones


def judge(entry: Entry, library: Library, most: int | None) -> Verdict:
    is_helper = getattr(getattr(entry.info, "op", None), "__name__", "") == "<lambda>"
    if library.find(entry.name) is None and not (is_helper and Library().find(entry.name) is None):
        return Verdict("missing", [])
    wrong, raised, compared, in_form_only = [], [], 0, 0
    torch.manual_seed(0)
    with warnings.catch_warnings(action="ignore"):
        for sample in list(entry.samples(most)):
            if (expected := expected_of(sample, Library())) is None:
                continue
            compared += 1
            in_form_only += not has_values(expected, entry.info)
            try:
                actual = outcome_of(sample, library, expected)
            except Exception as error:
                raised.append(f"{sample.description}: {error!r:.200}")
                continue
            precise = functools.partial(expected_of, sample, Precise())
            if found := difference(actual, expected, precise, entry.info):
                wrong.append(f"{sample.description}: {found}")
    kind = "wrong" if wrong else "raises" if raised else "pass" if compared else "skipped"
    return Verdict(kind, wrong + raised, compared, in_form_only)
