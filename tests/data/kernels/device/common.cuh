// Each kernel takes 16,384 random words and 16,384 zeros. It runs on the blocks and the threads that
// it names, with 1,000 bytes of dynamic shared memory. No result depends on an order that the card
// leaves open.

#define KERNEL(name, blocks, threads) extern "C" __global__ void name(const unsigned *x, unsigned *y)
// The same, in clusters of so many blocks.
#define CLUSTERED(name, blocks, threads, ...) \
    extern "C" __global__ void __cluster_dims__(__VA_ARGS__) name(const unsigned *x, unsigned *y)
// The same, as a cooperative launch.
#define COOPERATIVE KERNEL
#define T threadIdx.x
#define B blockIdx.x
#define I (B * blockDim.x + T)
#define PTX(text, ...) asm volatile(text : __VA_ARGS__ : "memory")
#define SPECIAL(name) [] { unsigned r; asm volatile("mov.u32 %0, %%" name ";" : "=r"(r)); return r; }()
const unsigned ALL = 0xffffffff;

__device__ inline unsigned in_shared(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__device__ inline void await(unsigned barrier, unsigned parity) {
    PTX("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }",
        : "r"(barrier), "r"(parity));
}
