"""Rounding counts up."""


def ceiling_divide(count: int, step: int) -> int:
    return -(-count // step)


def next_power_of_two(count: int) -> int:
    return 1 << max(count - 1, 0).bit_length()
