"""The variables and attributes that a piece of code names, and what it does with each."""

import dis
import enum
import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from types import CodeType


class Use(enum.IntFlag):
    READ = enum.auto()
    CALL = enum.auto()  # as a method, so an attribute of that name that is not callable is another
    APPEND = enum.auto()  # `name.append(...)` or `name["key"].append(...)`, which read no list
    STORE = enum.auto()


class Scope(enum.Enum):
    GLOBAL = enum.auto()
    CELL = enum.auto()
    ATTRIBUTE = enum.auto()
    IMPORT = enum.auto()


# Stands for a name that is computed.
ANY_NAME = "*"
ANY_USE = Use.READ | Use.STORE

_SCOPES = {
    "GLOBAL": Scope.GLOBAL,
    "NAME": Scope.GLOBAL,
    "DEREF": Scope.CELL,
    "CLASSDEREF": Scope.CELL,
    "ATTR": Scope.ATTRIBUTE,
    "METHOD": Scope.ATTRIBUTE,
}
_TAKE_A_NAME = frozenset({"getattr", "setattr", "hasattr", "delattr"})
_REACH_EVERY_ATTRIBUTE = frozenset({"vars", "__dict__", "__getattribute__", "attrgetter"})
_REACH_EVERY_GLOBAL = frozenset({"globals", "eval", "exec"})


def strings_in(value: object) -> Iterator[str]:
    """The text in a constant, any of which may be given to `getattr`."""
    if type(value) is str:
        yield from filter(str.isidentifier, value.split("."))
    elif type(value) in (tuple, frozenset):
        for item in value:  # type: ignore[attr-defined]
            yield from strings_in(item)


def _calls_method(instruction: dis.Instruction) -> bool:
    # Python 3.12 made LOAD_METHOD a flag of LOAD_ATTR, which only its description shows.
    is_flagged = instruction.opname == "LOAD_ATTR" and instruction.argrepr != instruction.argval
    return is_flagged or instruction.opname == "LOAD_METHOD"


def _appends(following: Sequence[dis.Instruction]) -> bool:
    is_subscript = [it.opname for it in following[:2]] == ["LOAD_CONST", "BINARY_SUBSCR"]
    method = following[2 if is_subscript and type(following[0].argval) is str else 0]
    return _calls_method(method) and method.argval in ("append", "extend")


def _literal_name(arguments: Sequence[dis.Instruction]) -> str:
    """The second argument of a call such as `getattr(a.b, "c")`."""
    rest = (it for it in arguments[1:] if it.opname != "LOAD_ATTR")
    name, after = next(rest, None), next(rest, None)
    if name and after and name.opname == "LOAD_CONST" and type(name.argval) is str:
        ends = after.opname in ("PRECALL", "CALL", "LOAD_CONST")
        return name.argval if ends else ANY_NAME
    return ANY_NAME


def _own_instructions(code: CodeType, libraries: frozenset[str]) -> Iterator[dis.Instruction]:
    is_in_library = False
    for instruction in dis.get_instructions(code):
        if instruction.opname == "EXTENDED_ARG":
            continue
        if instruction.opname not in ("LOAD_ATTR", "LOAD_METHOD"):
            is_in_library = instruction.opname == "LOAD_GLOBAL" and instruction.argval in libraries
        elif is_in_library:
            continue
        yield instruction


@functools.lru_cache(maxsize=4096)
def names_in(code: CodeType, libraries: frozenset[str]) -> dict[tuple[Scope, str], Use]:
    """It leaves out the attributes of the globals in `libraries`, as in `xp.random.normal`."""
    uses: dict[tuple[Scope, str], Use] = defaultdict(lambda: Use(0))
    instructions = list(_own_instructions(code, libraries))
    for at, instruction in enumerate(instructions):
        verb, _, noun = instruction.opname.partition("_")
        name = instruction.argval
        if verb == "IMPORT" and type(name) is str:
            uses[Scope.IMPORT if noun == "NAME" else Scope.ATTRIBUTE, name] |= Use.READ
        elif verb == "MATCH" and noun == "CLASS":
            uses[Scope.ATTRIBUTE, ANY_NAME] |= Use.READ
        elif instruction.opname == "LOAD_SUPER_ATTR":
            uses[Scope.ATTRIBUTE, name] |= Use.READ
        elif noun not in _SCOPES:
            continue
        elif verb != "LOAD":
            uses[_SCOPES[noun], name] |= Use.STORE
        else:
            appends = _appends(instructions[at + 1 : at + 4])
            use = Use.CALL if _calls_method(instruction) else Use.APPEND if appends else Use.READ
            uses[_SCOPES[noun], name] |= use
            if name in _TAKE_A_NAME:
                uses[Scope.ATTRIBUTE, _literal_name(instructions[at + 1 : at + 12])] |= ANY_USE
            if name in _REACH_EVERY_ATTRIBUTE:
                uses[Scope.ATTRIBUTE, ANY_NAME] |= ANY_USE
            if name in _REACH_EVERY_GLOBAL and _SCOPES[noun] is Scope.GLOBAL:
                uses[Scope.GLOBAL, ANY_NAME] = uses[Scope.ATTRIBUTE, ANY_NAME] = ANY_USE
    return dict(uses)
