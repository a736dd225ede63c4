/* The time of replayed functions through mufu_map, as a ratio to SLEEF's 1-ulp functions at the same
 * vector width. benches/replay.sh builds it, and runs it in a folder with NAME.ptx for each. */
#include <immintrin.h>
#include <math.h>
#include <sleef.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "mufu.h"

#ifdef __AVX512F__
typedef __m512 Vector;
#define SLEEF(name) Sleef_##name##16_u10avx512f
#else
typedef __m256 Vector;
#define SLEEF(name) Sleef_##name##8_u10avx2
#endif

enum { COUNT = 4096, VECTORS = COUNT * sizeof(float) / sizeof(Vector), ROUNDS = 400, CALLS = 10 };

static union {
    float floats[COUNT];
    Vector vectors[VECTORS];
} x, y;

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

static const mufu_op *load(const char *name) {
    static char text[1 << 20];
    char path[64], error[200] = "its PTX cannot be read";
    snprintf(path, sizeof path, "%s.ptx", name);
    FILE *file = fopen(path, "r");
    const mufu_op *op = NULL;
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = 0;
        fclose(file);
        op = mufu_load_ptx(text, NULL, error, sizeof error);
    }
    if (!op) fprintf(stderr, "%s: %s\n", name, error), exit(1);
    return op;
}

/* The two take turns, and the least time of each counts, since a shared machine's speed drifts. */
static void compare(const char *name, Vector (*peer)(Vector)) {
    const mufu_op *op = load(name);
    const void *operands[] = {x.floats};
    void *results[] = {y.floats};
    double ours = INFINITY, theirs = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = nanoseconds();
        for (int call = 0; call < CALLS; call++)
            if (mufu_map(op, operands, results, COUNT) != MUFU_OK) exit(1);
        double middle = nanoseconds();
        for (int call = 0; call < CALLS; call++)
            for (int i = 0; i < VECTORS; i++) y.vectors[i] = peer(x.vectors[i]);
        ours = fmin(ours, (middle - start) / CALLS / COUNT);
        theirs = fmin(theirs, (nanoseconds() - middle) / CALLS / COUNT);
    }
    printf("| `%s` | %.2f | %.2f | %.2f |\n", name, ours, theirs, ours / theirs);
    mufu_free(op);
}

int main(void) {
    for (int i = 0; i < COUNT; i++) x.floats[i] = 6 * (1 - drand48());
    printf("| on %s | ns | SLEEF, ns | ratio |\n|---|---|---|---|\n", mufu_backend());
    compare("expf", SLEEF(expf));
    compare("logf", SLEEF(logf));
    compare("sinf", SLEEF(sinf));
    compare("tanhf", SLEEF(tanhf));
    compare("erff", SLEEF(erff));
}
