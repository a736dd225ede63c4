__device__ void sincos1(float x, float *s, float *c) { sincosf(x, s, c); }
