/* A stand-in for NVIDIA's driver, for the paths that our own cards never take. It runs no kernel, so
 * every result is zero, and it proves nothing about any bit.
 *
 * CUDA is the version that it claims, as in 12040. SM is the card, as in 61. Like a driver before
 * CUDA 12.8, it has no cuEventElapsedTime_v2. The call named in FAIL gives the error in ERROR. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int setting(const char *name) { return atoi(getenv(name)); }

static int status(const char *call) {
    return getenv("FAIL") && !strcmp(getenv("FAIL"), call) ? setting("ERROR") : 0;
}

/* Each takes the arguments that it needs, and ignores any after them. */
#define CALL(name, parameters, ...) int name parameters { __VA_ARGS__; return status(#name); }
#define DOES_NOTHING(name) CALL(name, (void), )
#define GIVES_HANDLE(name) CALL(name, (void **handle), *handle = (void *)256)

enum { MULTIPROCESSORS = 16, MAJOR = 75, MINOR = 76, HAS_MEMORY_POOLS = 115 };

static int attribute(int which) {
    switch (which) {
    case MAJOR: return setting("SM") / 10;
    case MINOR: return setting("SM") % 10;
    case MULTIPROCESSORS: return 1;
    case HAS_MEMORY_POOLS: return 0;
    default: return 1 << 16;
    }
}

CALL(cuDriverGetVersion, (int *version), *version = setting("CUDA"))
CALL(cuGetErrorName, (int error, const char **name), (void)error, *name = "CUDA_ERROR_STAND_IN")
CALL(cuGetErrorString, (int error, const char **text), (void)error, *text = "it was asked to fail")
CALL(cuDeviceGetCount, (int *count), *count = 1)
CALL(cuDeviceGet, (int *device), *device = 0)
CALL(cuDeviceGetName, (char *name, int size), snprintf(name, size, "stand-in"))
CALL(cuDeviceGetAttribute, (int *value, int which), *value = attribute(which))
CALL(cuFuncGetAttribute, (int *value), *value = 256)
CALL(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, (int *blocks), *blocks = 1)
CALL(cuMemGetInfo_v2, (size_t *free, size_t *total), *free = *total = 1 << 30)
CALL(cuMemHostAlloc, (void **memory, size_t size), *memory = calloc(size, 1))
CALL(cuMemFreeHost, (void *memory), free(memory))
CALL(cuMemcpyDtoHAsync_v2, (void *to, size_t from, size_t size), (void)from, memset(to, 0, size))
CALL(cuModuleGetGlobal_v2, (size_t *address, size_t *size), *address = 256, *size = 8)
CALL(cuEventElapsedTime, (float *milliseconds), *milliseconds = 1)

GIVES_HANDLE(cuCtxGetCurrent)
GIVES_HANDLE(cuDevicePrimaryCtxRetain)
GIVES_HANDLE(cuEventCreate)
GIVES_HANDLE(cuMemAlloc_v2)
GIVES_HANDLE(cuModuleGetFunction)
GIVES_HANDLE(cuModuleLoadData)
GIVES_HANDLE(cuStreamCreate)
GIVES_HANDLE(cuTexObjectCreate)

DOES_NOTHING(cuCtxSetCurrent)
DOES_NOTHING(cuCtxSynchronize)
DOES_NOTHING(cuDevicePrimaryCtxRelease_v2)
DOES_NOTHING(cuEventDestroy_v2)
DOES_NOTHING(cuEventRecord)
DOES_NOTHING(cuEventSynchronize)
DOES_NOTHING(cuFuncSetAttribute)
DOES_NOTHING(cuInit)
DOES_NOTHING(cuLaunchKernel)
DOES_NOTHING(cuMemcpyDtoDAsync_v2)
DOES_NOTHING(cuMemcpyHtoDAsync_v2)
DOES_NOTHING(cuMemFree_v2)
DOES_NOTHING(cuMemsetD8Async)
DOES_NOTHING(cuModuleUnload)
DOES_NOTHING(cuStreamDestroy_v2)
DOES_NOTHING(cuStreamSynchronize)
DOES_NOTHING(cuStreamWaitEvent)
DOES_NOTHING(cuTexObjectDestroy)
