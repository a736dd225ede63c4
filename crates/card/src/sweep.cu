// The kernels on either side of a function in a sweep. docs/verification.md defines the inputs and
// the digest, and the host computes the same.

typedef unsigned long long u64;

__device__ u64 mix(u64 z) {
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
    z = (z ^ z >> 27) * 0x94d049bb133111ebull;
    return z ^ z >> 31;
}

__device__ u64 noise(unsigned input, unsigned draw) { return mix(input + draw * 0x9e3779b97f4a7c15ull); }

// Writes one operand of the inputs from `first` on, in elements of `size` bytes.
extern "C" __global__ void fill(void *column, unsigned size, unsigned operand, unsigned first) {
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x, input = first + row;
    unsigned word = operand ? noise(input, (operand + 1) / 2) >> operand % 2 * 32 : input;
    if (size == 1) ((unsigned char *)column)[row] = word;
    if (size == 2) ((unsigned short *)column)[row] = word;
    if (size == 4) ((unsigned *)column)[row] = word;
    if (size == 8) ((u64 *)column)[row] = (u64)word << 32 | (unsigned)noise(input, 16 + operand);
}

// Adds a block's results to `sum`. A lane whose magnitude is above `greatest` counts as one NaN.
extern "C" __global__ void digest(const void *column, unsigned size, unsigned lane_bits, u64 greatest,
                                  unsigned first, u64 *sum) {
    u64 own = 0, lane_mask = ~0ull >> (64 - lane_bits), nan = lane_mask >> 1;
    for (unsigned row = blockIdx.x * blockDim.x + threadIdx.x; row < 1u << 23; row += gridDim.x * blockDim.x) {
        u64 y = size == 1   ? ((const unsigned char *)column)[row]
                : size == 2 ? ((const unsigned short *)column)[row]
                : size == 4 ? ((const unsigned *)column)[row]
                            : ((const u64 *)column)[row];
        for (unsigned at = 0; at < 8 * size; at += lane_bits)
            if ((y >> at & nan) > greatest) y = (y & ~(lane_mask << at)) | nan << at;
        u64 input = (u64)(first + row) << 32;
        own += mix(size == 8 ? (input | y >> 32) ^ mix((unsigned)y) : input | y);
    }
    for (int step = 16; step > 0; step /= 2) own += __shfl_down_sync(~0u, own, step);
    if (threadIdx.x % 32 == 0) atomicAdd(sum, own);
}
