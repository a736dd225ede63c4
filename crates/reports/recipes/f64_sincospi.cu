__device__ void sincos1(double x, double *s, double *c) { sincospi(x, s, c); }
