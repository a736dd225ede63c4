// A half2 is held in an unsigned, so that no header is needed.
__device__ unsigned pack(float low, float high) {
    unsigned h;
#if __CUDA_ARCH__ >= 800
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(h) : "f"(low), "f"(high));
#else
    asm("{.reg .f16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h};}"
        : "=r"(h) : "f"(low), "f"(high));
#endif
    return h;
}

__device__ float2 unpack(unsigned h) {
    float2 f;
    asm("{.reg .f16 l, h; mov.b32 {l, h}, %2; cvt.f32.f16 %0, l; cvt.f32.f16 %1, h;}"
        : "=f"(f.x), "=f"(f.y) : "r"(h));
    return f;
}

__device__ unsigned hfma2(unsigned a, unsigned b, unsigned c) {
    asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
    return c;
}

__device__ void sincos4(const float *x, float *s, float *c) {
    for (int i = 0; i < 4; i += 2) {
        int p, q;
        unsigned r = pack(reduce(x[i], &p), reduce(x[i + 1], &q)), r2 = hfma2(r, r, 0);
        float2 sine = unpack(hfma2(hfma2(r2, pack(S3, S3), 0), r, r));
        float2 cosine = unpack(hfma2(hfma2(r2, pack(C4, C4), pack(C2, C2)), r2, pack(1, 1)));
        turn(p, sine.x, cosine.x, &s[i], &c[i]);
        turn(q, sine.y, cosine.y, &s[i + 1], &c[i + 1]);
    }
}
