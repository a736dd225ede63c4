__constant__ float sines[] = {SINES}, cosines[] = {COSINES};

__device__ void sincos1(float x, float *s, float *c) {
    *s = sines[slot(x)];
    *c = cosines[slot(x)];
}
