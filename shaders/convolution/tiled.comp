// A convolution or its input gradient, as a matrix product whose operands are never stored. The
// rows are a group's filters, the columns are the pixels of one phase in all images, and the depth
// runs over taps and, within each, channels padded to whole runs. A workgroup computes one tile.
// X_READING is along pixels only for a filter of one tap, which takes each pixel of x in turn.

#include "convolution/runs.glsl"

#define A_ALONG_DEPTH false
#define A_GATHERED false
#define B_ALONG_DEPTH (X_READING < PIXELS)
#define B_GATHERED (X_READING == GATHERED_CHANNELS)

parameters {
    Input x;
    Input weight;  // groups by taps by padded channels by padded filters, padded with zeros
    Input bias;    // or none
    Output c;      // contiguous images, for each part of the depth
#include "convolution/fields.glsl"
    Index kernel_size[2];
    Index tap_spacing[2];
    Index result_size[2];
    Index images;
    Index split_depth;
    Index splits;
    Divisor phase_size[2];
    Divisor padded_channels;
    Divisor taps_across[2];  // the two counts that a phase can have
    Divisor column_tiles;
    Divisor row_tiles;
};

#include "matmul/any_tile.glsl"
#include "convolution/load_runs.glsl"
#include "convolution/source.glsl"
#include "convolution/taps.glsl"

Index group;
Index split;
Index phase_y;
Index phase_x;
Taps taps_y;
Taps taps_x;
Divisor turns_across;

struct Place {
    Index layer;  // an image or a channel
    Index y;
    Index x;
};

Place pixel_of(Index column) {
    Index x = split_off(column, p.phase_size[1]);
    Index y = split_off(column, p.phase_size[0]);
    return Place(column, y, x);
}

Place turn_of(Index depth) {
    if (X_READING >= PIXELS) {
        return Place(depth, 0, 0);
    }
    Index channel = split_off(depth, p.padded_channels);
    Index x = split_off(depth, turns_across);
    return Place(channel, depth, x);
}

Run fetch_a(Index row, Index depth) {
    Place turn = turn_of(depth);
    Index tap = (group * p.kernel_size[0] + tap_at(0, taps_y, turn.y)) * p.kernel_size[1] +
                tap_at(1, taps_x, turn.x);
    Index padded_filters = (p.filters + RUN - 1) & ~Index(RUN - 1);
    Index offset = (tap * p.padded_channels.value + turn.layer) * padded_filters + row;
    return load_run(p.weight, offset, row < p.filters && depth < depth_end);
}

Run fetch_b(Index column, Index depth) {
    if (X_READING >= PIXELS) {
        Index end = depth < min(depth_end, p.channels) ? p.images * p.plane.value : 0;
        Index channel_offset = (group * p.channels + depth) * p.x_strides[1];
        return load_pixels(X_READING, p.x, channel_offset, p.x_strides[0], column, end);
    }
    Place pixel = pixel_of(column);
    Place turn = turn_of(depth);
    Index y = source_at(taps_y, pixel.y, turn.y);
    Index x = source_at(taps_x, pixel.x, turn.x);
    Index offset = OFFSET_OF(p.x_strides, pixel.layer, group * p.channels + turn.layer, y, x);
    bool inside = is_inside(y, x);
    bool present = inside && pixel.layer < p.images && depth < depth_end;
    return load_channels(X_READING, p.x, offset, p.x_strides[1], present ? p.channels - turn.layer : 0);
}

void write_quad(Index row, Index column, SUM4 sums) {
    Index channel = group * p.filters + min(row, p.filters - 1);
    if (p.bias != 0 && split == 0) {
        sums += T_load(p.bias, channel);
    }
    Index plane = p.result_size[0] * p.result_size[1];
    [[unroll]] for (int lane = 0; lane < (C_VECTOR ? 1 : 4); ++lane) {
        Place pixel = pixel_of(column + lane * Index(COLUMN_STEP));
        Index y = pixel.y * phase_count(0) + phase_y;
        Index x = pixel.x * phase_count(1) + phase_x;
        Index image = (split * p.images + pixel.layer) * p.groups * p.filters;
        Index at = (image * plane + y * p.result_size[1] + x) + channel * plane;
        if (pixel.layer < p.images && y < p.result_size[0] && x < p.result_size[1] && row < p.filters) {
            if (C_VECTOR) {
                STORE_QUAD(p.c, at, sums);
            } else {
                C_store(p.c, at, C(sums[lane]));
            }
        }
    }
}

void main() {
    // The phases of a tile run together, so that their interleaved results meet in the cache.
    Index workgroup = workgroup_index();
    phase_x = split_off(workgroup, phase_count(1));
    phase_y = split_off(workgroup, phase_count(0));
    split = locate_tile(workgroup, p.row_tiles, p.column_tiles);
    group = split_off(split, p.groups);
    if (split >= p.splits) {
        return;
    }
    taps_y = taps_of(0, phase_y);
    taps_x = taps_of(1, phase_x);
    turns_across = p.taps_across[0];
    if (TRANSPOSED && taps_x.count != turns_across.value) {
        turns_across = p.taps_across[1];
    }
    depth_begin = split * p.split_depth;
    depth_end = min(depth_begin + p.split_depth, taps_y.count * taps_x.count * p.padded_channels.value);
    multiply_tile();
}
