// The rarer things that compilers emit.
#include "common.cuh"

__shared__ char first[3];
__shared__ double second[5];

__device__ __noinline__ unsigned address_in_a_callee(unsigned v) {
    __shared__ volatile short inner[7];
    inner[v % 7] = 1;
    return in_shared((const void *)inner);
}

KERNEL(layout_of_shared_memory, 1, 1) {
    __shared__ alignas(64) int wide[3];
    __shared__ short narrow[5];
    extern __shared__ char rest[];
    y[0] = in_shared(rest), y[1] = in_shared(narrow), y[2] = in_shared(second), y[3] = in_shared(wide);
    y[4] = in_shared(first), y[5] = address_in_a_callee(*x);
    y[6] = SPECIAL("total_smem_size"), y[7] = SPECIAL("dynamic_smem_size"), y[8] = SPECIAL("aggr_smem_size");
}

KERNEL(fixed_registers, 2, 1) {
    unsigned *out = y + 32 * B;
    *out++ = SPECIAL("reserved_smem_offset_begin"), *out++ = SPECIAL("reserved_smem_offset_end");
    *out++ = SPECIAL("reserved_smem_offset_cap");
    *out++ = SPECIAL("reserved_smem_offset_0"), *out++ = SPECIAL("reserved_smem_offset_1");
    *out++ = SPECIAL("envreg1"), *out++ = SPECIAL("envreg2"), *out++ = SPECIAL("nwarpid");
    *out++ = SPECIAL("cluster_ctarank"), *out++ = SPECIAL("cluster_nctarank"), *out++ = SPECIAL("clusterid.x");
    *out++ = SPECIAL("nclusterid.x"), *out++ = __clusterDimIsSpecified(), *out++ = SPECIAL("total_smem_size");
}

KERNEL(wide_registers, 2, 64) {
    __shared__ alignas(16) unsigned long long pair[2];
    pair[0] = pair[1] = 0;
    __syncthreads();
    // Each thread adds to both halves at once, by a compare-and-swap.
    PTX("{ .reg .b128 own, old, new, seen; .reg .b64 a, b, c, d; .reg .pred p, q;"
        "ld.global.b128 own, [%0]; mov.b128 {c, d}, own; mov.b128 new, {d, c};"
        "atom.global.exch.b128 old, [%1], own; atom.global.exch.b128 old, [%1], new; st.global.b128 [%1 + 4096], old;"
        "again: ld.volatile.shared.b128 old, [%2]; mov.b128 {a, b}, old; add.u64 a, a, c; xor.b64 b, b, d;"
        "mov.b128 new, {a, b}; atom.shared.cas.b128 seen, [%2], old, new; sub.u64 a, a, c; xor.b64 b, b, d;"
        "{ .reg .b64 e, f; mov.b128 {e, f}, seen; setp.ne.u64 p, e, a; setp.ne.or.u64 p, f, b, p; } @p bra again; }",
        : "l"(x + 4 * I), "l"(y + 4 * I), "r"(in_shared(pair)));
    __syncthreads();
    y[4000 + I] = ((unsigned *)pair)[T % 4];
}

KERNEL(vector_registers, 2, 64) {
    PTX("{ .reg .v4 .u32 v, u; .reg .v2 .u32 p<2>; .reg .b64 both; .reg .v4 .u32 place;"
        "ld.global.v4.u32 v, [%0]; mov.v4.u32 u, v; add.u32 u.x, v.y, v.w; xor.b32 u.a, v.r, v.b;"
        "mov.v2.u32 p0, {u.z, u.x}; mov.b64 both, p0; shr.u64 both, both, 5; mov.b64 p1, both;"
        "mov.v2.u32 {v.x, v.y}, {v.y, v.x}; mov.v4.u32 place, %%ntid; add.u32 p1.y, p1.y, place.x;"
        "st.global.v4.u32 [%1], u; st.global.v2.u32 [%1 + 16], p1; st.global.v2.u32 [%1 + 24], {v.x, v.y}; }",
        : "l"(x + 4 * I), "l"(y + 8 * I));
}

__device__ __noinline__ unsigned on_the_stack(unsigned v, int depth) {
    unsigned count = v % 5 + 1, *words;
    PTX("alloca.u64 %0, %1, 16; cvta.local.u64 %0, %0;", "=l"(words) : "l"(4ull * count));
    for (unsigned i = 0; i < count; i++) words[i] = v * (i + 3);
    unsigned deeper = depth ? on_the_stack(v / 5, depth - 1) : 0;
    return words[deeper % count] + deeper;
}

KERNEL(stack_allocations, 2, 64) {
    unsigned sum = on_the_stack(x[I], x[I] % 3);
    for (unsigned round = 0; round < 2000 + T; round++) {
        PTX("{ .reg .u64 mark, a, b; .reg .u32 r; stacksave.u64 mark; alloca.u64 a, 24, 8; alloca.u64 b, 40, 16;"
            "st.local.u32 [a + 20], %0; st.local.u32 [b], %1; ld.local.u32 r, [a + 20]; mad.lo.u32 %0, r, 3, %1;"
            "stackrestore.u64 mark; }", "+r"(sum) : "r"(round));
    }
    y[I] = sum;
}

KERNEL(device_heap, 4, 64) {
    struct Node { Node *next; unsigned value; } *list = nullptr;
    __shared__ unsigned *common;
    if (T == 0) common = (unsigned *)malloc(64 * sizeof(unsigned));
    for (unsigned i = 0; i <= x[I] % 4; i++) list = new Node{list, x[I + 300 * i]};
    __syncthreads();
    common[T] = (size_t)list % 16;
    for (Node *next; list; list = next) {
        common[T] = common[T] * 3 + list->value, next = list->next;
        delete list;
    }
    __syncthreads();
    y[I] = common[63 - T] + !malloc(1 << 30);
    __syncthreads();
    free(T == 0 ? common : nullptr);
}

KERNEL(packed_integers, 1, 128) {
    unsigned a = x[T], b = T % 4 ? x[T + 128] : a ^ 0x8000 << T % 16, *out = y + T;
#define ONE(name) *out = __v##name##2(a), out[128] = __v##name##4(a), out += 256;
#define TWO(name) *out = __v##name##2(a, b), out[128] = __v##name##4(a, b), out += 256;
    ONE(abs) ONE(absss) ONE(neg) ONE(negss) TWO(absdiffs) TWO(absdiffu) TWO(add) TWO(addss) TWO(addus)
    TWO(avgs) TWO(avgu) TWO(haddu) TWO(cmpeq) TWO(cmpges) TWO(cmpgeu) TWO(cmpgts) TWO(cmpgtu) TWO(cmples)
    TWO(cmpleu) TWO(cmplts) TWO(cmpltu) TWO(cmpne) TWO(maxs) TWO(maxu) TWO(mins) TWO(minu) TWO(sads)
    TWO(sadu) TWO(seteq) TWO(setges) TWO(setgeu) TWO(setgts) TWO(setgtu) TWO(setles) TWO(setleu)
    TWO(setlts) TWO(setltu) TWO(setne) TWO(sub) TWO(subss) TWO(subus)
    *out = __viaddmax_s16x2_relu(a, b, ~a) + __vimin3_u16x2(a, b, a >> 3) + __vimax3_s32_relu(a, b, ~b);
}

__constant__ unsigned constants[2];
__device__ unsigned variable;

KERNEL(rare_spellings, 1, 64) {
    PTX("{ .reg .pred p, q; .reg .b32 a, b; ld.global.u32 a, [%0 + 2 * (3 + 1) - 4]; and.b32 a, a, ~(-1 << 2) | 1 << 4 ^ 35 / 8 %% 3;"
        "setp.lt.u32 q, a, 17; lop3.and.b32 b|p, a, 0xff >> 5, 1 + 1, (0xf0 & 0xcc) ^ 0xaa, q; @p add.u32 b, b, 100;"
        "lop3.or.b32 _|p, a, 1, 1, 0x80, q; @p add.u32 b, b, 1000; st.global.u32 [%1 + -4], b; }",
        : "l"(x + T), "l"(y + T + 1));
    __shared__ unsigned in_block;
    unsigned own;
    const void *volatile pointers[] = {x, constants, &variable, &in_block, &own};
    const void *pointer = pointers[T % 5];
    y[100 + T] = __isGlobal(pointer) + 2 * __isConstant(pointer) + 4 * __isShared(pointer) + 8 * __isLocal(pointer);
}
