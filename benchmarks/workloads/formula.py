"""A row for one long elementwise formula: the flux of a real gas through a cell's face.

It has about 500 operations on float64, and dozens of named intermediates are alive at once.
"""

from typing import Any, NamedTuple

from benchmarks.checks import Arrays
from benchmarks.inputs import Inputs
from benchmarks.workloads.idioms import idiom, vectors

# A Redlich-Kwong gas of molecules that vibrate, in units where its gas constant is 1.
ATTRACTION = 0.1
COVOLUME = 0.05
VIBRATION_TEMPERATURE = 3.0


class Side(NamedTuple):
    density: Any
    velocity: Any  # across the face
    pressure: Any
    sound_speed: Any
    entropy: Any
    conserved: tuple[Any, ...]  # mass, the two momenta and energy
    fluxes: tuple[Any, ...]


def side(xp: Any, density: Any, normal: Any, tangential: Any, energy: Any) -> Side:
    """Return a state from its internal energy, whose temperature takes Newton's method."""
    volume = 1 / density
    free_volume = volume - COVOLUME
    binding = 1.5 * ATTRACTION / COVOLUME * xp.log(1 + COVOLUME * density)
    temperature = energy / 2.5
    for _ in range(6):
        coldness = VIBRATION_TEMPERATURE / temperature
        boltzmann = xp.exp(coldness)
        occupancy = 1 / (boltzmann - 1)
        bound = binding / xp.sqrt(temperature)
        residual = 2.5 * temperature + VIBRATION_TEMPERATURE * occupancy - bound - energy
        capacity = 2.5 + (coldness * occupancy) ** 2 * boltzmann + 0.5 * bound / temperature
        temperature = temperature - residual / capacity

    crowding = volume * (volume + COVOLUME)
    cohesion = ATTRACTION / (xp.sqrt(temperature) * crowding)
    repulsion = temperature / free_volume
    pressure = repulsion - cohesion
    by_temperature = (repulsion + 0.5 * cohesion) / temperature
    by_volume = cohesion * (2 * volume + COVOLUME) / crowding - repulsion / free_volume
    sound_speed = volume * xp.sqrt(temperature * by_temperature**2 / capacity - by_volume)
    entropy = xp.log(free_volume) + capacity * xp.log(temperature)

    mass_flux = density * normal
    total = density * (energy + 0.5 * (normal**2 + tangential**2))
    conserved = density, mass_flux, density * tangential, total
    fluxes = (
        mass_flux,
        mass_flux * normal + pressure,
        mass_flux * tangential,
        (total + pressure) * normal,
    )
    return Side(density, normal, pressure, sound_speed, entropy, conserved, fluxes)


def behind_wave(state: Side, wave: Any, contact: Any) -> list[Any]:
    """Return the fluxes between an outer wave and the contact."""
    mass, _, tangential, total = state.conserved
    approach = wave - state.velocity
    compression = approach / (wave - contact)
    work = (contact - state.velocity) * (mass * contact + state.pressure / approach)
    starred = [compression * each for each in (mass, mass * contact, tangential, total + work)]
    return [
        flux + wave * (after - before)
        for flux, after, before in zip(state.fluxes, starred, state.conserved, strict=True)
    ]


def riemann_flux(xp: Any, *states: Any) -> tuple[Any, ...]:
    """The HLLC solver, blended with Rusanov's near shocks."""
    left, right = side(xp, *states[:4]), side(xp, *states[4:])
    ratio = xp.sqrt(right.density / left.density)
    weight = 1 / (1 + ratio)
    mean_velocity = weight * (left.velocity + ratio * right.velocity)
    jump = right.velocity - left.velocity
    mean_square = weight * (left.sound_speed**2 + ratio * right.sound_speed**2)
    mean_sound = xp.sqrt(mean_square + 0.5 * ratio * (weight * jump) ** 2)
    slowest = xp.minimum(left.velocity - left.sound_speed, mean_velocity - mean_sound)
    fastest = xp.maximum(right.velocity + right.sound_speed, mean_velocity + mean_sound)

    left_inflow = left.density * (slowest - left.velocity)
    right_inflow = right.density * (fastest - right.velocity)
    push = right.pressure - left.pressure
    momentum = push + left_inflow * left.velocity - right_inflow * right.velocity
    contact = momentum / (left_inflow - right_inflow)
    left_star = behind_wave(left, slowest, contact)
    right_star = behind_wave(right, fastest, contact)

    strength = xp.abs(push) / (left.pressure + right.pressure)
    smoothness = xp.exp(-4 * strength**2 - (right.entropy - left.entropy) ** 2)
    signal = xp.maximum(xp.abs(slowest), xp.abs(fastest))
    fluxes = []
    for at in range(4):
        upwind = xp.where(slowest > 0, left.fluxes[at], left_star[at])
        downwind = xp.where(fastest < 0, right.fluxes[at], right_star[at])
        sharp = xp.where(contact > 0, upwind, downwind)
        change = right.conserved[at] - left.conserved[at]
        diffuse = 0.5 * (left.fluxes[at] + right.fluxes[at] - signal * change)
        fluxes.append(diffuse + smoothness * (sharp - diffuse))
    return tuple(fluxes)


def two_states(make: Inputs) -> Arrays:
    """Return the density, two velocities and the internal energy, on the left and the right."""
    least = (0.5, -0.5, -0.5, 3.0) * 2
    return [low + each for low, each in zip(least, vectors(8, 2**22)(make), strict=True)]


WORKLOADS = [idiom("riemann-flux", riemann_flux, two_states)]
