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
typedef __m512 Floats;
typedef __m512d Doubles;
#define FLOATS(name) Sleef_##name##16_u10avx512f
#define DOUBLES(name) Sleef_##name##d8_u10avx512f
#else
typedef __m256 Floats;
typedef __m256d Doubles;
#define FLOATS(name) Sleef_##name##8_u10avx2
#define DOUBLES(name) Sleef_##name##d4_u10avx2
#endif

enum { COUNT = 4096, ROUNDS = 3000, CALLS = 4 };

static union {
    float floats[COUNT];
    double doubles[COUNT];
    unsigned char bytes[8 * COUNT];
    Floats float_vectors[COUNT * sizeof(float) / sizeof(Floats)];
    Doubles double_vectors[COUNT * sizeof(double) / sizeof(Doubles)];
} x, random_bits, y;

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

/* Lowers `least` to the time that a statement takes for each element, if that is less. */
#define TIME(least, statement)                                           \
    do {                                                                 \
        double start = nanoseconds();                                    \
        for (int call = 0; call < CALLS; call++) statement;              \
        least = fmin(least, (nanoseconds() - start) / CALLS / COUNT);    \
    } while (0)

static const mufu_op *load(const char *name, double *milliseconds) {
    static char text[1 << 20];
    char path[64], error[200] = "its PTX cannot be read";
    snprintf(path, sizeof path, "%s.ptx", name);
    FILE *file = fopen(path, "r");
    const mufu_op *op = NULL;
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = 0;
        fclose(file);
        double start = nanoseconds();
        op = mufu_load_ptx(text, NULL, error, sizeof error);
        *milliseconds = (nanoseconds() - start) / 1e6;
    }
    if (!op) fprintf(stderr, "%s: %s\n", name, error), exit(1);
    return op;
}

static void replay(const mufu_op *op, const void *operand) {
    void *result = &y;
    if (mufu_map(op, &operand, &result, COUNT) != MUFU_OK) exit(1);
}

static void peer(Floats (*floats)(Floats), Doubles (*doubles)(Doubles)) {
    for (size_t i = 0; floats && i < sizeof x.floats / sizeof(Floats); i++)
        y.float_vectors[i] = floats(x.float_vectors[i]);
    for (size_t i = 0; doubles && i < sizeof x.doubles / sizeof(Doubles); i++)
        y.double_vectors[i] = doubles(x.double_vectors[i]);
}

/* The cases take turns, and the least time of each counts, since a shared machine's speed drifts. */
static double compare(const char *name, Floats (*floats)(Floats), Doubles (*doubles)(Doubles)) {
    double loading, ours = INFINITY, theirs = INFINITY, on_random_bits = INFINITY;
    const mufu_op *op = load(name, &loading);
    for (int i = 0; i < COUNT; i++) {
        if (floats) x.floats[i] = 6 * (1 - drand48());
        else x.doubles[i] = 6 * (1 - drand48());
    }
    for (int round = 0; round < ROUNDS; round++) {
        TIME(on_random_bits, replay(op, &random_bits));
        TIME(theirs, peer(floats, doubles));
        TIME(ours, replay(op, &x));
    }
    printf("| `%s` | %.2f | %.2f | %.1f | %.1f |\n", name, ours, ours / theirs, on_random_bits / ours, loading);
    mufu_free(op);
    return ours / theirs;
}

int main(void) {
    for (size_t i = 0; i < sizeof random_bits; i++) random_bits.bytes[i] = lrand48();
    printf("| on %s | ns | ratio to SLEEF | random bits, to these | ms to load |\n", mufu_backend());
    printf("|---|---|---|---|---|\n");
    double product = compare("expf", FLOATS(expf), NULL);
    product *= compare("logf", FLOATS(logf), NULL);
    product *= compare("sinf", FLOATS(sinf), NULL);
    product *= compare("tanhf", FLOATS(tanhf), NULL);
    product *= compare("erff", FLOATS(erff), NULL);
    printf("| geometric mean | | %.2f | | |\n", pow(product, 1.0 / 5));
    compare("exp", NULL, DOUBLES(exp));
    compare("sin", NULL, DOUBLES(sin));
}
