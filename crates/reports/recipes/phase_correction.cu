__device__ void sincos1(float x, float *s, float *c) {
    float sine, cosine, t = 4.065371168387674e-8f * x;
    __sincosf(x, &sine, &cosine);
    *s = fmaf(t, cosine, sine);
    *c = fmaf(-t, sine, cosine);
}
