__device__ void sincos1(float x, float *s, float *c) {
    // u is the product that __sincosf itself forms, so t is all that it loses of x.
    float sine, cosine, u = __fmul_rz(x, INV_2PI);
    float t = fmaf(u, 1.7484555e-7f, fmaf(u, -6.2831855f, x));
    __sincosf(x, &sine, &cosine);
    *s = fmaf(t, cosine, sine);
    *c = fmaf(-t, sine, cosine);
}
