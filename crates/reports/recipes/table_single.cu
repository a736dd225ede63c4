// One table for both, with a copy in each of the 32 banks. The cosine is a quarter turn further on.
__device__ const float sines[] = {SINES};
extern __shared__ float table[];

__device__ void load_tables() {
    for (int i = threadIdx.x; i < ENTRIES * 32; i += blockDim.x) table[i] = sines[i / 32];
}

__device__ void sincos1(float x, float *s, float *c) {
    const float *entry = &table[slot(x) * 32 + threadIdx.x % 32];
    *s = entry[0];
    *c = entry[360 * 32];
}
