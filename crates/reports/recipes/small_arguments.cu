__device__ void sincos1(float x, float *s, float *c) {
    __sincosf(x, s, c);
    if (fabsf(x) < 0.01f) *s = x;
}
