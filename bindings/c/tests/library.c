/* The library as a C host sees it: its error codes, and its bits under the host's own modes. */
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "mufu.h"

#define CHECK(condition) \
    if (!(condition)) printf("line %d: %s\n", __LINE__, #condition), exit(1)

enum { COUNT = 20011, MAX_OPS = 256, SCALARS = 5 };

static uint64_t inputs[3][COUNT], outputs[2][COUNT];

static uint64_t next(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state ^ state >> 32;
}

static uint64_t hash(uint64_t sum, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) sum = (sum ^ ((const uint8_t *)data)[i]) * 1099511628211u;
    return sum;
}

/* A hash of every operation's results on random bits, then of some scalar functions'. */
static void run_everything(uint64_t hashes[MAX_OPS + 1]) {
    const void *operands[] = {inputs[0], inputs[1], inputs[2]};
    void *results[] = {outputs[0], outputs[1]};
    for (size_t i = 0; mufu_op_at(i); i++) {
        memset(outputs, 0, sizeof outputs);
        CHECK(mufu_map(mufu_op_at(i), operands, results, COUNT) == MUFU_OK);
        hashes[i] = hash(0, outputs, sizeof outputs);
    }
    hashes[MAX_OPS] = 0;
    for (size_t i = 0; i < COUNT; i++) {
        float x[2], y[SCALARS];
        memcpy(x, &inputs[0][i], sizeof x);
        y[0] = mufu_cuda_fast_expf(x[0]);
        y[1] = mufu_ptx_div_full_f32(x[0], x[1]);
        y[2] = mufu_ptx_fma_rn_f32(x[0], x[1], x[0]);
        mufu_cuda_fast_sincosf(x[0], &y[3], &y[4]);
        hashes[MAX_OPS] = hash(hashes[MAX_OPS], y, sizeof y);
    }
}

/* Sets flush-to-zero (bit 0) and denormals-are-zero (bit 1), and returns all the modes. */
static unsigned modes(int flush) {
#ifdef __x86_64__
    if (flush >= 0) _mm_setcsr((_mm_getcsr() & ~0x8040u) | (flush & 1) << 15 | (flush & 2) << 5);
    return _mm_getcsr() & 0xffc0;
#elif defined __aarch64__
    /* FPCR has one flag for flushing. Its neighbour makes every NaN the default one. */
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    if (flush >= 0) fpcr = (fpcr & ~(3u << 24)) | (unsigned)flush << 24;
    __asm__ volatile("msr fpcr, %0" : : "r"(fpcr));
    return (unsigned)fpcr;
#else
    return (void)flush, (unsigned)fegetround();
#endif
}

static void check_modes(void) {
    const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    uint64_t expected[MAX_OPS + 1] = {0}, found[MAX_OPS + 1] = {0};
    for (size_t i = 0; i < 3 * COUNT; i++) inputs[i / COUNT][i % COUNT] = next();
    run_everything(expected);
    for (int i = 1; i < 16; i++) {
        CHECK(fesetround(roundings[i / 4]) == 0);
        unsigned set = modes(i % 4);
        run_everything(found);
        CHECK(memcmp(expected, found, sizeof found) == 0);
        CHECK(modes(-1) == set && fegetround() == roundings[i / 4]);
    }
    fesetround(FE_TONEAREST);
    modes(0);
}

static void check_errors(void) {
    const mufu_op *div = mufu_find("DIV.FULL.F32"), *both = mufu_find("__sincosf");
    CHECK(strcmp(mufu_op_name(div), "div.full.f32") == 0 && mufu_op_operands(div) == 2);
    CHECK(mufu_op_results(both) == 2 && mufu_op_element_size(mufu_find("MUFU.RCP64H")) == 8);
    CHECK(!mufu_find("sinf") && !mufu_find(NULL) && !mufu_find("\xff") && !mufu_op_at(MAX_OPS));
    CHECK(!mufu_op_name(NULL) && mufu_op_operands(NULL) == 0);

    float x[5] = {6, 8, 2, 2, 7};
    const void *operands[] = {x, x + 2}, *missing[] = {x, NULL};
    void *in_place[] = {x, x}, *shifted[] = {x + 1};
    CHECK(mufu_map(NULL, operands, in_place, 2) == MUFU_ERROR_NULL);
    CHECK(mufu_map(div, NULL, in_place, 2) == MUFU_ERROR_NULL);
    CHECK(mufu_map(div, missing, in_place, 2) == MUFU_ERROR_NULL);
    CHECK(mufu_map(div, missing, in_place, 0) == MUFU_OK);
    CHECK(mufu_map(div, operands, shifted, 2) == MUFU_ERROR_OVERLAP);
    CHECK(mufu_map(both, operands, in_place, 2) == MUFU_ERROR_OVERLAP);
    CHECK(mufu_map(div, operands, in_place, SIZE_MAX) == MUFU_ERROR_LENGTH);
    CHECK(x[0] == 6 && x[1] == 8);
    CHECK(mufu_map(div, operands, in_place, 2) == MUFU_OK && x[0] == 3 && x[1] == 4 && x[4] == 7);
    mufu_cuda_fast_sincosf(0, x, NULL);
    CHECK(x[0] == 0 && strstr(mufu_strerror(-1), "unknown"));
}

static void check_replay(void) {
    const char *ptx =
        ".version 8.1\n.target sm_90\n.address_size 64\n"
        ".func (.param .b64 y) square(.param .b32 x) {\n"
        "    .reg .f32 %x; .reg .f64 %y; ld.param.f32 %x, [x]; mul.rp.f32 %x, %x, %x;\n"
        "    cvt.f64.f32 %y, %x; st.param.f64 [y], %y; ret; }\n"
        ".func (.param .b32 y) stop(.param .b32 x) { trap; }\n";
    char error[100], cut[8];
    CHECK(!mufu_load_ptx(ptx, NULL, error, sizeof error) && strstr(error, "\n  square(") && strstr(error, "\n  stop("));
    CHECK(!mufu_load_ptx(ptx, "cube", cut, sizeof cut) && strlen(cut) == sizeof cut - 1);
    CHECK(!mufu_load_ptx(NULL, NULL, NULL, 0));

    const mufu_op *square = mufu_load_ptx(ptx, "square", NULL, 0);
    CHECK(square && mufu_op_operand_size(square, 0) == 4 && mufu_op_result_size(square, 0) == 8);
    float x[2] = {3, 0x1.000002p0f};
    double y[2];
    const void *operands[] = {x};
    void *results[] = {y};
    CHECK(fesetround(FE_DOWNWARD) == 0 && mufu_map(square, operands, results, 2) == MUFU_OK);
    CHECK(fegetround() == FE_DOWNWARD && y[0] == 9 && y[1] == 0x1.000006p0);
    fesetround(FE_TONEAREST);
    /* The assembler has nothing to decide about it, so there is no doubt even where it is missing. */
    CHECK(mufu_op_decisions(square) && !mufu_op_note(square));
    CHECK(!mufu_op_decisions(mufu_find("MUFU.RCP")) && !mufu_op_decisions(NULL) && !mufu_op_note(NULL));
    mufu_free(square);

    const mufu_op *stop = mufu_load_ptx(ptx, "stop", NULL, 0);
    CHECK(mufu_map(stop, operands, results, 2) == MUFU_ERROR_FAULT);
    CHECK(strstr(mufu_last_fault(), "line 7"));
    mufu_free(stop);
    mufu_free(NULL);
}

int main(void) {
    if (!mufu_backend()) {
        /* The back end that MUFU_BACKEND names does not exist, or this CPU lacks it. */
        const void *operands[] = {inputs};
        void *results[] = {outputs};
        CHECK(mufu_map(mufu_find("sin"), operands, results, 1) == MUFU_ERROR_BACKEND);
        return puts("refused"), 0;
    }
    check_errors();
    check_modes();
    check_replay();
    return printf("passed on %s\n", mufu_backend()), 0;
}
