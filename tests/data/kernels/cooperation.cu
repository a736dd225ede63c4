// Kernels whose threads work together. Each takes 4,096 random words and 4,096 zeros, and runs as
// 2 x 2 x 2 blocks of 8 x 4 x 4 threads with 512 bytes of dynamic shared memory. No result depends
// on an order that the card leaves open.

#define KERNEL(name) extern "C" __global__ void name(const unsigned *x, unsigned *y)
#define RANK (threadIdx.x + 8 * (threadIdx.y + 4 * threadIdx.z))
#define INDEX (RANK + 128 * (blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)))
const unsigned ALL = 0xffffffff;

__device__ unsigned in_shared(void *pointer) { return __cvta_generic_to_shared(pointer); }

KERNEL(shuffles) {
    unsigned i = INDEX, v = x[i];
    y[4 * i] = __shfl_up_sync(ALL, v, 3, 8);
    y[4 * i + 1] = __shfl_down_sync(ALL, v, 5, 16);
    y[4 * i + 2] = __shfl_xor_sync(ALL, v, 9, 8);
    y[4 * i + 3] = __shfl_sync(ALL, v, v >> 8, 16);
}

KERNEL(votes) {
    unsigned i = INDEX, v = x[i], below, odd = __ballot_sync(ALL, v & 1);
    int is_same;
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(below));
    y[4 * i] = odd & below;
    y[4 * i + 1] = __any_sync(ALL, v % 32 == 0) + 2 * __all_sync(ALL, v % 32) + 4 * __uni_sync(ALL, v % 32);
    y[4 * i + 2] = __match_any_sync(ALL, v % 5);
    y[4 * i + 2] ^= __match_all_sync(ALL, v % 32 == 0, &is_same) + is_same;
    if (v & 1) y[4 * i + 3] = __reduce_add_sync(odd, v) ^ __reduce_min_sync(odd, (int)v);
}

KERNEL(barriers) {
    __shared__ unsigned fixed[3];
    extern __shared__ unsigned sums[];
    unsigned i = INDEX, t = RANK, v = x[i];
    if (t < 3) fixed[t] = v;
    sums[t] = v;
    y[4 * i] = __syncthreads_count(v & 1);
    y[4 * i + 1] = __syncthreads_or(v % 128 == 0) + 2 * __syncthreads_and(v % 128);
    if (t >= 100) return;
    for (unsigned step = 1; step < 100; step *= 2) {
        unsigned before = t >= step ? sums[t - step] : 0;
        __syncthreads();
        sums[t] += before;
        __syncthreads();
    }
    y[4 * i + 2] = sums[99 - t] + fixed[t % 3];
}

// Two pairs of warps, each with a barrier of its own, and then one barrier at two places.
KERNEL(named_barriers) {
    __shared__ unsigned words[128];
    unsigned i = INDEX, t = RANK;
    if (t < 64) {
        words[t] = x[i] * 3;
        asm volatile("bar.sync 1, 64;" ::: "memory");
        y[4 * i] = words[63 - t];
        asm volatile("bar.sync 0; // first" ::: "memory");
        y[4 * i + 1] = words[t + 64] + x[i];
    } else {
        words[t] = x[i] >> 1;
        asm volatile("bar.sync 2, 64;" ::: "memory");
        y[4 * i + 2] = words[191 - t];
        asm volatile("bar.sync 0; // second" ::: "memory");
        y[4 * i + 3] = words[t - 64] - x[i];
    }
}

KERNEL(atomics) {
    __shared__ float tiny;
    unsigned i = INDEX, v = x[i], bin = v % 16;
    if (RANK == 0) tiny = 0;
    __syncthreads();
    atomicAdd(y + bin, v);
    atomicMin((int *)y + 16 + bin, (int)v);
    atomicXor(y + 32 + bin, v);
    atomicInc(y + 48 + bin, 9);
    atomicDec(y + 64 + bin, 9);
    atomicMax((unsigned long long *)y + 40, (unsigned long long)v * v);
    atomicAdd((float *)y + 82, (float)bin);
    atomicAdd((double *)y + 42, (double)v);
    atomicAdd((float *)y + 86, __uint_as_float(bin));
    atomicAdd(&tiny, __uint_as_float(bin));
    y[1024 + i] = v;
    y[2048 + i] = atomicCAS(y + 1024 + i, v & ~1, 7) + atomicExch(y + 3072 + i, v);
    __syncthreads();
    if (RANK == 0) y[100 + i / 128] = __float_as_uint(tiny);
}

KERNEL(spin_lock) {
    volatile unsigned *total = y + 1;
    if (RANK % 8) return;
    while (atomicCAS(y, 0, 1)) {}
    *total += x[INDEX];
    __threadfence();
    atomicExch(y, 0);
}

KERNEL(matrices) {
    __shared__ uint4 from[128], to[128];
    unsigned i = INDEX, t = RANK, a, b, c, d, row = in_shared(from + (t ^ 5)), out = in_shared(to + (t ^ 18));
    from[t] = ((const uint4 *)x)[i];
    __syncthreads();
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(row) : "memory");
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%4], {%0, %1, %2, %3};"
                 :: "r"(a), "r"(b), "r"(c), "r"(d), "r"(out) : "memory");
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "r"(row) : "memory");
    __syncthreads();
    asm volatile("stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%1], {%0};" :: "r"(a + b), "r"(out) : "memory");
    __syncthreads();
    ((uint4 *)y)[i] = to[t];
}

KERNEL(async_copies) {
    __shared__ uint4 staged[128];
    unsigned i = INDEX, t = RANK;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2; cp.async.commit_group; cp.async.wait_group 0;"
                 :: "r"(in_shared(staged + t)), "l"(x + 4 * i), "r"(t % 17) : "memory");
    __syncthreads();
    ((uint4 *)y)[i] = staged[127 - t];
}

__constant__ unsigned PRIMES[5] = {2, 3, 5, 7, 11};

__device__ __noinline__ unsigned neighbours(unsigned *words, unsigned v) {
    words[RANK] = v;
    __syncthreads();
    v = words[(RANK + 33) % 128] + __shfl_xor_sync(ALL, v, 1);
    __syncthreads();
    return v;
}

KERNEL(calls) {
    __shared__ unsigned words[128];
    unsigned i = INDEX;
    y[i] = neighbours(words, neighbours(words, x[i]) * PRIMES[x[i] % 5]);
}

KERNEL(reductions) {
    unsigned i = INDEX, count = x[i] >> 8;
    float v = __uint_as_float(x[i] & 0x83ffffff | 0x3c000000), sum = v, tail = v;
    float greatest = __uint_as_float(x[i]), least = greatest;
    for (int distance = 16; distance; distance /= 2) {
        sum += __shfl_xor_sync(ALL, sum, distance);
        tail += __shfl_down_sync(ALL, tail, distance);
        greatest = fmaxf(greatest, __shfl_xor_sync(ALL, greatest, distance));
        least = fminf(least, __shfl_down_sync(ALL, least, distance));
        count += __shfl_down_sync(ALL, count, distance);
    }
    uint4 results = {__float_as_uint(sum), __float_as_uint(tail), __float_as_uint(greatest), count};
    results.w ^= __float_as_uint(least);
    ((uint4 *)y)[i] = results;
}

// Rows and columns by a width that the compiler cannot know.
KERNEL(indices) {
    __shared__ unsigned tile[128];
    int i = INDEX, t = RANK, width = 4 << x[0] % 4, v = x[i], divisor = (int)x[i + 1024] >> v % 32u | 1;
    tile[t % width * (128 / width) + t / width] = v;
    __syncthreads();
    y[i % width * (1024 / width) + i / width] = tile[t];
    (y + 2047)[-i] = v / divisor ^ v % divisor;
    y[2048 + i] = x[(unsigned)v % (width + 1000)] / (unsigned)divisor;
    long long wide = (long long)x[i + 2048] << v % 32u;
    y[3072 + i] = wide / divisor + wide % (width + 1);
}
