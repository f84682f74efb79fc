// The parameters that index/picks.glsl describes.
Input indices;
int64_t extent;
int64_t bias;
