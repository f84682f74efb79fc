"""Which of a program's calls made data cross between the host and a device."""

import itertools
import linecache
import os
import sys
import textwrap
from collections import defaultdict
from collections.abc import Callable, Mapping
from types import CodeType, FrameType
from typing import Any

from grilly import _native

_WIDEST_CALL = 60

# Code, and the offset of an instruction in it.
_Place = tuple[CodeType, int]


def _described(place: _Place | None) -> str:
    if place is None:
        return "outside the program"
    code, offset = place
    first, last, start, end = next(itertools.islice(code.co_positions(), offset // 2, None))
    line = linecache.getline(code.co_filename, first or 0).encode()
    text = line[start : end if last == first else None].decode()
    shown = textwrap.shorten(text, _WIDEST_CALL, placeholder=" ...")
    return f"{os.path.basename(code.co_filename)}:{first}: {shown}"


class Crossings:
    """Each transfer counts for the innermost expression of the program's that is being run."""

    def __init__(self, is_own: Callable[[Mapping[str, Any]], bool]) -> None:
        self._is_own = is_own
        self._own_files: dict[str, bool] = {}
        # For each place and direction, the number of transfers and their bytes.
        self._tallies: dict[tuple[_Place | None, bool], list[int]] = defaultdict(lambda: [0, 0])

    def watch(self) -> None:
        _native.watch_transfers(self._note)

    def _place(self, frame: FrameType | None) -> _Place | None:
        while frame is not None:
            file = frame.f_code.co_filename
            if file not in self._own_files:
                self._own_files[file] = self._is_own(frame.f_globals) and os.path.isfile(file)
            if self._own_files[file]:
                return frame.f_code, frame.f_lasti
            frame = frame.f_back
        return None

    def _note(self, is_upload: bool, size_bytes: int) -> None:
        tally = self._tallies[self._place(sys._getframe()), is_upload]
        tally[0] += 1
        tally[1] += size_bytes

    def lines(self, are_uploads: bool) -> list[str]:
        """One for each call, the heaviest first."""
        # An expression can have several instructions.
        merged: dict[str, tuple[int, int]] = {}
        for (place, is_upload), (count, size_bytes) in list(self._tallies.items()):
            if is_upload == are_uploads:
                earlier = merged.get(call := _described(place), (0, 0))
                merged[call] = earlier[0] + size_bytes, earlier[1] + count
        ordered = sorted(merged.items(), key=lambda item: item[1], reverse=True)
        return [f"{count:,}, of {size:,} bytes, at {call}" for call, (size, count) in ordered]
