/* mufu: NVIDIA's special-function unit in software, bit for bit. Generated; do not edit.
 *
 * Every function is safe to call from any thread. It gives the same bits under any rounding mode,
 * flush-to-zero or denormals-are-zero, and leaves those modes as it found them. */
#ifndef MUFU_H
#define MUFU_H

#include <stddef.h>
#include <stdint.h>

#define MUFU_VERSION "0.1.0"
#define MUFU_VERSION_MAJOR 0
#define MUFU_VERSION_MINOR 1
#define MUFU_VERSION_PATCH 0

#ifdef __cplusplus
extern "C" {
#endif

/* The library's version, which may be later than this header's MUFU_VERSION. */
const char *mufu_version(void);

/* An operation. One of the catalog lives as long as the library. */
typedef struct mufu_op mufu_op;

/* What mufu_map returns. Nothing is written unless it is MUFU_OK or MUFU_ERROR_FAULT. */
enum {
    MUFU_OK = 0,
    MUFU_ERROR_NULL = 1,    /* a null operation or list, or a missing operand or result */
    MUFU_ERROR_OVERLAP = 2, /* a result overlaps another array, and is not exactly an operand */
    MUFU_ERROR_LENGTH = 3,  /* n elements would not fit in memory */
    MUFU_ERROR_BACKEND = 4, /* MUFU_BACKEND is unknown, or this CPU lacks it */
    MUFU_ERROR_INTERNAL = 5, /* a bug in mufu */
    MUFU_ERROR_FAULT = 6    /* a function from PTX faulted, or went beyond a limit */
};

/* The operation with this name or alias, in any letter case; NULL if there is none. */
const mufu_op *mufu_find(const char *name);

/* The device function in a module of PTX, such as `mufu compile` writes, for mufu_map; mufu_free
 * releases it. `name` may be NULL if there is one function. On failure it gives NULL, and the reason
 * in `error`, which may be NULL too. Unless the PTX carries the assembler's decisions, this runs
 * NVIDIA's ptxas and nvdisasm, where they are installed, and caches their answer. */
const mufu_op *mufu_load_ptx(const char *text, const char *name, char *error, size_t error_size);

/* How the assembler's decisions about a function from PTX are known: "read" or "predicted". NULL for
 * any other operation. */
const char *mufu_op_decisions(const mufu_op *op);

/* Why a card may give other bits for it, with any open places; NULL if there is no such doubt. */
const char *mufu_op_note(const mufu_op *op);

/* The same operation with the ROM in this CSV text; mufu_free releases it. It fails likewise. */
const mufu_op *mufu_with_rom(const mufu_op *op, const char *csv, char *error, size_t error_size);

/* Releases an operation that no thread is using. It does nothing for NULL, or for the catalog's. */
void mufu_free(const mufu_op *op);

/* The operations in turn, from 0; NULL past the last. */
const mufu_op *mufu_op_at(size_t index);

/* An operation's name, numbers of operands and results, and bytes in an element. For a null
 * operation they give NULL or 0. */
const char *mufu_op_name(const mufu_op *op);
size_t mufu_op_operands(const mufu_op *op);
size_t mufu_op_results(const mufu_op *op);
size_t mufu_op_element_size(const mufu_op *op);

/* The bytes in an element of one operand or result, from 0; 0 past the last. They differ only in a
 * function from PTX, whose mufu_op_element_size is that of its first operand. */
size_t mufu_op_operand_size(const mufu_op *op, size_t index);
size_t mufu_op_result_size(const mufu_op *op, size_t index);

/* Evaluates n elements on the calling thread. `operands` and `results` list an array for each of
 * the operation's. The arrays need no alignment, and may be NULL if n is 0. */
int mufu_map(const mufu_op *op, const void *const *operands, void *const *results, size_t n);

/* A code of mufu_map's, in words. */
const char *mufu_strerror(int code);

/* The cause of this thread's last MUFU_ERROR_FAULT, with its line. It is valid until the next. */
const char *mufu_last_fault(void);

/* The back end that mufu_map uses: "scalar", "neon", "avx2", "avx512bw" or "avx512".
 * NULL if MUFU_BACKEND, which is read once, is bad. */
const char *mufu_backend(void);

/* One value at a time. A 16-bit float travels as its bits. A null result pointer is skipped. */

/* sin.approx.f32: The sine of an angle in radians. */
float mufu_ptx_sin_approx_f32(float x);

/* sin.approx.ftz.f32: The sine of an angle in radians; `.ftz` changes no result. */
float mufu_ptx_sin_approx_ftz_f32(float x);

/* cos.approx.f32: The cosine of an angle in radians. */
float mufu_ptx_cos_approx_f32(float x);

/* cos.approx.ftz.f32: The cosine of an angle in radians; `.ftz` changes no result. */
float mufu_ptx_cos_approx_ftz_f32(float x);

/* ex2.approx.f32: 2^x, with subnormals. */
float mufu_ptx_ex2_approx_f32(float x);

/* ex2.approx.ftz.f32: 2^x. Subnormal operands and results are zeros. */
float mufu_ptx_ex2_approx_ftz_f32(float x);

/* lg2.approx.f32: The binary logarithm, with subnormals. */
float mufu_ptx_lg2_approx_f32(float x);

/* lg2.approx.ftz.f32: The binary logarithm. Subnormal operands and results are zeros. */
float mufu_ptx_lg2_approx_ftz_f32(float x);

/* rcp.approx.f32: 1 / x, with subnormals. */
float mufu_ptx_rcp_approx_f32(float x);

/* rcp.approx.ftz.f32: 1 / x. Subnormal operands and results are zeros. */
float mufu_ptx_rcp_approx_ftz_f32(float x);

/* rsqrt.approx.f32: 1 / sqrt(x), with subnormals. */
float mufu_ptx_rsqrt_approx_f32(float x);

/* rsqrt.approx.ftz.f32: 1 / sqrt(x). Subnormal operands and results are zeros. */
float mufu_ptx_rsqrt_approx_ftz_f32(float x);

/* sqrt.approx.f32: The square root, with subnormals. */
float mufu_ptx_sqrt_approx_f32(float x);

/* sqrt.approx.ftz.f32: The square root. Subnormal operands and results are zeros. */
float mufu_ptx_sqrt_approx_ftz_f32(float x);

/* tanh.approx.f32: The hyperbolic tangent. */
float mufu_ptx_tanh_approx_f32(float x);

/* ex2.approx.f16: 2^x on the bits of an f16; the result is truncated. */
uint16_t mufu_ptx_ex2_approx_f16(uint16_t x);

/* ex2.approx.f16x2: 2^x on each of two f16 values in a word. */
uint32_t mufu_ptx_ex2_approx_f16x2(uint32_t x);

/* ex2.approx.ftz.bf16: 2^x on the bits of a bf16; the result is truncated. */
uint16_t mufu_ptx_ex2_approx_ftz_bf16(uint16_t x);

/* ex2.approx.ftz.bf16x2: 2^x on each of two bf16 values in a word. */
uint32_t mufu_ptx_ex2_approx_ftz_bf16x2(uint32_t x);

/* tanh.approx.f16: tanh x on the bits of an f16; the result is truncated. */
uint16_t mufu_ptx_tanh_approx_f16(uint16_t x);

/* tanh.approx.f16x2: tanh x on each of two f16 values in a word. */
uint32_t mufu_ptx_tanh_approx_f16x2(uint32_t x);

/* tanh.approx.bf16: tanh x on the bits of a bf16; the result is truncated. */
uint16_t mufu_ptx_tanh_approx_bf16(uint16_t x);

/* tanh.approx.bf16x2: tanh x on each of two bf16 values in a word. */
uint32_t mufu_ptx_tanh_approx_bf16x2(uint32_t x);

/* rcp.approx.ftz.f64: 1 / x to 21 bits, from the high word of an f64 alone. */
double mufu_ptx_rcp_approx_ftz_f64(double x);

/* rsqrt.approx.ftz.f64: 1 / sqrt(x) to 21 bits, from the high word of an f64 alone. */
double mufu_ptx_rsqrt_approx_ftz_f64(double x);

/* div.approx.f32: a times the reciprocal of b. Beyond 2^126, that reciprocal is zero. */
float mufu_ptx_div_approx_f32(float a, float b);

/* div.approx.ftz.f32: a times the reciprocal of b. Subnormal operands and results are zeros. */
float mufu_ptx_div_approx_ftz_f32(float a, float b);

/* div.full.f32: a times the reciprocal of b, scaled to cover the full range. Not correctly rounded. */
float mufu_ptx_div_full_f32(float a, float b);

/* div.full.ftz.f32: a times the reciprocal of b, scaled to cover the normal range. Subnormal operands and results are zeros. */
float mufu_ptx_div_full_ftz_f32(float a, float b);

/* mul.rn.f32: The product, rounded to nearest. */
float mufu_ptx_mul_rn_f32(float a, float b);

/* mul.rn.ftz.f32: The product, rounded to nearest. Subnormal operands and results are zeros. */
float mufu_ptx_mul_rn_ftz_f32(float a, float b);

/* mul.rz.f32: The product, rounded toward zero. */
float mufu_ptx_mul_rz_f32(float a, float b);

/* mul.rz.ftz.f32: The product, rounded toward zero. Subnormal operands and results are zeros. */
float mufu_ptx_mul_rz_ftz_f32(float a, float b);

/* add.rn.f32: The sum, rounded to nearest. */
float mufu_ptx_add_rn_f32(float a, float b);

/* add.rn.ftz.f32: The sum, rounded to nearest. Subnormal operands and results are zeros. */
float mufu_ptx_add_rn_ftz_f32(float a, float b);

/* fma.rn.f32: a * b + c, rounded once, to nearest. */
float mufu_ptx_fma_rn_f32(float a, float b, float c);

/* fma.rn.ftz.f32: a * b + c, rounded once, to nearest. Subnormal operands and results are zeros. */
float mufu_ptx_fma_rn_ftz_f32(float a, float b, float c);

/* __sinf: The sine of an angle in radians. */
float mufu_cuda_fast_sinf(float x);

/* __sinf.ftz: `__sinf` under `-ftz=true` or `--use_fast_math`. */
float mufu_cuda_fast_sinf_ftz(float x);

/* __cosf: The cosine of an angle in radians. */
float mufu_cuda_fast_cosf(float x);

/* __cosf.ftz: `__cosf` under `-ftz=true` or `--use_fast_math`. */
float mufu_cuda_fast_cosf_ftz(float x);

/* __sincosf: The sine and the cosine of an angle in radians, in either ftz mode. */
void mufu_cuda_fast_sincosf(float x, float *sin_out, float *cos_out);

/* __tanf: The tangent, as `__sinf` over `__cosf`. */
float mufu_cuda_fast_tanf(float x);

/* __tanf.ftz: `__tanf` under `-ftz=true` or `--use_fast_math`. */
float mufu_cuda_fast_tanf_ftz(float x);

/* __tanhf: The hyperbolic tangent. */
float mufu_cuda_fast_tanhf(float x);

/* __tanhf.ftz: `__tanhf` under `-ftz=true` or `--use_fast_math`. */
float mufu_cuda_fast_tanhf_ftz(float x);

/* __expf: e^x. */
float mufu_cuda_fast_expf(float x);

/* __expf.ftz: `__expf` under `-ftz=true` or `--use_fast_math`. */
float mufu_cuda_fast_expf_ftz(float x);

/* __exp10f: 10^x. */
float mufu_cuda_fast_exp10f(float x);

/* __exp10f.ftz: `__exp10f` under `-ftz=true` or `--use_fast_math`. */
float mufu_cuda_fast_exp10f_ftz(float x);

/* __log2f: The binary logarithm. */
float mufu_cuda_fast_log2f(float x);

/* __log2f.ftz: `__log2f` under `-ftz=true` or `--use_fast_math`. */
float mufu_cuda_fast_log2f_ftz(float x);

/* __logf: The natural logarithm. */
float mufu_cuda_fast_logf(float x);

/* __logf.ftz: `__logf` under `-ftz=true` or `--use_fast_math`. */
float mufu_cuda_fast_logf_ftz(float x);

/* __log10f: The decimal logarithm. */
float mufu_cuda_fast_log10f(float x);

/* __log10f.ftz: `__log10f` under `-ftz=true` or `--use_fast_math`. */
float mufu_cuda_fast_log10f_ftz(float x);

/* __powf: a^b, as 2^(b log2 a). A negative a gives NaN. */
float mufu_cuda_fast_powf(float a, float b);

/* __powf.ftz: `__powf` under `-ftz=true` or `--use_fast_math`. */
float mufu_cuda_fast_powf_ftz(float a, float b);

/* __fdividef: a times the reciprocal of b. */
float mufu_cuda_fast_fdividef(float a, float b);

/* __fdividef.ftz: `__fdividef` under `-ftz=true` or `--use_fast_math`. */
float mufu_cuda_fast_fdividef_ftz(float a, float b);

/* exp2f: 2^x: a library function that is one approximate instruction. */
float mufu_cuda_exp2f(float x);

/* rsqrtf: 1 / sqrt(x): a library function that is one approximate instruction. */
float mufu_cuda_rsqrtf(float x);

/* mufu.sin: The sine of an angle in turns. */
float mufu_sass_sin(float x);

/* mufu.cos: The cosine of an angle in turns. */
float mufu_sass_cos(float x);

/* rro.sin: The sine of an angle in radians, as GPUs before Volta give it. Not checked on a card. */
float mufu_sass_rro_sin(float x);

/* rro.cos: The cosine of an angle in radians, as GPUs before Volta give it. Not checked on a card. */
float mufu_sass_rro_cos(float x);

#ifdef __cplusplus
}
#endif

#endif
