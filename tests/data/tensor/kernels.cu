// Products and tensor maps, as people write them in CUDA C++. Each kernel is right as it stands, and has a
// hazard if one of the macros NO_... is defined.
#include <cuda_fp16.h>
#include <mma.h>

struct alignas(64) Map { unsigned long long opaque[16]; };

__device__ unsigned shared(const void *pointer) { return __cvta_generic_to_shared(pointer); }

// One warp for each 16 x 16 of a product of 64 x 64. It looks into its fragment, as programs do.
extern "C" __global__ void fragments(const __grid_constant__ Map, const half *x, float *y) {
    using namespace nvcuda::wmma;
    __shared__ half b[64][72];
    for (int i = threadIdx.x; i < 4096; i += blockDim.x) b[i / 64][i % 64] = x[4096 + i];
#ifndef NO_BARRIER
    __syncthreads();
#endif
    int row = blockIdx.x % 2 * 32 + threadIdx.x / 64 * 16, column = threadIdx.x / 32 % 2 * 16 + blockIdx.x / 2 * 32;
    fragment<accumulator, 16, 16, 16, float> sums;
    fill_fragment(sums, 0.25f);
    for (int k = 0; k < 64; k += 16) {
        fragment<matrix_a, 16, 16, 16, half, row_major> left;
        fragment<matrix_b, 16, 16, 16, half, col_major> right;
        load_matrix_sync(left, x + row * 64 + k, 64);
        load_matrix_sync(right, &b[column][k], 72);
        mma_sync(sums, left, right, sums);
    }
    for (int i = 0; i < sums.num_elements; i++) sums.x[i] = sums.x[i] * (1.1f + i) + 0.3f;
    store_matrix_sync(y + row * 64 + column, sums, 64, mem_row_major);
}

// The assembler fuses the scaling of C with the sum that ends its sequence for fp8.
extern "C" __global__ void scaled_fp8(const __grid_constant__ Map, const unsigned *x, float *y) {
    const unsigned *own = x + 8 * threadIdx.x;
    float d[4];
    for (int i = 0; i < 4; i++) d[i] = (own[6] >> i) * 1e-7f * (own[7] % 1001);
    asm("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(own[0]), "r"(own[1]), "r"(own[2]), "r"(own[3]), "r"(own[4]), "r"(own[5]));
    for (int i = 0; i < 4; i++) y[(blockIdx.x * 128 + threadIdx.x) * 4 + i] = d[i];
}

// Starts the product of 64 rows and of the first 8 as columns, 16 deep. The rows are swizzled in 128 bytes.
__device__ void multiply(float (&d)[4], const half *tile) {
    unsigned long long matrix = shared(tile) >> 4 & 0x3fff | 64ull << 32 | 1ull << 62;
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %4, 1, 1, 1, 0, 0;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(matrix) : "memory");
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int LATEST> __device__ void await_products(float (&d)[4]) {
    asm volatile("wgmma.wait_group.sync.aligned %4;" : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "n"(LATEST) : "memory");
}

// The threads fill one tile again and again.
extern "C" __global__ void stored_tiles(const __grid_constant__ Map, const half *x, float *y) {
    __shared__ alignas(1024) half tile[4096];
    float d[4] = {};
    for (int round = 0; round < 2; round++) {
#ifdef NO_LAST_ROW
        for (int i = threadIdx.x; i < 4032; i += 128) tile[i] = x[4096 * round + i];
#else
        for (int i = threadIdx.x; i < 4096; i += 128) tile[i] = x[4096 * round + i];
#endif
#ifndef NO_PROXY_FENCE
        asm volatile("fence.proxy.async;" ::: "memory");
#endif
#ifndef NO_BARRIER
        __syncthreads();
#endif
        multiply(d, tile + 16 * blockIdx.x);
#if defined NO_WAIT_IN_LOOP || defined NO_WAIT
        await_products<1>(d);
#else
        await_products<0>(d);
#endif
        __syncthreads();
    }
#ifndef NO_WAIT
    await_products<0>(d);
#endif
    for (int i = 0; i < 4; i++) y[(blockIdx.x * 128 + threadIdx.x) * 4 + i] = d[i];
}

// Each block of a cluster loads half of the tile for both. The results leave by a bulk copy, in two rounds.
extern "C" __global__ __cluster_dims__(2) void multicast(const __grid_constant__ Map map, const half *, float *y) {
    __shared__ alignas(1024) half tile[4096];
    __shared__ alignas(128) float results[512];
    __shared__ unsigned long long full;
    bool is_first = threadIdx.x == 0;
#ifdef NO_INVALIDATION
    if (threadIdx.x < 32) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared(tile + 4 * threadIdx.x)) : "memory");
#endif
    if (is_first) asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(shared(&full)) : "memory");
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    if (is_first) {
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 8192;" ::"r"(shared(&full)) : "memory");
        asm volatile(
            "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
            " [%0], [%1, {%2, %3}], [%4], 3;" ::"r"(shared(tile + blockIdx.x % 2 * 2048)), "l"(&map), "r"(8),
            "r"(blockIdx.x * 32 + 5), "r"(shared(&full)) : "memory");
    }
#ifdef NO_ORDER_WITH_LOAD
    if (blockIdx.x % 2 == 0) tile[threadIdx.x] = 0;
#endif
#ifdef NO_WAIT_IN_OTHER_WARPS
    __syncthreads();
    if (threadIdx.x < 32)
#endif
#ifndef NO_LOAD_WAIT
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(shared(&full)) : "memory");
#endif
    float d[4] = {};
    for (int round = 0; round < 2; round++) {
        multiply(d, tile + 48 * round);
        await_products<0>(d);
        for (int i = 0; i < 4; i++) results[4 * threadIdx.x + i] = d[i];
        asm volatile("fence.proxy.async;" ::: "memory");
        __syncthreads();
        if (is_first) {
            asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 2048; cp.async.bulk.commit_group;"
                         ::"l"(y + (2 * blockIdx.x + round) * 512), "r"(shared(results)) : "memory");
#ifndef NO_STORE_WAIT
            asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
#endif
        }
        __syncthreads();
    }
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}
