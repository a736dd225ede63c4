// The kernels around one recipe for sine and cosine. They need `real`, `load_tables()` and
// `sincos4(const real *x, real *s, real *c)`.

struct __align__(16) four { real at[4]; };

// What the checks compare: a float's bits, or a double's high word.
__device__ unsigned word(float value) { return __float_as_uint(value); }
__device__ unsigned word(double value) { return __double2hiint(value); }

// Columns: a phase and a selector in, two words out. The selector's low bits pick one of the four
// results; with bit 2 it gives `word`s, and without it floats.
extern "C" __global__ void map(const float *phases, const unsigned *selectors, unsigned *sines,
                               unsigned *cosines, unsigned rows) {
    load_tables();
    __syncthreads();
    for (unsigned row = blockIdx.x * blockDim.x + threadIdx.x; row < rows; row += gridDim.x * blockDim.x) {
        real phase = phases[row], x[4] = {phase, phase, phase, phase}, s[4], c[4];
        unsigned selector = selectors[row], lane = selector & 3;
        sincos4(x, s, c);
        sines[row] = selector & 4 ? word(s[lane]) : word((float)s[lane]);
        cosines[row] = selector & 4 ? word(c[lane]) : word((float)c[lane]);
    }
}

// Uniform in [-4, 4), in steps of 2^-21. The host has the same.
__device__ float phase(unsigned i) {
    i = (i ^ i >> 16) * 0x7feb352du;
    i = (i ^ i >> 15) * 0x846ca68bu;
    return (int)(i >> 8) * 0x1p-21f - 4.0f;
}

extern "C" __global__ void fill(real *x, unsigned groups) {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < 4 * groups; i += gridDim.x * blockDim.x)
        x[i] = phase(i);
}

// Keeps the card busy while the host queues what is to be timed.
extern "C" __global__ void pause(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
}

// Phases from memory and results to memory, in 16-byte accesses, GROUPS × 4 at a time.
template <int GROUPS> __device__ void stream(const four *x, four *s, four *c, unsigned groups) {
    load_tables();
    __syncthreads();
    unsigned step = gridDim.x * blockDim.x * GROUPS;
    for (unsigned first = blockIdx.x * blockDim.x * GROUPS + threadIdx.x; first < groups; first += step) {
        four in[GROUPS], sines, cosines;
#pragma unroll
        for (int g = 0; g < GROUPS; g++)
            if (first + g * blockDim.x < groups) in[g] = x[first + g * blockDim.x];
#pragma unroll
        for (int g = 0; g < GROUPS; g++) {
            if (first + g * blockDim.x >= groups) break;
            sincos4(in[g].at, sines.at, cosines.at);
            s[first + g * blockDim.x] = sines;
            c[first + g * blockDim.x] = cosines;
        }
    }
}

// Phases made in registers, at the price of one addition and one three-way XOR each.
template <int GROUPS> __device__ void spin(unsigned *checksums, unsigned rounds, float step) {
    load_tables();
    __syncthreads();
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, checksum = 0;
    real x[4 * GROUPS], s[4], c[4];
    for (int i = 0; i < 4 * GROUPS; i++) x[i] = phase(thread * 4 * GROUPS + i);
#pragma unroll 4
    for (unsigned round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < 4 * GROUPS; i += 4) {
            sincos4(&x[i], s, c);
#pragma unroll
            for (int j = 0; j < 4; j++) {
                checksum ^= word(s[j]) ^ word(c[j]);
                x[i + j] += step;
            }
        }
    }
    checksums[thread] = checksum;
}

#define KERNELS(GROUPS)                                                                            \
    extern "C" __global__ void stream##GROUPS(const four *x, four *s, four *c, unsigned groups) {  \
        stream<GROUPS>(x, s, c, groups);                                                           \
    }                                                                                              \
    extern "C" __global__ void spin##GROUPS(unsigned *checksums, unsigned rounds, float step) {    \
        spin<GROUPS>(checksums, rounds, step);                                                     \
    }
KERNELS(1)
KERNELS(2)
KERNELS(4)
