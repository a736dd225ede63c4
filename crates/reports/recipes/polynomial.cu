__device__ void sincos1(float x, float *s, float *c) {
    int q;
    float r = reduce(x, &q), r2 = r * r;
    turn(q, fmaf(r2 * S3, r, r), fmaf(fmaf(r2, C4, C2), r2, 1.0f), s, c);
}
