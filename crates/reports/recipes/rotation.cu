// ENTRIES angles from 0: each sine, then its cosine. The copies keep threads in their own banks.
__device__ const float2 pairs[] = {PAIRS};
extern __shared__ float2 table[];

__device__ void load_tables() {
    for (int i = threadIdx.x; i < ENTRIES * 16; i += blockDim.x) table[i] = pairs[i / 16];
}

__device__ void sincos1(float x, float *s, float *c) {
    float nearest = fmaf(x, ENTRIES * INV_2PI, ROUND);
    float d = fmaf(nearest - ROUND, -6.2831855f / ENTRIES, x);
    float2 pair = table[(__float_as_int(nearest) & (ENTRIES - 1)) * 16 + threadIdx.x % 16];
    *s = fmaf(pair.y, d, pair.x);
    *c = fmaf(-pair.x, d, pair.y);
}
