/* One value, then an array, with the GPU's bits. */
#include <stdio.h>

#include "mufu.h"

int main(void) {
    printf("__sinf(1) = %.9g\n", mufu_cuda_fast_sinf(1.0f));

    float a[] = {4.6875f, 1.0f}, b[] = {0.9375f, 3.0f}, y[2];
    const void *operands[] = {a, b};
    void *results[] = {y};
    int code = mufu_map(mufu_find("div.full.f32"), operands, results, 2);
    if (code != MUFU_OK) {
        fprintf(stderr, "%s\n", mufu_strerror(code));
        return 1;
    }
    printf("4.6875 / 0.9375 = %.9g\n", y[0]);
    return 0;
}
