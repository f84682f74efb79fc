// The maximum or the average of a window of an image, to each invocation. The maximum is the first
// of equals, or the last NaN.

#include "math/order.glsl"
#include "pooling/windows.glsl"

void main() {
    if (!locate_element()) {
        return;
    }
    Window rows = window_of(0, own_y);
    Window columns = window_of(1, own_x);
    T pooled = MAXIMUM ? T(uintBitsToFloat(0xFF800000u)) : T(0);
    Index place = rows.begin * p.input_size[1] + columns.begin;
    for (Index y = rows.begin; y < rows.end; y += rows.step) {
        T row_sum = T(0);
        for (Index x = columns.begin; x < columns.end; x += columns.step) {
            T value = load_source(y, x);
            row_sum += value;
            if (MAXIMUM && (math_less(pooled, value) || isnan(value))) {
                pooled = value;
                place = y * p.input_size[1] + x;
            }
        }
        pooled = MAXIMUM ? pooled : pooled + row_sum;
    }
    T_store(p.result, invocation_index(), MAXIMUM ? pooled : averaged(pooled, rows, columns));
    if (MAXIMUM) {
        PLACE_store(p.found_indices, invocation_index(), PLACE(place));
    }
}
