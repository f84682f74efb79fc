// A convolution's weight gradient, as a matrix product whose operands are never stored. The rows
// are a group's filters, the columns run over taps and, within each, channels padded to whole runs,
// and the depth is the gradient's pixels in all images. A workgroup computes one tile over one part
// of the depth. X_READING is along pixels only for a filter of one tap that takes each pixel in turn.

#include "convolution/runs.glsl"

#define A_ALONG_DEPTH (GRADIENT_READING >= PIXELS)
#define A_GATHERED (GRADIENT_READING == GATHERED_CHANNELS)
#define B_ALONG_DEPTH (X_READING >= PIXELS)
#define B_GATHERED (X_READING == GATHERED_CHANNELS)

parameters {
    Input x;
    Input gradient;
    Output c;  // groups by filters by columns, for each part of the depth
#include "convolution/fields.glsl"
    Index gradient_strides[4];
    Index columns;
    Index depth;
    Index split_depth;
    Divisor gradient_size[2];
    Divisor padded_channels;
    Divisor taps_across;
    Divisor column_tiles;
    Divisor row_tiles;
};

#include "matmul/any_tile.glsl"
#include "convolution/load_runs.glsl"
#include "convolution/source.glsl"

Index matrix;
Index group;

Run fetch_a(Index row, Index depth) {
    if (GRADIENT_READING >= PIXELS) {
        Index channel_offset = (group * p.filters + row) * p.gradient_strides[1];
        return load_pixels(GRADIENT_READING, p.gradient, channel_offset, p.gradient_strides[0], depth,
                           row < p.filters ? depth_end : 0);
    }
    Index image = depth;
    Index x = split_off(image, p.gradient_size[1]);
    Index y = split_off(image, p.gradient_size[0]);
    Index offset = OFFSET_OF(p.gradient_strides, image, group * p.filters + row, y, x);
    Index count = depth < depth_end ? p.filters - row : 0;
    return load_channels(GRADIENT_READING, p.gradient, offset, p.gradient_strides[1], count);
}

Run fetch_b(Index column, Index depth) {
    if (X_READING >= PIXELS) {
        Index channel_offset = (group * p.channels + column) * p.x_strides[1];
        return load_pixels(X_READING, p.x, channel_offset, p.x_strides[0], depth,
                           column < p.channels ? depth_end : 0);
    }
    Index tap_y = column;
    Index channel = split_off(tap_y, p.padded_channels);
    Index tap_x = split_off(tap_y, p.taps_across);
    Index image = depth;
    Index x = split_off(image, p.gradient_size[1]) * p.stride[1] + (tap_x * p.dilation[1] - p.padding[1]);
    Index y = split_off(image, p.gradient_size[0]) * p.stride[0] + (tap_y * p.dilation[0] - p.padding[0]);
    Index offset = OFFSET_OF(p.x_strides, image, group * p.channels + channel, y, x);
    bool inside = is_inside(y, x);
    bool present = inside && column < p.columns && depth < depth_end;
    return load_channels(X_READING, p.x, offset, p.x_strides[1], present ? p.channels - channel : 0);
}

void write_quad(Index row, Index column, SUM4 sums) {
    if (row < p.filters && column < p.columns) {
        STORE_QUAD(p.c, (matrix * p.filters + row) * p.columns + column, sums);
    }
}

void main() {
    matrix = locate_tile(workgroup_index(), p.row_tiles, p.column_tiles);
    Index split = matrix;
    group = split_off(split, p.groups);
    depth_begin = split * p.split_depth;
    depth_end = min(depth_begin + p.split_depth, p.depth);
    if (depth_begin < p.depth) {
        multiply_tile();
    }
}
