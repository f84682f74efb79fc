// Runs a fused program over arrays of any layout. Each invocation computes four elements of one
// row: neighbours if the arrays allow vector access, else a quarter of the row apart, so that
// neighbouring invocations touch neighbouring elements.
//
// A small or a long program takes one element to an invocation.
//
// If an operand is transposed, a workgroup takes a tile, so that its reads down the columns are as
// dense as its writes along the rows.

parameters {
};

#if FUSED_TILED
const int TILE_QUADS = 8;
const int TILE_ROWS = WORKGROUP_SIZE / TILE_QUADS;
// Tiles are taken down a band this high before across, so that reads stay within fewer pages.
const int BAND_TILES = 16;

// Outside the array, a number past the last quad.
Index choose_quad() {
    Index quads = (p.fused_row_length + 3) >> 2;
    Index tiles_across = (quads + TILE_QUADS - 1) / TILE_QUADS;
    Index tiles_down = (p.fused_rows + TILE_ROWS - 1) / TILE_ROWS;
    Index plane = workgroup_index() / (tiles_across * tiles_down);
    Index tile = workgroup_index() - plane * tiles_across * tiles_down;
    Index top = tile / (BAND_TILES * tiles_across) * BAND_TILES;
    Index height = min(tiles_down - top, Index(BAND_TILES));
    tile -= top * tiles_across;
    // Thirty-two neighbours write whole sectors: eight rows of four quads, or four rows of eight
    // single elements.
    int local = int(gl_LocalInvocationID.x);
    int across = FUSED_CONSECUTIVE ? (local & 3) | ((local >> 3) & 4) : local % TILE_QUADS;
    int down = FUSED_CONSECUTIVE ? ((local >> 2) & 7) | ((local >> 6) << 3) : local / TILE_QUADS;
    Index column = tile / height * TILE_QUADS + across;
    Index row = (top + tile % height) * TILE_ROWS + down;
    bool inside = column < quads && row < p.fused_rows;
    return inside ? (plane * p.fused_rows + row) * quads + column : p.fused_count;
}
#else
Index choose_quad() {
    return invocation_index();
}
#endif

void main() {
    Index quad = choose_quad();
    if (quad >= p.fused_count) {
        return;
    }
    Place place = locate(quad);
#if FUSED_LANES == 1
    run_element(place);
#else
    Index first = FUSED_CONSECUTIVE ? 4 * place.column : place.column;
    Index step = FUSED_CONSECUTIVE ? Index(1) : (p.fused_row_length + 3) >> 2;
#if FUSED_TILED
    if (!FUSED_CONSECUTIVE) {
        // The same within the tile's part of the row.
        Index across = place.column % TILE_QUADS;
        first = 4 * (place.column - across) + across;
        step = min(step - (place.column - across), Index(TILE_QUADS));
    }
#endif
    // A lane past the end of the row repeats the first.
    Index4 columns;
    [[unroll]] for (int lane = 0; lane < 4; ++lane) {
        bool inside = lane * step < p.fused_row_length - first;
        columns[lane] = inside ? first + lane * step : first;
    }
    run_quad(place, columns);
#endif
    report_faults();
}
