// Divides a workgroup into teams. Each takes one job, and keeps its matrix in a tile of shared
// memory. All teams take the same steps, so they can share the workgroup's barriers.

#include "linalg/scalar.glsl"

shared T tiles[TILE_CAPACITY];

int lane;
int lanes;
int tile_start;
// A team without a job repeats the last one, and stores nothing.
bool has_job;

#define TILE(row, column) tiles[tile_start + (row) * p.pitch + (column)]

// Shares a range among all lanes.
#define FOR_EACH(at, first, end) for (int at = (first) + lane; at < (end); at += lanes)
// Nested, these two share a rectangle.
#define FOR_ROWS(row, first, end)                                                                  \
    for (int row = (first) + (lane >> p.across_bits); row < (end); row += lanes >> p.across_bits)
#define FOR_COLUMNS(column, first, end)                                                            \
    for (int column = (first) + (lane & ((1 << p.across_bits) - 1)); column < (end);               \
         column += 1 << p.across_bits)

// Returns false in the whole workgroup if none of its teams has a job.
bool join_team(out Index job) {
    int own = int(gl_LocalInvocationID.x);
    int team = own >> p.lane_bits;
    lanes = 1 << p.lane_bits;
    lane = own & (lanes - 1);
    tile_start = team * p.tile_elements;
    Index first_job = workgroup_index() * (WORKGROUP_SIZE >> p.lane_bits);
    has_job = first_job + team < p.jobs;
    job = min(first_job + team, p.jobs - 1);
    return first_job < p.jobs;
}

// A rectangle of a matrix in device memory.
struct Block {
    uint64_t start;
    Index row_stride;
    Index column_stride;
    int rows;
    int columns;
};

// `corner` is a row and a column, and `strides` are those of a stack of matrices.
Block block_of(uint64_t stack, Index strides[3], Index matrix, Index corner[2], int rows,
               int columns) {
    Index offset = matrix * strides[0] + corner[0] * strides[1] + corner[1] * strides[2];
    return Block(address_of(stack, offset, T_BYTES), strides[1], strides[2], rows, columns);
}

#define CORNER(row, column) Index[2](Index(row), Index(column))
#define BLOCK(stack, matrix, corner, rows, columns)                                                \
    block_of(p.stack, Index[3](p.stack##_strides[0], p.stack##_strides[1], p.stack##_strides[2]),  \
             matrix, corner, rows, columns)

// The row and column of a block's element, counted along the denser axis first.
ivec2 place_in(Block block, int at) {
    bool by_rows = abs(block.column_stride) <= abs(block.row_stride);
    uint line = uint(by_rows ? block.columns : block.rows);
    ivec2 place = ivec2(uint(at) / line, uint(at) % line);
    return by_rows ? place : place.yx;
}

Index offset_in(Block block, ivec2 place) {
    return place.x * block.row_stride + place.y * block.column_stride;
}

void load_block(Block block, int tile_row, int tile_column) {
    FOR_EACH(at, 0, block.rows * block.columns) {
        ivec2 place = place_in(block, at);
        TILE(tile_row + place.x, tile_column + place.y) =
            T_load(block.start, offset_in(block, place));
    }
}

void store_block(Block block, int tile_row, int tile_column) {
    FOR_EACH(at, 0, has_job ? block.rows * block.columns : 0) {
        ivec2 place = place_in(block, at);
        T_store(block.start, offset_in(block, place),
                TILE(tile_row + place.x, tile_column + place.y));
    }
}
