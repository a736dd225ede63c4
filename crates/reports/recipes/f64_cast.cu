__device__ void sincos1(double x, double *s, double *c) {
    *s = __sinf((float)x);
    *c = __cosf((float)x);
}
