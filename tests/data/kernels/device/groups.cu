// Cooperative groups, and the barriers, pipelines and atomics of CUDA's C++ library.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>

#include "common.cuh"

namespace cg = cooperative_groups;

COOPERATIVE(grid_sync, 60, 64) {
    unsigned v = x[I];
    for (int round = 0; round < 5; round++) {
        y[I] = v;
        cg::this_grid().sync();
        v = v * 3 + y[(I + 1234 * round + 77) % 3840];
        cg::this_grid().sync();
    }
    y[I] = v;
}

KERNEL(tiles_and_partitions, 2, 256) {
    __shared__ alignas(16) unsigned words[256];
    cg::thread_block block = cg::this_thread_block();
    cg::memcpy_async(block, words, x + 256 * B, sizeof words);
    cg::wait(block);
    unsigned v = words[255 - T], *out = y + 8 * I;
    out[0] = cg::reduce(cg::tiled_partition<8>(block), v, cg::plus<unsigned>());
    out[1] = cg::inclusive_scan(cg::tiled_partition<32>(block), v);
    out[2] = __float_as_uint(cg::reduce(cg::tiled_partition<16>(block), v * 0.1f, cg::plus<float>()));
    out[3] = cg::reduce(cg::labeled_partition(cg::tiled_partition<32>(block), v % 3), v, cg::greater<unsigned>());
    auto wide = cg::tiled_partition<128>(block);
    out[4] = cg::reduce(wide, v, cg::bit_xor<unsigned>());
    out[5] = cg::exclusive_scan(wide, v) + wide.shfl(v, 77);
}

CLUSTERED(cluster_group, 6, 64, 3, 1, 1) {
    __shared__ unsigned words[64];
    cg::cluster_group cluster = cg::this_cluster();
    words[T] = x[I];
    cluster.sync();
    y[I] = cluster.map_shared_rank(words, (cluster.block_rank() + 1) % cluster.num_blocks())[63 - T] + cluster.thread_rank();
    cluster.sync();
}

KERNEL(library_barrier, 2, 128) {
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ alignas(16) unsigned words[128];
    if (T == 0) init(&barrier, 128), cuda::device::experimental::fence_proxy_async_shared_cta();
    __syncthreads();
    unsigned v = 0;
    for (int round = 0; round < 4; round++) {
        cuda::memcpy_async(cg::this_thread_block(), words, x + 128 * (B + 2 * round), cuda::aligned_size_t<16>(512), barrier);
        barrier.arrive_and_wait();
        v = v * 3 + words[127 - T];
        if (T % 3 == round) y[1000 + I] = v;
        barrier.wait(barrier.arrive());
    }
    y[I] = v;
}

KERNEL(library_pipeline, 2, 128) {
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    __shared__ unsigned stages[2][64];
    auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state, T < 64 ? cuda::pipeline_role::consumer : cuda::pipeline_role::producer);
    for (int round = 0; round < 6; round++) {
        if (T < 64) {
            pipeline.consumer_wait();
            y[I] = y[I] * 3 + stages[round % 2][63 - T];
            pipeline.consumer_release();
        } else {
            pipeline.producer_acquire();
            cuda::memcpy_async(stages[round % 2] + T - 64, x + I + 300 * round, 4, pipeline);
            pipeline.producer_commit();
        }
    }
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> semaphore(1);

KERNEL(library_atomics, 3, 128) {
    cuda::atomic_ref<unsigned, cuda::thread_scope_device> turn(y[0]);
    for (unsigned now; (now = turn.load(cuda::memory_order_acquire)) != 2 - B;) turn.wait(now);
    if (T % 32 == 0) {
        semaphore.acquire();
        y[1 + B] += x[I] + y[2 + B];
        semaphore.release();
    }
    __syncthreads();
    if (T == 0) turn.fetch_add(1, cuda::memory_order_release);
}
