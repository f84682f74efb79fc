// The sample that stands at a position of a line that repeats, mirrored or not. The position is
// not negative. `skip` is 1 where the mirror lies between two samples, and 0 where it is on one.
Index folded(Index position, Index extent, Divisor period, int skip) {
    Index phase = split_off(position, period);
    return phase < extent ? phase : period.value - skip - phase;
}
