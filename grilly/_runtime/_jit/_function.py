"""Decides whether a call is replayed, recorded or simply made."""

import functools
import threading
from collections.abc import Callable
from typing import Any

from grilly import _native
from grilly._native import Array
from grilly._runtime._device import Device, default_device
from grilly._runtime._jit._places import Check, Place
from grilly._runtime._jit._recorded import Call, Recorded
from grilly._runtime._jit._structure import Parts, Structure, flatten
from grilly._runtime._jit._tracing import tracing
from grilly._runtime._jit._values import is_immutable
from grilly._runtime._jit._watch import Watch
from grilly._runtime._recording import is_recording
from grilly._runtime._warnings import warn

_Way = Callable[[Call], Any]

# Each recording holds the memory of one call, so the least recently used are dropped.
_MOST_RECORDINGS = 16
# These differ in a setting, such as a dropout rate, whose old value may never come back.
_MOST_OF_ONE_SIGNATURE = 8
# A variable is fed once it has held more arrays than a program swaps among.
_MOST_BUFFERS = 3
# Recording stops once it has cost this much more than replays have earned.
_COST_IN_REPLAYS = 4
_MOST_DEBT = _MOST_RECORDINGS * _COST_IN_REPLAYS
# It starts again if, in a period of calls, what kept changing stands still for the first few.
_PERIOD_CALLS, _STILL_CALLS = 64, 8


def _form(value: Any) -> Structure | None:
    """The structure of a value that could be fed, which a tensor that collects gradients cannot."""
    structure = flatten(value, parts := Parts())
    can_be_fed = (
        all(type(x) is Array and x.device.kind != "host" for x in parts.arrays)
        and all(is_immutable(type(it)) for it in parts.constants)
        and not any(getattr(it, "requires_grad", False) and it.is_leaf for it in parts.objects)
    )
    return structure if parts.arrays and can_be_fed else None


class Jitted:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._lock = threading.RLock()
        self._recordings: list[Recorded] = []  # the most recently used first
        self._fed: dict[Structure, list[Place]] = {}  # by the structure of the arguments
        self._beside_cpu: Device | None = None  # where it works when its arguments are on `cpu`
        self._debt = 0
        self._plain_calls = 0  # since recording stopped
        self._last_change: tuple[Structure, list[Check]] = (), []
        self._last_arguments: dict[str, Structure] = {}
        self._warned = False

    def call(self, positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
        if not (is_recording() or _native.traps_errors() or _native.is_observed()):
            with self._lock:
                call = Call(self._function, positional, named)
                device = self._device_for(call)
                if device is None:
                    return self._find_device(call)
                if device.kind != "host" and (way := self._choose(call, device)):
                    return way(call)
        return self._function(*positional, **named)

    def _device_for(self, call: Call) -> Device | None:
        is_on_cpu = False
        for x in call.parts.arrays:
            if type(x) is Array:
                if x.device.kind != "host":
                    return x.device
                is_on_cpu = True
        device = default_device()
        return self._beside_cpu if is_on_cpu and device.kind != "host" else device

    def _find_device(self, call: Call) -> Any:
        """Makes the call, and looks for the device of the arrays that it reaches."""
        watch = Watch(call.parts.objects, ())
        for root in call.roots():
            watch.visit(*root)
        with tracing(watch):
            result = call.run()
        self._beside_cpu = next((it for it in watch.devices if it.kind != "host"), Device("cpu"))
        return result

    def _choose(self, call: Call, device: Device) -> _Way | None:
        """How to make the call, or None to leave it to the function."""
        if self._fed:
            call.feed(self._fed.get(call.structure, ()))
        alike = []
        for at, recorded in enumerate(self._recordings):
            if recorded.structure == call.structure and recorded.device is device:
                if recorded.fits(call):
                    self._recordings.insert(0, self._recordings.pop(at))
                    return self._repeat(call, recorded)
                alike.append(recorded)
        return self._record(call, device, alike)

    def _repeat(self, call: Call, recorded: Recorded) -> _Way | None:
        if recorded.notes is not None and not recorded.notes.launches.lost_an_input():
            recorded.is_repeated = True
            self._debt = max(self._debt - 1, 0)
            return recorded.replay
        if recorded.notes is None and recorded.is_repeated:
            if recorded.objection:
                self._warn_once(recorded.objection)
            return None
        del self._recordings[0]
        if recorded.notes is not None:
            return self._record(call, recorded.device, [])
        again = Recorded(call, recorded.device)
        again.is_repeated = True
        return functools.partial(self._keep, again, [])

    def _record(self, call: Call, device: Device, alike: list[Recorded]) -> _Way | None:
        if self._debt >= _MOST_DEBT and not self._has_settled(call, alike):
            return None
        if self._feeds_other_variables(call, alike):
            return lambda call: self.call(call.positional, call.named)
        self._debt = min(self._debt + _COST_IN_REPLAYS, _MOST_DEBT)
        self._last_arguments = {name: flatten(it, Parts()) for name, it in call.by_name().items()}
        return functools.partial(self._keep, Recorded(call, device), alike)

    def _keep(self, recorded: Recorded, alike: list[Recorded], call: Call) -> Any:
        result = recorded.record(call)
        dropped = alike[_MOST_OF_ONE_SIGNATURE - 1 :]
        kept = [it for it in self._recordings if it not in dropped]
        self._recordings = [recorded, *kept][:_MOST_RECORDINGS]
        structures = {it.structure for it in self._recordings} if self._fed else set()
        self._fed = {key: places for key, places in self._fed.items() if key in structures}
        return result

    def _feeds_other_variables(self, call: Call, alike: list[Recorded]) -> bool:
        """Starts to feed those whose arrays keep being replaced, as by `w = w - step`."""
        places = [place for place in call.fed if _form(place.read())]
        if len(alike) >= _MOST_BUFFERS:
            changes = [
                {place.identity for _, place in it.guard.failures()} for it in alike[:_MOST_BUFFERS]
            ]
            for check, place in alike[0].guard.failures():
                is_replaced = place.holder is not None and all(
                    place.identity in it for it in changes
                )
                if is_replaced and (form := _form(place.read())) and form == _form(check.expected):
                    places.append(place)
        if places == list(call.fed):
            return False
        self._fed[call.structure] = places
        self._recordings = [it for it in self._recordings if it.structure != call.structure]
        return True

    def _has_settled(self, call: Call, alike: list[Recorded]) -> bool:
        phase = self._plain_calls % _PERIOD_CALLS
        self._plain_calls += 1
        if phase == 0:
            failures = list(alike[0].guard.failures()) if alike else []
            self._last_change = call.structure, [check.renewed() for check, _ in failures]
            names = [place.name for _, place in failures] or [
                name
                for name, value in call.by_name().items()
                if flatten(value, Parts()) != self._last_arguments.get(name)
            ]
            what = f"`{names[0]}`" if names else "a setting or a state of its modules or optimizers"
            self._warn_once(f"{what} keeps changing. Keep what changes in an array of one shape")
            # Even a guard holds arrays. The newest is kept to tell what changes.
            self._recordings = [
                it for it in self._recordings if it.is_repeated or it not in alike[1:]
            ]
            for recorded in self._recordings:
                if not recorded.is_repeated:
                    recorded.release()
        structure, checks = self._last_change
        if phase != _STILL_CALLS or structure != call.structure:
            return False
        return all(check.holds() for check in checks)

    def _warn_once(self, reason: str) -> None:
        if not self._warned:
            self._warned = True
            name = getattr(self._function, "__name__", type(self._function).__name__)
            warn(f"jit: {name} runs without replays, because {reason}", RuntimeWarning)
