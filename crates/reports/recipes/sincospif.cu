__device__ void sincos1(float x, float *s, float *c) { sincospif(x, s, c); }
