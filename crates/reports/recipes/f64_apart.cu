__device__ void sincos1(double x, double *s, double *c) {
    *s = sin(x);
    *c = cos(x);
}
