    Index x_strides[4];
    Index x_size[2];
    Index stride[2];
    Index padding[2];
    Index dilation[2];
    Index channels;  // of x, in a group
    Index filters;   // in a group
    Index groups;
    Divisor plane;  // the pixels of an image, in an operand that is read along them
