// x less the nearest multiple of π/2; the low bits of q count the quarter turns.
__device__ float reduce(float x, int *q) {
    float nearest = fmaf(x, 0.63661975f, ROUND), n = nearest - ROUND;
    *q = __float_as_int(nearest);
    return fmaf(n, 4.371139e-8f, fmaf(n, -1.5707964f, x));
}

__device__ void turn(int q, float sine, float cosine, float *s, float *c) {
    *s = __int_as_float(__float_as_int(q & 1 ? cosine : sine) ^ (q & 2) << 30);
    *c = __int_as_float(__float_as_int(q & 1 ? sine : cosine) ^ (q + 1 & 2) << 30);
}
