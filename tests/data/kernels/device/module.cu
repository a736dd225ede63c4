// A module whose kernels have variables in common, and follow pointers that lie in memory.

struct Row { const float *items; int count; float weight; };

__constant__ float taps[3] = {1, 1, 1};
__device__ const float *kept;
namespace stats { __device__ unsigned launches; }

template <class Number> __global__ void scale(Number *x, Number factor) {
    x[threadIdx.x] *= factor * (Number)taps[threadIdx.x % 3];
    if (threadIdx.x == 0) stats::launches++;
}

extern "C" __global__ void keep(const float *x) { kept = x + 1; }

// A cluster has one row from the table, and each of its blocks sums half of that.
extern "C" __global__ void __cluster_dims__(2, 1, 1) gather(Row first, const Row *table, float *y) {
    __shared__ float half;
    Row row = blockIdx.x < 2 ? first : table[blockIdx.x / 2 - 1];
    half = 0;
    for (int i = blockIdx.x % 2; i < row.count; i += 2) half += row.items[i] * taps[i % 3] + kept[i];
    __cluster_barrier_arrive(), __cluster_barrier_wait();
    y[blockIdx.x] = half * row.weight + *(float *)__cluster_map_shared_rank(&half, ~blockIdx.x % 2);
    __cluster_barrier_arrive(), __cluster_barrier_wait();
    if (blockIdx.x == 0) stats::launches++;
}

// One kernel makes objects on the device's heap, and another calls them.
struct Shape {
    __device__ virtual float area() const = 0;
    __device__ virtual ~Shape() {}
};
struct Square : Shape {
    float side;
    __device__ Square(float side) : side(side) {}
    __device__ float area() const { return side * side; }
};
struct Disc : Shape {
    float radius;
    __device__ Disc(float radius) : radius(radius) {}
    __device__ float area() const { return 3.1415927f * radius * radius; }
};

extern "C" __global__ void make(Shape **shapes, const float *x) {
    float size = x[threadIdx.x];
    shapes[threadIdx.x] = size < 0.5f ? (Shape *)new Square(size) : new Disc(size);
}

extern "C" __global__ void measure(Shape **shapes, float *y) {
    y[threadIdx.x] = shapes[63 - threadIdx.x]->area();
    delete shapes[63 - threadIdx.x];
}
