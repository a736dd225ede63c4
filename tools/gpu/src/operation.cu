// The kernels around one operation. They need OPERANDS, RESULTS, OPERAND_MASK and
// `evaluate(const unsigned *x, unsigned *y)`, which works on words.

extern "C" __global__ void map(unsigned *columns, unsigned rows) {
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x, x[OPERANDS], y[RESULTS];
    if (row >= rows) return;
    for (int i = 0; i < OPERANDS; i++) x[i] = columns[i * rows + row];
    evaluate(x, y);
    for (int r = 0; r < RESULTS; r++) columns[(OPERANDS + r) * rows + row] = y[r];
}

typedef unsigned long long u64;

__device__ u64 mix(u64 z) {
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
    z = (z ^ z >> 27) * 0x94d049bb133111ebull;
    return z ^ z >> 31;
}

// blockIdx.y counts blocks of 2^23 inputs from first_block.
extern "C" __global__ void digest(u64 *digests, unsigned first_block) {
    u64 sums[RESULTS] = {};
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < 1u << 23; i += gridDim.x * blockDim.x) {
        unsigned input = (first_block + blockIdx.y) << 23 | i;
        u64 noise = mix(input + 0x9e3779b97f4a7c15ull);
        unsigned x[3] = {input & OPERAND_MASK, (unsigned)(noise >> 32), (unsigned)noise}, y[RESULTS];
        evaluate(x, y);
        for (int r = 0; r < RESULTS; r++) sums[r] += mix((u64)input << 32 | y[r]);
    }
    for (int r = 0; r < RESULTS; r++) {
        for (int step = 16; step > 0; step /= 2) sums[r] += __shfl_down_sync(~0u, sums[r], step);
        if (threadIdx.x % 32 == 0) atomicAdd(&digests[r * gridDim.y + blockIdx.y], sums[r]);
    }
}
