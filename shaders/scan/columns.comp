// Scans the middle axis of a fused source. An invocation walks down one part of four neighbouring
// columns, QUADS rows at a time; `lanes` invocations lie side by side.

#include "scan/parameters.glsl"

void main() {
    Index matrix = invocation_index();
    Index column = 4 * split_off(matrix, p.lanes);
    Index split = split_off(matrix, p.splits);
    if (matrix >= p.outer) {
        return;
    }
    int count = int(min(p.inner - column, 4));
    Index part = (matrix * p.splits.value + split) * p.inner + column;
    Index source_top = matrix * p.extent * p.inner + column;
    Index result_top = (matrix * (p.extent + p.leading) + p.leading) * p.inner + column;
    if (p.result != 0 && split == 0 && p.leading != 0) {
        store_values(result_top - p.inner, count, FETCHED[4](INITIAL, INITIAL, INITIAL, INITIAL));
    }

    Carry carries[4];
    Partial running[4];
    [[unroll]] for (int item = 0; item < 4; ++item) {
        carries[item] = load_carry(item < count, split, part + item);
        running[item] = carries[item].before;  // unused in the first row
    }
    Index begin = split * p.split_length;
    Index end = min(begin + p.split_length, p.extent);
    for (Index row = begin; row < end; row += QUADS) {
        Partial values[QUADS][4];
        [[unroll]] for (int step = 0; step < QUADS; ++step) {
            values[step] = fetch_partials(source_top + min(row + step, end - 1) * p.inner, count);
        }
        [[unroll]] for (int step = 0; step < QUADS; ++step) {
            if (row + step < end) {
                [[unroll]] for (int item = 0; item < 4; ++item) {
                    Partial value = values[step][item];
                    running[item] = row + step > begin ? join(running[item], value) : value;
                }
                if (p.result != 0) {
                    Partial results[4];
                    [[unroll]] for (int item = 0; item < 4; ++item) {
                        results[item] = carried(carries[item], running[item]);
                    }
                    store_results(result_top + (row + step) * p.inner, count, results);
                }
            }
        }
    }
    [[unroll]] for (int item = 0; item < 4; ++item) {
        if (p.result == 0 && item < count) {
            store_total(part + item, running[item]);
        }
    }
}
