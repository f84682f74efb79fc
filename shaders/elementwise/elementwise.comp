// Runs a fused program over arrays of any layout. Each invocation computes four elements of one
// row: neighbours if the arrays allow vector access, else a quarter of the row apart, so that
// neighbouring invocations touch neighbouring elements.

parameters {
};

void main() {
    Index quad = invocation_index();
    if (quad >= p.fused_count) {
        return;
    }
    Place place = locate(quad);
    Index first = FUSED_CONSECUTIVE ? 4 * place.column : place.column;
    Index step = FUSED_CONSECUTIVE ? Index(1) : (p.fused_row_length + 3) >> 2;
    // A lane past the end of the row repeats the first.
    Index4 columns;
    [[unroll]] for (int lane = 0; lane < 4; ++lane) {
        bool inside = lane * step < p.fused_row_length - first;
        columns[lane] = inside ? first + lane * step : first;
    }
    run_quad(place, columns);
}
