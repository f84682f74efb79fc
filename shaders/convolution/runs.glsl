// The ways to read a run from a batch of images; see grilly/_ops/layers/convolution_runs.py.

#define GATHERED_CHANNELS 0
#define CHANNELS 1
#define PIXELS 2
#define PIXEL_QUADS 3  // only with cooperative matrices, whose runs are two quads
