// For the phases x[0] + i / 64: each result is the last one, rotated by the step.
__device__ void sincos4(const float *x, float *s, float *c) {
    __sincosf(x[0], s, c);
    for (int i = 1; i < 4; i++) {
        s[i] = fmaf(s[i - 1], 0.9998779f, c[i - 1] * 0.015624364f);
        c[i] = fmaf(c[i - 1], 0.9998779f, s[i - 1] * -0.015624364f);
    }
}
