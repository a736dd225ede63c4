// Adding ROUND to a float below 2^22 rounds it to an integer, which lands in the sum's low bits.
// That spares a conversion, which would queue at the special-function unit.
#define ROUND 12582912.0f
#define INV_2PI 0.15915494f

// x / 2π less the nearest integer: the angle in turns, in [-1/2, 1/2].
__device__ float turns(float x) { return fmaf(x, INV_2PI, ROUND - fmaf(x, INV_2PI, ROUND)); }
