__device__ void sincos1(double x, double *s, double *c) { sincos(x, s, c); }
