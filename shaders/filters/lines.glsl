// Moves a window of `p.size` elements along the middle axis of a C-ordered (outer, extent, inner).
// An invocation computes a segment: SPAN neighbouring results of one line, in the type A.
//
// Where `inner` is long, neighbouring invocations take neighbouring lines and read memory directly.
// A workgroup then has `lanes` lines side by side and `segments` of each. Otherwise the kernel is
// STAGED: a workgroup copies `lines` of the outer axis, or a piece of one, into shared memory with
// their margins, and its results leave the same way. SPAN is odd, which spreads both over the
// banks.

#define REPEATS 0
#define CLAMPS 1
#define FILLS 2

A results[SPAN];

// The whole workgroup calls this.
void prepare();
// Sets `results`. Unless `is_checked`, all that the segment needs lies inside the line.
void compute(bool is_checked);
// An element as it enters the computation, and a result as it leaves it.
A entering(A value);
A leaving(A value);

A widened(T value) { return FROM_INPUT; }
T narrowed(A value) { return TO_INPUT; }

// At any position of the endless line. It has no branch, so that many loads can be under way.
A continued(uint64_t line, Index position) {
    Index rest = p.edge == REPEATS ? position + p.shift : clamp(position, Index(0), p.extent - 1);
    Index phase = split_off(rest, p.period);
    A value = widened(T_load(line, (phase < p.extent ? phase : p.turn - phase) * p.inner.value));
    return entering(p.edge == FILLS && phase != position ? A_decode(A_BITS(p.fill)) : value);
}

#if STAGED
shared A tile[CAPACITY];
int origin;

// Counted from the start of the segment's first window.
A element(int at, bool is_checked) { return tile[origin + at * int(p.inner.value)]; }

void stage(uint64_t start, Index first, int count, bool is_checked) {
    const int BATCH = SPAN + 1;
    for (int at = int(gl_LocalInvocationID.x); at < count; at += BATCH * WORKGROUP_SIZE) {
        A loaded[BATCH];
        [[unroll]] for (int step = 0; step < BATCH; ++step) {
            Index rest = min(at + step * WORKGROUP_SIZE, count - 1);
            if (is_checked) {
                Index position = split_off(rest, p.pitch);
                Index offset = rest * p.extent * p.inner.value + split_off(position, p.inner);
                loaded[step] = continued(address_of(start, offset, T_BYTES), first + position);
            } else {
                loaded[step] = entering(widened(T_load(start, first * p.inner.value + rest)));
            }
        }
        [[unroll]] for (int step = 0; step < BATCH; ++step) {
            if (at + step * WORKGROUP_SIZE < count) {
                tile[at + step * WORKGROUP_SIZE] = loaded[step];
            }
        }
    }
}

void main() {
    int own = int(gl_LocalInvocationID.x);
    int inner = int(p.inner.value);
    int run = int(p.segments.value) * SPAN;
    Index first_line = workgroup_index();
    Index first_result = split_off(first_line, p.pieces) * run;
    if (first_line > (p.outer - 1) / p.lines) {
        return;
    }
    first_line *= p.lines;
    int lines = int(min(Index(p.lines), p.outer - first_line));
    Index start = first_line * p.extent * inner;
    Index first = first_result - p.before;
    if (lines == 1 && first >= 0 && first + run + p.size - 1 <= p.extent) {
        stage(address_of(p.x, start, T_BYTES), first, int(p.pitch.value), false);
    } else {
        stage(address_of(p.x, start, T_BYTES), first, lines * int(p.pitch.value), true);
    }
    prepare();
    barrier();

    Index line = own;
    int column = int(split_off(line, p.inner));
    int position = int(split_off(line, p.segments)) * SPAN;
    bool is_used = line < lines;
    origin = is_used ? int(line * p.pitch.value) + position * inner + column : 0;
    compute(false);
    barrier();

    int kept = int(min(Index(run), p.extent - first_result));
    [[unroll]] for (int step = 0; step < SPAN; ++step) {
        if (is_used && position + step < kept) {
            tile[(int(line) * kept + position + step) * inner + column] = results[step];
        }
    }
    barrier();
    uint64_t target = address_of(p.result, start + first_result * inner + own, T_BYTES);
    [[unroll]] for (int at = 0; at < SPAN * WORKGROUP_SIZE; at += WORKGROUP_SIZE) {
        if (at + own < lines * kept * inner) {
            T_store(target, at, narrowed(leaving(tile[at + own])));
        }
    }
}
#else
uint64_t line;
Index first;

A element(int at, bool is_checked) {
    if (is_checked) {
        return continued(line, first + at);
    }
    return entering(widened(T_load(line, (first + at) * p.inner.value)));
}

void main() {
    prepare();
    barrier();
    Index rest = invocation_index();
    Index column = split_off(rest, p.lanes);
    Index segment = split_off(rest, p.segments);
    column += split_off(rest, p.strips) * p.lanes.value;
    Index position = (segment + split_off(rest, p.pieces) * p.segments.value) * SPAN;
    if (rest >= p.outer || column >= p.inner.value || position >= p.extent) {
        return;
    }
    Index start = rest * p.extent * p.inner.value + column;
    line = address_of(p.x, start, T_BYTES);
    first = position - p.before;
    if (first >= 0 && first + SPAN + p.size - 1 <= p.extent) {
        compute(false);
    } else {
        compute(true);
    }
    [[unroll]] for (int step = 0; step < SPAN; ++step) {
        if (position + step < p.extent) {
            Index at = start + (position + step) * p.inner.value;
            T_store(p.result, at, narrowed(leaving(results[step])));
        }
    }
}
#endif
