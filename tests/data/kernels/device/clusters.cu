// Clusters: their places, their barrier, and each other's shared memory.
#include "common.cuh"

#define CLUSTER_SYNC() PTX("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;", :)

__device__ unsigned in_block(const void *pointer, unsigned rank) {
    unsigned address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(in_shared(pointer)), "r"(rank));
    return address;
}

CLUSTERED(places_in_a_cluster, (4, 6, 2), 1, 2, 3, 1) {
    __shared__ unsigned word;
    unsigned *out = y + 32 * (B + 4 * (blockIdx.y + 6 * blockIdx.z));
#define AXES(name) *out++ = SPECIAL(name ".x"), *out++ = SPECIAL(name ".y"), *out++ = SPECIAL(name ".z");
    AXES("clusterid") AXES("nclusterid") AXES("cluster_ctaid") AXES("cluster_nctaid") AXES("ctaid")
    *out++ = SPECIAL("cluster_ctarank"), *out++ = SPECIAL("cluster_nctarank");
    *out++ = in_shared(&word), *out++ = in_block(&word, 4), *out++ = __clusterDimIsSpecified();
    void *other = __cluster_map_shared_rank(&word, 5);
    *out++ = __cluster_query_shared_rank(other), *out++ = __isClusterShared(other), *out++ = __isCtaShared(other);
    *out++ = __isCtaShared(__cluster_map_shared_rank(&word, SPECIAL("cluster_ctarank")));
}

CLUSTERED(exchange_within_a_cluster, 12, 96, 4, 1, 1) {
    __shared__ unsigned words[96], total;
    unsigned rank = SPECIAL("cluster_ctarank"), v = x[I], other;
    if (T == 0) total = 0;
    for (int round = 1; round < 4; round++) {
        words[T] = v;
        CLUSTER_SYNC();
        PTX("ld.shared::cluster.u32 %0, [%1];", "=r"(other) : "r"(in_block(words + 95 - T, (rank + round) % 4)));
        v = v * 5 + other + *(unsigned *)__cluster_map_shared_rank(words + T, v % 4);
        PTX("barrier.cluster.arrive.release;", :);
        atomicAdd((unsigned *)__cluster_map_shared_rank(&total, T % 4), v);
        PTX("barrier.cluster.wait.acquire;", :);
    }
    CLUSTER_SYNC();
    y[I] = v + total;
}

CLUSTERED(cluster_after_exits, 4, 96, 2, 1, 1) {
    __shared__ unsigned words[96];
    words[T] = x[I];
    if (T >= 40 + 24 * (B % 2)) return;
    PTX("barrier.cluster.arrive; barrier.cluster.wait;", :);
    y[I] = *(unsigned *)__cluster_map_shared_rank(words + T % 40, ~B % 2);
    PTX("barrier.cluster.arrive; barrier.cluster.wait;", :);
}

CLUSTERED(copies_within_a_cluster, 4, 64, 2, 1, 1) {
    __shared__ alignas(16) unsigned loaded[64], own[64], copied[64], stored[128], total;
    __shared__ unsigned long long barrier;
    unsigned rank = SPECIAL("cluster_ctarank"), theirs = in_block(&barrier, rank ^ 1);
    own[T] = x[I], total = 0;
    if (T == 0) PTX("mbarrier.init.shared.b64 [%0], 2; fence.mbarrier_init.release.cluster;", : "r"(in_shared(&barrier)));
    PTX("fence.proxy.async;", :);
    CLUSTER_SYNC();
    if (T == 0) {
        PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 1280;", : "r"(in_shared(&barrier)));
        PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 128, [%2], %3;",
            : "r"(in_shared(loaded + 32 * rank)), "l"(x + 1024 + I), "r"(in_shared(&barrier)), "h"((short)3));
        PTX("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];",
            : "r"(in_block(copied, rank ^ 1)), "r"(in_shared(own)), "r"(theirs));
        PTX("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];", : "r"(theirs));
    }
    PTX("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.u32 [%0], {%1, %2}, [%3];",
        : "r"(in_block(stored + 2 * T, rank ^ 1)), "r"(x[I] / 3), "r"(T), "r"(theirs));
    PTX("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%0], %1, [%2];",
        : "r"(in_block(&total, rank ^ 1)), "r"(x[I]), "r"(theirs));
    await(in_shared(&barrier), 0);
    y[I] = loaded[T] + 3 * copied[63 - T] + 5 * stored[T] + 7 * stored[T + 64] + total;
    CLUSTER_SYNC();
}
