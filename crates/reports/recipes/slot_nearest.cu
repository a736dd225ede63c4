// The tables start at 0, and step by 2π / 2048. Valid for |x| up to 12,000.
__device__ int slot(float x) { return __float_as_int(fmaf(x, 2048 * INV_2PI, ROUND)) & 2047; }
