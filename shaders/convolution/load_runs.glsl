// Loads a run from a batch of images, in one of the ways of runs.glsl.

Run load_channels(int reading, uint64_t base, Index offset, Index stride, Index count) {
    if (reading == CHANNELS) {
        return load_run(base, offset, count > 0);
    }
    return gather_run(base, offset, stride, count, WHOLE_RUNS);
}

Index pixel_offset(Index pixel, Index image_stride) {
    Index within = split_off(pixel, p.plane);
    return pixel * image_stride + within;
}

// Pixels are numbered through all images. Those from `end` on are zeros.
Run load_pixels(int reading, uint64_t base, Index channel_offset, Index image_stride, Index first,
                Index end) {
    Index offset = channel_offset + pixel_offset(first, image_stride);
#if COOPERATIVE
    if (reading == PIXEL_QUADS) {
        Index second = channel_offset + pixel_offset(first + 4, image_stride);
        uvec4 words = uvec4(load_quad(base, offset, first < end), load_quad(base, second, first + 4 < end));
        return Run(words, uvec4(0));
    }
#endif
    return load_run(base, offset, first < end);
}
