// Minimax over the whole turn, which needs no quadrants.
__device__ void sincos1(float x, float *s, float *c) {
    float r = turns(x), r2 = r * r;
    *s = fmaf(fmaf(fmaf(-56.086475f, r2, 77.93038f), r2, -41.093735f), r2, 6.2786355f) * r;
    *c = fmaf(fmaf(fmaf(-59.662632f, r2, 61.13813f), r2, -19.555618f), r2, 0.9986066f);
}
