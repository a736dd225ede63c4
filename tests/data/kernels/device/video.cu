// The video instructions, each with every choice of signs.
#include "common.cuh"

// Half of the bytes are at the edges of their ranges.
__device__ unsigned operand(const unsigned *x) {
    return __byte_perm(x[T], 0x00ff807f, x[T + 256] & 0x7777);
}

#define START unsigned a = operand(x), b = operand(x + 512), c = operand(x + 1024), d, *out = y + T;
#define FORM(text) asm(text ";" : "=r"(d) : "r"(a), "r"(b), "r"(c)); *out = *out * 31 + d;
#define TWO_SIGNS(op, rest) FORM(op ".u32" rest) FORM(op ".s32" rest)
#define FOUR_SIGNS(op, rest) TWO_SIGNS(op ".u32", rest) TWO_SIGNS(op ".s32", rest)
#define EIGHT_SIGNS(op, rest) FOUR_SIGNS(op ".u32", rest) FOUR_SIGNS(op ".s32", rest) out += 256;

KERNEL(video_in_lanes, 1, 256) {
    START
#define LANES(op) \
    EIGHT_SIGNS(op "2", ".sat %0, %1, %2, %3") EIGHT_SIGNS(op "2", " %0.h1, %1.h03, %2.h11, %3") \
    EIGHT_SIGNS(op "4", ".sat %0.b310, %1, %2.b0527, %3") EIGHT_SIGNS(op "4", ".add %0.b321, %1.b7702, %2, %3")
    LANES("vadd") LANES("vsub") LANES("vavrg") LANES("vabsdiff") LANES("vmin") LANES("vmax")
    FOUR_SIGNS("vset2", ".le %0, %1, %2, %3") FOUR_SIGNS("vset4", ".ne.add %0.b20, %1, %2.b4455, %3")
}

KERNEL(video_in_words, 1, 256) {
    START
#define WORD(op) \
    EIGHT_SIGNS(op, " %0, %1, %2.h1") EIGHT_SIGNS(op, ".add %0, %1.b2, %2, %3") \
    EIGHT_SIGNS(op, " %0.b1, %1.h0, %2.b3, %3") FORM(op ".s32.s32.s32.sat %0, %1, %2")
    WORD("vadd") WORD("vsub") WORD("vabsdiff") WORD("vmin") WORD("vmax")
    FOUR_SIGNS("vshl", ".u32.clamp.add %0, %1, %2.b0, %3") FOUR_SIGNS("vshr", ".u32.wrap %0.h0, %1.h1, %2, %3")
    FOUR_SIGNS("vset", ".gt %0, %1, %2.b1")
    EIGHT_SIGNS("vmad", " %0, -%1.b0, %2, %3") EIGHT_SIGNS("vmad", ".po %0, %1, %2.h1, %3")
    EIGHT_SIGNS("vmad", " %0, %1, %2, -%3")
}
