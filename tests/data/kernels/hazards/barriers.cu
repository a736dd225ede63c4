// Common kernels whose barriers are deleted one at a time. Each runs on blocks of 256 threads.

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#define KERNEL(name) extern "C" __global__ void name(const float *x, float *y)
#define T threadIdx.x
#define I (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(tree_reduction) {
    __shared__ float sums[256];
    sums[T] = x[I];
    __syncthreads();
#pragma unroll
    for (int step = 128; step; step /= 2) {
        if (T < step) sums[T] += sums[T + step];
        __syncthreads();
    }
    y[I] = sums[0];
}

KERNEL(shuffle_reduction) {
    __shared__ float sums[8], total;
    float sum = x[I];
    for (int step = 16; step; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
    if (T % 32 == 0) sums[T / 32] = sum;
    __syncthreads();
    if (T == 0) {
        for (int warp = 1; warp < 8; warp++) sum += sums[warp];
        total = sum;
    }
    __syncthreads();
    y[I] = x[I] / total;
}

KERNEL(hillis_steele_scan) {
    __shared__ float sums[256];
    sums[T] = x[I];
#pragma unroll
    for (int step = 1; step < 256; step *= 2) {
        __syncthreads();
        float earlier = T >= step ? sums[T - step] : 0;
        __syncthreads();
        sums[T] += earlier;
    }
    y[I] = sums[T];
}

KERNEL(blelloch_scan) {
    __shared__ float sums[512];
    sums[T] = x[I], sums[T + 256] = x[I + 256];
#pragma unroll
    for (int step = 1; step < 512; step *= 2) {
        __syncthreads();
        int at = 2 * step * (T + 1) - 1;
        if (at < 512) sums[at] += sums[at - step];
    }
    if (T == 0) sums[511] = 0;
#pragma unroll
    for (int step = 256; step; step /= 2) {
        __syncthreads();
        int at = 2 * step * (T + 1) - 1;
        if (at < 512) {
            float left = sums[at - step];
            sums[at - step] = sums[at];
            sums[at] += left;
        }
    }
    __syncthreads();
    y[I] = sums[T] + sums[T + 256];
}

KERNEL(transpose) {
    __shared__ float tile[16][17];
#pragma unroll 1
    for (int part = 0; part < 2; part++) {
        tile[T / 16][T % 16] = x[1024 * part + I];
        __syncthreads();
        y[1024 * part + I] = tile[T % 16][T / 16];
        __syncthreads();
    }
}

KERNEL(tiled_product) {
    __shared__ float left[16][16], right[16][16];
    float sum = 0;
#pragma unroll 1
    for (int start = 0; start < 1024; start += 256) {
        left[T / 16][T % 16] = x[start + I];
        right[T / 16][T % 16] = x[2048 + start + T];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += left[T / 16][k] * right[k][T % 16];
        __syncthreads();
    }
    y[I] = sum;
}

KERNEL(cub_scan_and_reduction) {
    using Scan = cub::BlockScan<float, 256>;
    using Reduce = cub::BlockReduce<float, 256>;
    __shared__ union {
        Scan::TempStorage scan;
        Reduce::TempStorage reduce;
    } storage;
    float sum;
    Scan(storage.scan).InclusiveSum(x[I], sum);
    __syncthreads();
    float total = Reduce(storage.reduce).Sum(sum);
    y[I] = T == 0 ? total : sum;
}
