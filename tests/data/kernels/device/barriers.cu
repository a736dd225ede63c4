// Named barriers, mbarriers and asynchronous copies.
#include "common.cuh"

// The consumers come first in the code, so they wait before anything is produced.
KERNEL(producer_and_consumer, 3, 192) {
    __shared__ unsigned slots[2][64];
    if (T < 128) {
        unsigned sum = 0;
        for (int round = 0; round < 9; round++) {
            PTX("bar.sync %0, 192;", : "r"(1 + round % 2));
            sum = sum * 31 + slots[round % 2][(T + round) % 64];
            if (round < 7) PTX("bar.arrive %0, 192;", : "r"(3 + round % 2));
        }
        y[I] = sum;
    } else {
        for (int round = 0; round < 9; round++) {
            if (round >= 2) PTX("bar.sync %0, 192;", : "r"(3 + round % 2));
            slots[round % 2][T - 128] = x[I + 600 * round];
            PTX("bar.arrive %0, 192;", : "r"(1 + round % 2));
        }
    }
}

// One instruction, with another barrier for each pair of warps.
KERNEL(barrier_for_each_pair, 2, 256) {
    __shared__ unsigned words[256];
    unsigned v = x[I], count, all, any;
    for (unsigned round = 0; round <= T / 64; round++) {
        words[T] = v;
        PTX("bar.sync %0, 64;", : "r"(1 + T / 64));
        v = v * 3 + words[T ^ 63];
        PTX("bar.sync %0, 64;", : "r"(1 + T / 64));
    }
    PTX("{ .reg .pred p, q; setp.ne.u32 p, %4, 0; bar.red.popc.u32 %0, %3, 64, p;"
        "setp.ne.u32 p, %5, 0; bar.red.and.pred q, %3, 64, p; selp.u32 %1, 1, 0, q;"
        "bar.red.or.pred q, %3, 64, !p; selp.u32 %2, 1, 0, q; }",
        "=&r"(count), "=&r"(all), "=&r"(any) : "r"(8 + T / 64), "r"(v & 1), "r"(v % 97));
    y[2 * I] = v;
    y[2 * I + 1] = count << 2 | all << 1 | any;
}

// Each warp waits for the next one, so they go from the last to the first.
KERNEL(chain_of_barriers, 2, 256) {
    __shared__ unsigned words[288];
    unsigned warp = T / 32, v = x[I];
    if (warp < 7) {
        PTX("bar.sync %0, 64;", : "r"(1 + warp));
        v += 5 * words[T + 32];
    }
    y[I] = words[T] = v;
    if (warp > 0) PTX("bar.arrive %0, 64;", : "r"(warp));
}

KERNEL(reduction_at_two_places, 2, 80) {
    unsigned v = x[I], count;
    if (v & 4) {
        PTX("{ .reg .pred p; setp.ne.u32 p, %1, 0; barrier.red.popc.u32 %0, 0, p; }", "=r"(count) : "r"(v & 1));
        y[I] = count * v;
    } else {
        PTX("{ .reg .pred q; setp.ne.u32 q, %1, 0; barrier.red.popc.u32 %0, 0, q; }", "=r"(count) : "r"(v & 2));
        y[I + 1000] = count;
    }
}

__device__ __noinline__ unsigned meet_inside(unsigned *words, unsigned v) {
    unsigned own[8];
    for (int i = 0; i < 8; i++) own[(v + i) % 8] = v * i;
    words[T] = v;
    PTX("barrier.sync 0;", :);
    if (v % 3 == 0) PTX("exit;", :);
    return words[127 - T] + own[words[0] % 8];
}

KERNEL(barrier_inside_a_call, 2, 128) {
    __shared__ unsigned words[128];
    if (T < 32) {
        y[I] = meet_inside(words, x[I]);
    } else if (T < 96) {
        y[I] = 1 + meet_inside(words, ~x[I]);
        y[I + 1000] = 1;
    } else {
        words[T] = x[I] / 2;
        PTX("barrier.sync 0;", :);
        y[I] = words[T - 96];
    }
}

KERNEL(mbarrier_phases, 2, 128) {
    __shared__ unsigned long long full, empty;
    __shared__ unsigned slot[32];
    if (T == 0) {
        PTX("mbarrier.init.shared.b64 [%0], 32; mbarrier.init.b64 [%1], 96;", : "r"(in_shared(&full)), "l"(&empty));
    }
    __syncthreads();
    unsigned sum = 0;
    for (int round = 0; round < 7; round++) {
        if (T < 96) {
            await(in_shared(&full), round % 2);
            sum = sum * 7 + slot[(T + round) % 32];
            PTX("mbarrier.arrive.shared.b64 _, [%0];", : "r"(in_shared(&empty)));
        } else {
            await(in_shared(&empty), round % 2 ^ 1);
            slot[T - 96] = x[I + 300 * round];
            PTX("mbarrier.arrive.release.cta.shared::cta.b64 _, [%0];", : "r"(in_shared(&full)));
        }
    }
    y[I] = sum;
}

// One thread takes a barrier through each operation, and keeps its answers. The card leaves the low
// word of a state open.
KERNEL(mbarrier_counts, 1, 1) {
    __shared__ unsigned long long barrier;
    unsigned long long *out = (unsigned long long *)y, token = 0;
    unsigned at = in_shared(&barrier), pending, is_complete;
#define STEP(text) \
    PTX(text, "+l"(token) : "r"(at)); \
    PTX("{ .reg .pred p; mbarrier.test_wait.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }", \
        "=r"(is_complete) : "r"(at), "l"(token)); \
    *out++ = token >> 32, *out++ = is_complete;
    STEP("mbarrier.init.shared.b64 [%1], 9;")
    STEP("mbarrier.arrive.noComplete.shared.b64 %0, [%1], 2;")
    PTX("mbarrier.pending_count.b64 %0, %1;", "=r"(pending) : "l"(token));
    *out++ = pending;
    STEP("mbarrier.arrive.expect_tx.shared.b64 %0, [%1], 48;")
    STEP("mbarrier.expect_tx.relaxed.cta.shared.b64 [%1], 16;")
    STEP("mbarrier.arrive_drop.shared.b64 %0, [%1], 2;")
    STEP("mbarrier.arrive.shared.b64 %0, [%1], 4;")
    STEP("mbarrier.complete_tx.relaxed.cta.shared.b64 [%1], 60;")
    STEP("mbarrier.complete_tx.relaxed.cta.shared.b64 [%1], 4;")
    STEP("mbarrier.complete_tx.relaxed.cta.shared.b64 [%1], 32;")
    STEP("mbarrier.arrive_drop.expect_tx.shared.b64 %0, [%1], 32;")
    STEP("mbarrier.arrive_drop.noComplete.shared.b64 %0, [%1], 1;")
    STEP("mbarrier.arrive.shared.b64 %0, [%1], 4;")
    STEP("mbarrier.arrive.shared.b64 %0, [%1], 1;")
    PTX("mbarrier.inval.shared.b64 [%0];", : "r"(at));
}

// A warp feeds a ring of two stages, as a kernel for tensor cores does.
KERNEL(bulk_copies, 3, 160) {
    __shared__ alignas(16) unsigned stages[2][128], sums[128];
    __shared__ unsigned long long full[2], empty[2];
    if (T < 2) {
        PTX("mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], 128; fence.proxy.async;",
            : "r"(in_shared(full + T)), "r"(in_shared(empty + T)));
    }
    __syncthreads();
    if (T >= 128) {
        unsigned leader, is_leader;
        PTX("{ .reg .pred p; elect.sync %0|p, -1; selp.u32 %1, 1, 0, p; }", "=r"(leader), "=r"(is_leader) :);
        y[4000 + I] = 2 * leader + is_leader;
        for (int round = 0; round < 6 && is_leader; round++) {
            await(in_shared(empty + round % 2), round / 2 % 2 ^ 1);
            PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%2], 512;"
                "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 512, [%2];",
                : "r"(in_shared(stages[round % 2])), "l"(x + 128 * (6 * B + round)), "r"(in_shared(full + round % 2)));
        }
        return;
    }
    unsigned sum = 0;
    for (int round = 0; round < 6; round++) {
        await(in_shared(full + round % 2), round / 2 % 2);
        sum = sum * 3 + stages[round % 2][127 - T];
        PTX("mbarrier.arrive.shared.b64 _, [%0];", : "r"(in_shared(empty + round % 2)));
    }
    sums[T] = sum;
    PTX("fence.proxy.async; bar.sync 1, 128;", :);
    if (T == 0) {
        PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%2], 512;"
            "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%1], [%2], 256;"
            "cp.reduce.async.bulk.global.shared::cta.bulk_group.max.s32 [%1 + 256], [%2], 256;"
            "cp.async.bulk.prefetch.L2.global [%1], 64;"
            "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
            : "l"(y + 128 * B), "l"(y + 1024), "r"(in_shared(sums)));
    }
}

// The words are read as floats, of which every fourth is subnormal.
KERNEL(bulk_sums_of_floats, 1, 128) {
    __shared__ alignas(16) unsigned words[128];
    words[T] = x[T] & (T % 4 ? 0xbbffbbff : 0x80078007);
    for (int i = 0; i < 6; i++) y[128 * i + T] = x[128 + T] & (T % 4 ? 0xbbffbbff : 0x80078007);
    PTX("fence.proxy.async; membar.gl; bar.sync 0;", :);
#define REDUCE(op, place) \
    PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group." op " [%0], [%1], 512;", \
        : "l"(y + 128 * place), "r"(in_shared(words)));
    if (T == 0) {
        REDUCE("add.f32", 0) REDUCE("add.f64", 1) REDUCE("add.noftz.f16", 2)
        REDUCE("add.noftz.bf16", 3) REDUCE("min.f16", 4) REDUCE("inc.u32", 5)
        PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;", :);
    }
}

KERNEL(copies_that_arrive, 2, 64) {
    __shared__ alignas(16) unsigned words[2][256];
    __shared__ unsigned long long barrier;
    unsigned at = in_shared(&barrier);
    if (T == 0) PTX("mbarrier.init.shared.b64 [%0], 64;", : "r"(at));
    __syncthreads();
    PTX("cp.async.cg.shared.global [%0], [%1], 16, %3; cp.async.mbarrier.arrive.noinc.shared.b64 [%2];",
        : "r"(in_shared(words[0] + 4 * T)), "l"(x + 4 * I), "r"(at), "r"(T % 17));
    await(at, 0);
    __syncthreads();
    PTX("cp.async.ca.shared.global [%0], [%1], 8; cp.async.mbarrier.arrive.shared.b64 [%2];"
        "mbarrier.arrive.shared.b64 _, [%2];",
        : "r"(in_shared(words[1] + 2 * T)), "l"(x + 1000 + 2 * I), "r"(at));
    await(at, 1);
    for (int i = 0; i < 4; i++) y[4 * I + i] = words[0][255 - 4 * T - i] + words[1][(T + 32 * i) % 128];
}

extern "C" __global__ void __maxnreg__(64) traded_registers(const unsigned *x, unsigned *y) {
    // KERNEL(traded_registers, 2, 256)
    __shared__ unsigned words[256];
    if (T < 128) PTX("setmaxnreg.dec.sync.aligned.u32 40;", :);
    else PTX("setmaxnreg.inc.sync.aligned.u32 80;", :);
    words[T] = x[I];
    __syncthreads();
    y[I] = words[255 - T];
}
