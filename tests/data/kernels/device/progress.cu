// Threads that wait for each other across branches, warps and blocks.
#include "common.cuh"

KERNEL(shuffles_across_a_branch, 2, 96) {
    unsigned v = x[I], *out = y + 8 * I;
    if (v & 1) {
        out[0] = __shfl_xor_sync(ALL, v * 3, 1);
        out[1] = __ballot_sync(ALL, v & 2);
        out[2] = __reduce_add_sync(ALL, v >> 8);
        out[3] = __match_any_sync(ALL, v % 7);
        for (int step = 16; step; step /= 2) v += __shfl_xor_sync(ALL, v, step);
        out[4] = v + __all_sync(ALL, v % 64);
    } else {
        out[7] = __shfl_xor_sync(ALL, ~v, 5);
        out[6] = __ballot_sync(ALL, v & 4) + 1;
        out[5] = __reduce_add_sync(ALL, v % 100) * 3;
        out[4] = ~__match_any_sync(ALL, v % 5);
        for (int step = 16; step; step /= 2) v ^= __shfl_xor_sync(ALL, v, step) >> 1;
        out[3] = v - __all_sync(ALL, v % 32);
    }
}

// The upper half of each warp gets to the second shuffle while the lower is still at the first.
KERNEL(shuffles_with_two_masks, 1, 64) {
    unsigned v = x[I], leader;
    if (T % 32 < 16) {
        if (v & 1) v += __shfl_xor_sync(0xffff, v, 3);
        else y[1000 + I] = __shfl_xor_sync(0xffff, v / 2, 7);
        y[I] = __shfl_xor_sync(ALL, v, 16);
    } else {
        y[2000 + I] = __shfl_xor_sync(ALL, v + 1, 17);
        PTX("{ .reg .pred p; elect.sync %0|p, 0xffff0000; @p add.u32 %0, %0, 100; }", "=r"(leader) :);
        y[3000 + I] = leader;
    }
}

KERNEL(lock_within_a_warp, 3, 96) {
    volatile unsigned *sum = y + 1;
    for (int round = 0; round < 2; round++) {
        while (atomicCAS(y, 0, 1)) {}
        __threadfence();
        *sum = *sum + x[I + round];
        __threadfence();
        atomicExch(y, 0);
    }
}

__device__ __noinline__ void lock(unsigned *word) {
    for (unsigned pause = 8; atomicExch(word, 1); pause = min(2 * pause, 256)) __nanosleep(pause);
    __threadfence_block();
}

KERNEL(locks_inside_calls, 2, 64) {
    __shared__ unsigned locks[3];
    __shared__ volatile unsigned sums[3];
    if (T < 3) locks[T] = sums[T] = 0;
    __syncthreads();
    lock(locks + x[I] % 3);
    sums[x[I] % 3] += x[I];
    __threadfence_block();
    atomicExch(locks + x[I] % 3, 0);
    __syncthreads();
    y[I] = sums[T % 3];
}

// Each thread waits for the next, in its own warp or in another.
KERNEL(flags_between_threads, 2, 100) {
    __shared__ volatile unsigned turn, value;
    if (T == 0) turn = 99, value = 0;
    __syncthreads();
    while (turn != T) {}
    y[I] = value = value * 3 + x[I];
    __threadfence_block();
    turn = T - 1;
}

// This loop's count decides a branch, so no two of its rounds are alike.
KERNEL(waits_that_count, 3, 64) {
    volatile unsigned *flags = y + 1000;
    unsigned warp = I / 32;
    for (unsigned spins = 0; warp < 5 && !flags[warp + 1]; spins++) {
        if (spins == 2000000000) __trap();
    }
    __threadfence();
    y[I] = x[I] + 3 * ((volatile unsigned *)y)[I + 32];
    __threadfence();
    __syncwarp();
    flags[warp] = 1;
}

// These waits write memory in every round.
KERNEL(waits_that_write, 2, 64) {
    unsigned warp = I / 32;
    if (T % 32 == 0) {
        while (warp < 3 && !atomicOr(y + warp + 1, 0)) atomicAdd(y + 100, 1), atomicSub(y + 100, 1);
        atomicExch(y + warp, (x[I] + 5 * atomicOr(y + warp + 1, 0)) | 1);
    }
}

// A whole block waits, on one thread's word, for a later block.
KERNEL(blocks_in_reverse, 40, 64) {
    __shared__ unsigned seen;
    volatile unsigned *totals = y + 8000;
    do {
        __syncthreads();
        if (T == 0) seen = B == 39 ? 1 : totals[B + 1];
        __syncthreads();
    } while (!seen);
    y[I] = seen + x[I];
    if (T == 7) totals[B] = y[I] | 1;
}

KERNEL(look_back_scan, 100, 32) {
    // A tile's state is its sum, above 1 for its own alone, or 2 for all up to it.
    volatile unsigned long long *states = (unsigned long long *)(y + 8000);
    unsigned tile = 99 - B, sum = x[32 * tile + T], before = 0;
    for (int step = 1; step < 32; step *= 2) {
        unsigned other = __shfl_up_sync(ALL, sum, step);
        if (T >= step) sum += other;
    }
    if (T == 31) states[tile] = (unsigned long long)sum << 32 | 1;
    for (int end = tile;; end -= 32) {
        unsigned long long state;
        do state = end - 1 - (int)T < 0 ? 2 : states[end - 1 - T];
        while (__any_sync(ALL, !(unsigned)state));
        unsigned whole = __ballot_sync(ALL, state & 2);
        before += __reduce_add_sync(ALL, !whole || T < __ffs(whole) ? unsigned(state >> 32) : 0);
        if (whole) break;
    }
    if (T == 31) states[tile] = (unsigned long long)(sum + before) << 32 | 2;
    y[32 * tile + T] = sum + before;
}

// The parts of each sum of floats take turns by a semaphore, from the last block to the first.
KERNEL(split_k, 24, 128) {
    unsigned tile = B % 4, turn = 5 - B / 4, now;
    float *sums = (float *)y + 128 * tile;
    if (T == 0) {
        do PTX("ld.acquire.gpu.u32 %0, [%1];", "=r"(now) : "l"(y + 1000 + tile));
        while (now != turn);
    }
    __syncthreads();
    __stcg(sums + T, __ldcg(sums + T) + x[I]);
    __syncthreads();
    if (T == 0) PTX("red.release.gpu.add.u32 [%0], 1;", : "l"(y + 1000 + tile));
}

KERNEL(sleep_by_the_clock, 3, 32) {
    long long start = clock64();
    while (clock64() - start < 3000000) {}
    unsigned begin = SPECIAL("globaltimer_lo");
    while (SPECIAL("globaltimer_lo") - begin < 100000) {}
    y[I] = x[I] + (SPECIAL("smid") < SPECIAL("nsmid")) + (clock64() > start);
}
