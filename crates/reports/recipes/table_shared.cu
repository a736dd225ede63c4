// Each sine, then its cosine. A thread reads its own one of the COPIES, in a bank of its own.
__device__ const float2 pairs[] = {PAIRS};
extern __shared__ float2 table[];

__device__ void load_tables() {
    for (int i = threadIdx.x; i < ENTRIES * COPIES; i += blockDim.x) table[i] = pairs[i / COPIES];
}

__device__ void sincos1(float x, float *s, float *c) {
    float2 pair = table[slot(x) * COPIES + threadIdx.x % COPIES];
    *s = pair.x;
    *c = pair.y;
}
