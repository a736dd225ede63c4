// CUB's algorithms for a block.
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

#include "common.cuh"

KERNEL(cub_sums, 3, 160) {
    using Reduce = cub::BlockReduce<float, 160>;
    using Raking = cub::BlockReduce<double, 160, cub::BLOCK_REDUCE_RAKING>;
    using Scan = cub::BlockScan<float, 160>;
    using WarpScans = cub::BlockScan<unsigned, 160, cub::BLOCK_SCAN_WARP_SCANS>;
    float sum = Reduce().Sum(x[I] * 0.37f), wide = Raking().Sum(x[I] * 0.37, 131);
    if (T == 0) y[4000 + B] = __float_as_uint(sum), y[4010 + B] = __float_as_uint(wide);
    Scan().InclusiveSum(x[I] * 0.11f, ((float *)y)[I]);
    WarpScans().ExclusiveSum(x[I], y[1000 + I]);
}

KERNEL(cub_sorts, 2, 128) {
    unsigned keys[4], values[4], heads[4];
    unsigned char samples[4];
    __shared__ unsigned counts[256];
    cub::BlockLoad<unsigned, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>().Load(x + 512 * B, keys);
    for (int i = 0; i < 4; i++) values[i] = keys[i], samples[i] = keys[i], keys[i] %= 1000;
    cub::BlockRadixSort<unsigned, 128, 4, unsigned>().Sort(keys, values);
    cub::BlockStore<unsigned, 128, 4, cub::BLOCK_STORE_TRANSPOSE>().Store(y + 512 * B, values);
    cub::BlockDiscontinuity<unsigned, 128>().FlagHeads(heads, keys, [](unsigned a, unsigned b) { return a != b; });
    cub::BlockMergeSort<unsigned, 128, 4>().Sort(values, [](unsigned a, unsigned b) { return a > b; });
    for (int i = 0; i < 4; i++) y[2000 + 4 * I + i] = values[i] + heads[i];
    cub::BlockHistogram<unsigned char, 128, 4, 256>().Histogram(samples, counts);
    __syncthreads();
    y[4000 + I] = counts[T] << 16 | counts[T + 128];
}
