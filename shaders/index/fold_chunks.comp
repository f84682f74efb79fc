// One level of folding runs into the target with an associative COMBINE. An invocation takes one
// column of CHUNK positions, and joins each run that lies wholly there into the target. A run that
// crosses the chunk's start or end gives its part to the next level instead, where a chunk has two
// entries and equal keys are again side by side. So an element is written, and rounded to the
// target's dtype, only once. The order of all steps is fixed.

parameters {
#include "index/run_fields.glsl"
    Input exponents;
    Output next_keys;
    Output next_values;
    Output next_exponents;
    Index count;
    Index chunks;
};

#include "common/partial.glsl"
#include "index/runs.glsl"

// A light source keeps several loads in flight.
const int IN_FLIGHT = FUSED_IS_LIGHT ? 4 : 1;

// Whether one run holds both this position and the one before.
bool crosses(Index position) {
    Index key = key_at(min(position, p.count - 1));
    Index earlier = key_at(max(position - 1, Index(0)));
    return position > 0 && position < p.count && key < p.slots && key == earlier;
}

Partial partial_at(Index position, Index column) {
    return partial_of(value_at(position, column), p.exponents, position * p.columns.value + column);
}

// If the run `goes_on` in another chunk, its total becomes the next level's position `entry`.
void finish_run(Index key, Index column, Partial total, bool goes_on, Index entry) {
    if (goes_on) {
        Index at = entry * p.columns.value + column;
        FETCHED_store(p.next_values, at, finish(total, p.next_exponents, at));
    } else if (key < p.slots) {
        Index place = place_of(key, column);
        TARGET held = TARGET_load(p.target, place);
        FETCHED joined = finish(join(partial_of(FROM_HELD, 0ul, 0), total), 0ul, 0);
        TARGET_store(p.target, place, FROM_JOINED);
    }
}

void main() {
    Index chunk = invocation_index();
    Index column = split_off(chunk, p.columns);
    if (chunk >= p.chunks) {
        return;
    }
    Index begin = chunk * CHUNK;
    Index end = min(begin + CHUNK, p.count);
    Index key = key_at(begin);
    Index last_key = key_at(end - 1);
    bool from_earlier = crosses(begin);
    bool into_later = crosses(end);
    if (column == 0 && p.next_keys != 0) {
        KEY_store(p.next_keys, 2 * chunk, KEY(from_earlier ? key : p.slots));
        KEY_store(p.next_keys, 2 * chunk + 1, KEY(into_later ? last_key : p.slots));
    }
    // A run that passes right through is cut in the middle, so that both entries have a value.
    Index cut = from_earlier && into_later && key == last_key ? begin + CHUNK / 2 : -1;

    Partial total = partial_of(FETCHED(0), 0ul, 0);
    for (Index first = begin; first < end; first += IN_FLIGHT) {
        Index keys[IN_FLIGHT];
        Partial values[IN_FLIGHT];
        [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
            keys[turn] = key_at(min(first + turn, end - 1));
            values[turn] = partial_at(min(first + turn, end - 1), column);
        }
        [[unroll]] for (int turn = 0; turn < IN_FLIGHT; ++turn) {
            if (keys[turn] != key || first + turn == cut) {
                finish_run(key, column, total, from_earlier, 2 * chunk);
                from_earlier = false;
                key = keys[turn];
                total = values[turn];
            } else if (first + turn < end) {
                total = first + turn == begin ? values[turn] : join(total, values[turn]);
            }
        }
    }
    finish_run(key, column, total, from_earlier || into_later, 2 * chunk + Index(into_later));
}
