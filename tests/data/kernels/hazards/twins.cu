// Each kernel has one mistake, unless SOUND is defined. They run on 8 blocks of 128 threads, with 4,096
// numbers below 1,000 in x, and as many zeros in y. The kernel `cluster` has clusters of two.

#ifdef SOUND
#define EITHER(sound, faulty) sound
#else
#define EITHER(sound, faulty) faulty
#endif
#define FIX(statement) EITHER(statement, )
#define KERNEL(name) extern "C" __global__ void name(const int *x, int *y)
#define T threadIdx.x
#define I (blockIdx.x * blockDim.x + threadIdx.x)

__device__ unsigned in_shared(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__device__ void wait_for_phase(unsigned barrier) {
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(barrier) : "memory");
}

__device__ void copy_word(int *to, const int *from) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;" ::"r"(in_shared(to)), "l"(from) : "memory");
}

template <int GROUPS> __device__ void wait_for_all_but() {
    asm volatile("cp.async.wait_group %0;" ::"n"(GROUPS) : "memory");
}

KERNEL(reversal) {
    __shared__ int tile[128];
    tile[T] = x[I];
    FIX(__syncthreads());
    y[I] = tile[127 - T];
}

KERNEL(reused_tile) {
    __shared__ int tile[128];
    int sum = 0;
    for (int start = 0; start < 512; start += 128) {
        tile[T] = x[start + T];
        __syncthreads();
        for (int k = 0; k < 128; k++) sum += tile[k] * T;
        FIX(__syncthreads());
    }
    y[I] = sum;
}

KERNEL(shared_histogram) {
    __shared__ int bins[128];
    bins[T] = 0;
    __syncthreads();
    EITHER(atomicAdd(&bins[x[I] % 128], 1), bins[x[I] % 128]++);
    __syncthreads();
    y[I] = bins[T];
}

KERNEL(global_histogram) { EITHER(atomicAdd(&y[x[I]], 1), y[x[I]]++); }

KERNEL(lanes_of_a_warp) {
    __shared__ int sums[128];
    sums[T] = x[I];
    FIX(__syncwarp());
    y[I] = sums[T ^ 1];
}

// The tail of a reduction as it was written before Volta.
KERNEL(volatile_lanes) {
    __shared__ volatile int sums[128];
    sums[T] = x[I];
    __syncthreads();
    if (T >= 32) return;
    for (int step = 32; step; step /= 2) {
        int sum = sums[T] + sums[T + step];
        FIX(__syncwarp());
        sums[T] = sum;
        FIX(__syncwarp());
    }
    if (T == 0) y[blockIdx.x] = sums[0];
}

KERNEL(stencil_in_place) {
    int sum = x[I] + y[blockIdx.x * 128 + (T + 1) % 128];
    FIX(__syncthreads());
    y[I] = sum;
}

KERNEL(neighbouring_blocks) {
    y[I] = x[I] + 1;
    __syncthreads();
    y[2048 + I] = y[I ^ EITHER(64, 128)];
}

KERNEL(two_writers) {
    if (x[I] > 500) y[0] = EITHER(1, I);
}

__device__ int partial[8];
__device__ unsigned arrivals;

KERNEL(last_block) {
    __shared__ bool is_last;
    if (T == 0) {
        partial[blockIdx.x] = x[I];
        FIX(__threadfence());
        is_last = atomicInc(&arrivals, 7) == 7;
    }
    __syncthreads();
    if (is_last && T < 8) y[T] = partial[T];
}

KERNEL(ticket_before_barrier) {
    __shared__ bool is_last;
    y[I] = x[I];
    __threadfence();
    FIX(__syncthreads());
    if (T == 0) is_last = atomicInc(&arrivals, 7) == 7;
    __syncthreads();
    if (is_last) y[2048 + T] = y[T];
}

KERNEL(hash_table) {
    for (int key = x[I] + 1, slot = 7 * key % 2048;; slot = (slot + 1) % 2048) {
        int held = y[slot];
        if (!held) EITHER(held = atomicCAS(&y[slot], 0, key), y[slot] = key);
        if (!held || held == key) break;
    }
}

KERNEL(flag_between_warps) {
    __shared__ int message;
    __shared__ volatile int is_sent;
    if (T == 0) is_sent = 0;
    __syncthreads();
    if (T == 64) {
        message = x[I];
        __threadfence_block();
        is_sent = 1;
    }
    if (T == 0) {
        FIX(while (!is_sent));
        __threadfence_block();
        y[I] = message;
    }
}

KERNEL(lock) {
    if (T % 16) return;
    FIX(while (atomicCAS(y, 0, 1)));
    __threadfence();
    y[1] = y[1] * 3 + x[I];
    __threadfence();
    FIX(atomicExch(y, 0));
}

KERNEL(named_barrier) {
    __shared__ int tile[128];
    tile[T] = x[I];
    asm volatile("bar.sync %0, 64;" ::"r"(1 + T / 64) : "memory");
    y[I] = tile[T ^ EITHER(32, 64)];
}

KERNEL(mbarrier) {
    __shared__ int tile[128];
    __shared__ unsigned long long barrier;
    if (T == 0) asm volatile("mbarrier.init.shared.b64 [%0], 128;" ::"r"(in_shared(&barrier)) : "memory");
    __syncthreads();
    tile[T] = x[I];
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(in_shared(&barrier)) : "memory");
    FIX(wait_for_phase(in_shared(&barrier)));
    y[I] = tile[127 - T];
}

KERNEL(cluster) {
    __shared__ int tile[128];
    tile[T] = x[I];
    __syncthreads();
    FIX(asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"));
    y[I] = *(int *)__cluster_map_shared_rank(&tile[T], blockIdx.x % 2 ^ 1);
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

KERNEL(half_a_tile) {
    __shared__ int tile[128];
    if (T < EITHER(128, 64)) tile[T] = x[I];
    __syncthreads();
    y[I] = tile[127 - T];
}

// Both load what nothing wrote, and the sound one drops it.
KERNEL(padding) {
    __shared__ int tile[128];
    if (T < 100) tile[T] = x[I];
    __syncthreads();
    int value = *(volatile int *)&tile[T];
    y[I] = T < EITHER(100, 101) ? 3 * value : 0;
}

// The sine has a branch of its own.
KERNEL(sine_of_padding) {
    __shared__ float tile[128];
    if (T < 100) tile[T] = 1e3f * x[I];
    __syncthreads();
    int value = 100 * sinf(tile[T]);
    asm volatile("" : "+r"(value));
    if (T < EITHER(100, 101)) y[I] = value;
}

KERNEL(unwritten_count) {
    __shared__ int count;
    if (x[I] < EITHER(1000, 0) && T == 0) count = x[I] % 4;
    __syncthreads();
    int sum = 0;
    for (int k = 0; k < count; k++) sum += x[k];
    y[I] = sum;
}

KERNEL(padded_structure) {
    __shared__ struct Pair { int key; double value; } pairs[128];
    pairs[T].key = x[I];
    FIX(pairs[T].value = T);
    __syncthreads();
    ((Pair *)y)[I] = pairs[127 - T];
}

KERNEL(bit_fields) {
    __shared__ struct { unsigned low : 4, high : 12; } fields[128];
    fields[T].low = x[I];
    __syncthreads();
    FIX(fields[T ^ 1].high = x[I]);
    __syncthreads();
    y[I] = fields[T].low + fields[T].high;
}

KERNEL(unzeroed_sum) {
    __shared__ int total;
    FIX(if (T == 0) total = 0);
    __syncthreads();
    atomicAdd(&total, x[I]);
    __syncthreads();
    y[I] = total;
}

KERNEL(local_array) {
    int own[16];
    for (int k = 0; k < EITHER(16, 15); k++) own[k] = x[I + k];
    y[I] = own[x[I] % 16];
}

KERNEL(early_read) {
    __shared__ int tile[128];
    copy_word(&tile[T], &x[I]);
    FIX(wait_for_all_but<0>());
    __syncthreads();
    y[I] = tile[127 - T];
    wait_for_all_but<0>();
}

KERNEL(wrong_group) {
    __shared__ int tile[2][128];
    copy_word(&tile[0][T], &x[I]);
    copy_word(&tile[1][T], &x[I + 1]);
    wait_for_all_but<1>();
    y[I] = tile[EITHER(0, 1)][T];
    wait_for_all_but<0>();
}

KERNEL(early_bulk_read) {
    __shared__ alignas(16) int tile[128];
    __shared__ unsigned long long storage;
    unsigned barrier = in_shared(&storage);
    if (T == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 _, [%0], 512;"
                     "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], 512, [%0];"
                     ::"r"(barrier), "r"(in_shared(tile)), "l"(x) : "memory");
    __syncthreads();
    FIX(wait_for_phase(barrier));
    y[I] = tile[T];
    wait_for_phase(barrier);
}

KERNEL(next_shared_array) {
    __shared__ int first[128], second[128];
    first[T] = x[I];
    second[T] = x[I + 1];
    __syncthreads();
    y[I] = first[EITHER((T + 1) % 128, T + 1)] + second[127 - T];
}

KERNEL(next_local_array) {
    int first[8], second[8], third[8];
    for (int k = 0; k < 8; k++) first[k] = x[I + k], second[k] = x[k], third[k] = x[T + k];
    y[I] = first[x[I] % 8] + second[x[I + 1] % EITHER(8, 9)] + third[x[I + 2] % 8];
}
