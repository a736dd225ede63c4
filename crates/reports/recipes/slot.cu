// The tables start at -π, and step by 2π / 1440. The product is rounded down.
__device__ int slot(float x) {
    return __float_as_int(__fmaf_rd(turns(x), 1440.0f, ROUND + 720.0f)) & 2047;
}
