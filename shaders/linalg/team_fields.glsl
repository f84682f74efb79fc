    // The parameters that linalg/team.glsl reads.
    Index jobs;
    int lane_bits;
    int across_bits;
    int pitch;
    int tile_elements;
