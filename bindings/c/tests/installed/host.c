/* A program with arithmetic of its own, which linking with mufu must not change. It prints a digest of
 * that arithmetic. Without WITH_MUFU it is its own reference. It is C, and C++ too. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef WITH_MUFU
#include <mufu.h>

static int mufu_works(void) {
    float x = 1, y = 0;
    const void *operands[] = {&x};
    void *results[] = {&y};
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", MUFU_VERSION_MAJOR, MUFU_VERSION_MINOR, MUFU_VERSION_PATCH);
    return mufu_map(mufu_find("__sinf"), operands, results, 1) == MUFU_OK && y == mufu_cuda_fast_sinf(1) &&
           fabs(y - 0.84147) < 1e-5 && !strcmp(version, MUFU_VERSION) && !strcmp(version, mufu_version());
}
#endif

int main(void) {
    uint64_t digest = 0, bits;
    for (int whole = 1; whole <= 10000; whole++) {
        volatile double x = whole;
        const double results[] = {cbrt(x), cbrtf(x), fmod(x, 0.37), sqrt(x), fma(x, 0.1, 0.2)};
        for (size_t k = 0; k < sizeof results / sizeof *results; k++) {
            memcpy(&bits, &results[k], sizeof bits);
            digest = digest * 0x100000001b3 + bits;
        }
    }
    printf("%016llx\n", (unsigned long long)digest);
#ifdef WITH_MUFU
    return !mufu_works();
#endif
}
