// x is in units of π, so whole turns come off exactly.
__device__ void sincos1(float x, float *s, float *c) {
    float n = fmaf(x, 0.5f, ROUND) - ROUND;
    __sincosf(fmaf(n, -2.0f, x) * 3.1415927f, s, c);
}
