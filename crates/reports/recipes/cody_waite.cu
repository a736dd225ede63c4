__device__ void sincos1(float x, float *s, float *c) {
    float n = fmaf(x, INV_2PI, ROUND) - ROUND;
    __sincosf(fmaf(n, -1.93530718e-3f, fmaf(n, -6.28125f, x)), s, c);
}
