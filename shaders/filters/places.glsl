// The places of a window in `x`, which has its margins already, are counted in C order.

// Where the window starts.
Index corner_of(Index place) {
    Index corner = 0;
    [[unroll]] for (int axis = RANK - 1; axis > 0; --axis) {
        corner += split_off(place, p.places[axis]) * p.place_strides[axis];
    }
    return corner + place * p.place_strides[0];
}
