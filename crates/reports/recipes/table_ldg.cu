__device__ const float sines[] = {SINES}, cosines[] = {COSINES};

__device__ void sincos1(float x, float *s, float *c) {
    *s = __ldg(&sines[slot(x)]);
    *c = __ldg(&cosines[slot(x)]);
}
