// Runs a cascade of SECTIONS filters of one ORDER, in transposed direct form II. An invocation
// takes one *row*: a chunk of one signal. The samples are (outer, time, inner), and the rows and
// their states are in the order (outer, chunk, inner).
//
// A signal's first chunk starts from `initial` and the others from `starts`, or from zero where
// those are missing. STEPS samples of each row pass through shared memory at a time, so that
// neighbouring invocations reach neighbouring addresses in either layout.

parameters {
    Input x;
    Input coefficients;  // for each section b, and then a without its leading one
    Input initial;
    Input starts;
    Output y;
    Output ends;   // the state after each row
    Output final;  // that after each signal
    Index x_strides[3];
    Index y_outer_stride;
    Index samples;
    Index rows;
    Divisor inner;
    Divisor chunks;
    int chunk_length;
    int reads_along_time;
    int writes_along_time;
};

#include "recurrence/arithmetic.glsl"

const int STATES = SECTIONS * ORDER;
const int WIDTH = 2 * ORDER + 1;
// The spare place spreads the rows over the banks.
const int PITCH = STEPS + 1;

shared T tile[WORKGROUP_SIZE * PITCH];
shared Index x_firsts[WORKGROUP_SIZE];
shared Index y_firsts[WORKGROUP_SIZE];
shared int counts[WORKGROUP_SIZE];

T weights[SECTIONS * WIDTH];
T state[STATES];

T advance(T x) {
    [[unroll]] for (int section = 0; section < SECTIONS; ++section) {
        int b = section * WIDTH;
        int a = b + ORDER;
        int z = section * ORDER;
        T y = times(weights[b], x) + state[z];
        [[unroll]] for (int lag = 1; lag < ORDER; ++lag) {
            T fed = times(weights[b + lag], x);
            T fed_back = times(weights[a + lag], y);
            // `sosfilt` and `lfilter` add in different orders.
            state[z + lag - 1] =
                IS_BIQUADS ? fed - fed_back + state[z + lag] : state[z + lag] + fed - fed_back;
        }
        state[z + ORDER - 1] = times(weights[b + ORDER], x) - times(weights[a + ORDER], y);
        x = y;
    }
    return x;
}

// The row and the step that this invocation moves in one of its STEPS turns.
ivec2 place(int turn, int along_time) {
    int own = int(gl_LocalInvocationID.x);
    int at = turn * WORKGROUP_SIZE + own;
    return along_time != 0 ? ivec2(at / STEPS, at % STEPS) : ivec2(own, turn);
}

void read_tile(int done) {
    T read[STEPS];
    [[unroll]] for (int turn = 0; turn < STEPS; ++turn) {
        ivec2 at = place(turn, p.reads_along_time);
        int time = max(min(done + at.y, counts[at.x] - 1), 0);
        read[turn] = T_load(p.x, x_firsts[at.x] + time * p.x_strides[1]);
    }
    [[unroll]] for (int turn = 0; turn < STEPS; ++turn) {
        ivec2 at = place(turn, p.reads_along_time);
        tile[at.x * PITCH + at.y] = read[turn];
    }
}

void write_tile(int done) {
    [[unroll]] for (int turn = 0; turn < STEPS; ++turn) {
        ivec2 at = place(turn, p.writes_along_time);
        if (done + at.y < counts[at.x]) {
            Index to = y_firsts[at.x] + (done + at.y) * p.inner.value;
            T_store(p.y, to, tile[at.x * PITCH + at.y]);
        }
    }
}

void main() {
    int own = int(gl_LocalInvocationID.x);
    bool is_row = invocation_index() < p.rows;
    Index row = min(invocation_index(), p.rows - 1);
    Index outer = row;
    Index inner = split_off(outer, p.inner);
    Index chunk = split_off(outer, p.chunks);
    Index line = outer * p.inner.value + inner;
    Index first = chunk * p.chunk_length;
    int count = is_row ? int(min(p.samples - first, Index(p.chunk_length))) : 0;
    counts[own] = count;
    x_firsts[own] = outer * p.x_strides[0] + first * p.x_strides[1] + inner * p.x_strides[2];
    y_firsts[own] = outer * p.y_outer_stride + first * p.inner.value + inner;

    [[unroll]] for (int at = 0; at < SECTIONS * WIDTH; ++at) {
        weights[at] = T_load(p.coefficients, at);
    }
    uint64_t source = chunk == 0 ? p.initial : p.starts;
    Index source_row = chunk == 0 ? line : row;
    [[unroll]] for (int at = 0; at < STATES; ++at) {
        state[at] = T(0);
    }
    if (source != 0ul) {
        [[unroll]] for (int at = 0; at < STATES; ++at) {
            state[at] = T_load(source, source_row * STATES + at);
        }
    }

    barrier();
    for (int done = 0; done < p.chunk_length; done += STEPS) {
        read_tile(done);
        barrier();
        int steps = min(count - done, STEPS);
        for (int step = 0; step < steps; ++step) {
            tile[own * PITCH + step] = advance(tile[own * PITCH + step]);
        }
        barrier();
        if (p.y != 0ul) {
            write_tile(done);
        }
        barrier();
    }

    bool is_final = p.final != 0ul && chunk == p.chunks.value - 1;
    if (is_row && (is_final || p.ends != 0ul)) {
        [[unroll]] for (int at = 0; at < STATES; ++at) {
            T_store(is_final ? p.final : p.ends, (is_final ? line : row) * STATES + at, state[at]);
        }
    }
}
