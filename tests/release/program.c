#include <assert.h>
#include <mufu.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    float s, c;
    mufu_cuda_fast_sincosf(1.0f, &s, &c);
    assert(s == 0x1.aed546p-1f && s == mufu_cuda_fast_sinf(1.0f) && c == mufu_ptx_cos_approx_f32(1.0f));
    assert(mufu_ptx_ex2_approx_f16(0x3c00) == 0x4000 && mufu_ptx_rcp_approx_ftz_f64(2.0) == 0.5);

    const mufu_op *div = mufu_find("DIV.FULL.F32");
    assert(!strcmp(mufu_op_name(div), "div.full.f32") && !mufu_find("expf"));
    assert(mufu_op_operands(div) == 2 && mufu_op_results(div) == 1 && mufu_op_element_size(div) == 4);
    assert(!strcmp(mufu_op_name(mufu_op_at(0)), "sin.approx.f32") && mufu_backend());

    float a[] = {4.6875f, 1.0f, 0.0f}, b[] = {0.9375f, 4.0f};
    const void *operands[] = {a, b};
    void *in_place[] = {a}, *shifted[] = {a + 1};
    assert(mufu_map(div, operands, shifted, 2) == 2 && MUFU_ERROR_OVERLAP == 2);
    assert(mufu_map(NULL, operands, in_place, 2) == 1 && MUFU_ERROR_NULL == 1);
    assert(mufu_map(div, operands, in_place, SIZE_MAX) == 3 && MUFU_ERROR_LENGTH == 3);
    assert(mufu_map(div, operands, in_place, 2) == MUFU_OK && a[0] == 0x1.400002p2f && a[1] == 0.25f);
    assert(MUFU_ERROR_BACKEND == 4 && MUFU_ERROR_INTERNAL == 5 && *mufu_strerror(MUFU_ERROR_NULL));
    return puts("kept") < 0;
}
