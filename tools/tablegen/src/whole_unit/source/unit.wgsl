// ---- The interpolator and the packer, which every function shares

// A parabola a0 + a1*k + a2*square(k), where a0 is a0_high * 2^10 plus its table's bias.
struct Row { a0_high: u32, a1: i32, a2: i32 }

// A little below k^2 / 2^19: the squarer builds no partial product that weighs less than 2^18.
// Those of a high bit with a low bit occur twice, and are added once.
fn square(k: u32) -> u32 {
    let high: u32 = k >> 9u;
    var sum: u32 = (high * high) >> 1u;
    for (var i: u32 = 1u; i < 8u; i++) {
        sum += ((k & 0x1ffu) >> (9u - i)) & (0u - ((high >> i) & 1u));
    }
    return sum;
}

// A position is a row's number, followed by the 17 bits of k. The sum is exact, and below 2^42.
// Its part below 2^10 is added apart, on top of 2^30 so that it is never negative.
fn interpolate(row: Row, bias: u32, position: u32) -> Wide {
    let k: u32 = position & 0x1ffffu;
    let k2: u32 = square(k);
    let a1: u32 = u32(row.a1);
    let a2: u32 = u32(row.a2);
    let low: u32 = bias + a1 * (k & 0x3ffu) + a2 * (k2 & 0x3ffu) + 0x40000000u;
    let high: u32 = row.a0_high + a1 * (k >> 10u) + a2 * (k2 >> 10u) + (low >> 10u) - 0x100000u;
    return wide(high >> 22u, (high << 10u) | (low & 0x3ffu));
}

// value * 2^exponent, truncated to 24 bits. Outside the normal range it is zero or infinity.
fn pack(value: Wide, exponent: i32) -> u32 {
    if (is_zero(value)) { return 0u; }
    let zeros: u32 = leading_zeros(value);
    let field: i32 = exponent + 63 - i32(zeros) + 127;
    if (field <= 0) { return 0u; }
    if (field >= 255) { return INF; }
    return (u32(field) << 23u) | ((shift_left(value, zeros).high >> 8u) & FRACTION);
}

// ---- The ROM

// The rows that serve one binade of tanh: 2^bits of them, from `first` on.
struct Binade { first: u32, bits: u32 }

@TABLES@

// ---- The unit's functions: special operands, then a reduction to a position in a table

// MUFU.RCP. The table has 1 / x on [1, 2).
fn unit_rcp(x: u32) -> u32 {
    if (is_tiny(x)) { return (x & SIGN) | INF; }
    if (is_nan(x)) { return NAN; }
    if (magnitude(x) == INF) { return x & SIGN; }
    let position: u32 = (x & FRACTION) << 1u;
    let sum: Wide = interpolate(RCP_ROWS[position >> 17u], RCP_BIAS, position);
    return (x & SIGN) | pack(sum, -exponent_of(x) - @RCP_SCALE@);
}

// The tables of the roots cover [1, 4), so the exponent's last bit is part of the position.
fn root_position(x: u32) -> u32 {
    return (~x & MIN_NORMAL) | (x & FRACTION);
}

// Half the exponent of a positive x, rounded down.
fn root_exponent(x: u32) -> i32 {
    return i32((x + MIN_NORMAL) >> 24u) - 64;
}

// MUFU.RSQ. A power of four has an exact result.
fn unit_rsq(x: u32) -> u32 {
    if (is_tiny(x)) { return (x & SIGN) | INF; }
    if (is_nan(x) || is_negative(x)) { return NAN; }
    if (x == INF) { return 0u; }
    let position: u32 = root_position(x);
    if (position == 0u) { return u32(127 - root_exponent(x)) << 23u; }
    let sum: Wide = interpolate(RSQ_ROWS[position >> 17u], RSQ_BIAS, position);
    return pack(sum, -root_exponent(x) - @RSQ_SCALE@);
}

// MUFU.SQRT.
fn unit_sqrt(x: u32) -> u32 {
    if (is_tiny(x)) { return x & SIGN; }
    if (is_nan(x) || is_negative(x)) { return NAN; }
    if (x == INF) { return INF; }
    let position: u32 = root_position(x);
    let sum: Wide = interpolate(SQRT_ROWS[position >> 17u], SQRT_BIAS, position);
    return pack(sum, root_exponent(x) - @SQRT_SCALE@);
}

// MUFU.EX2. The table has 2^x on [0, 1). The unit negates by one's complement, which is a unit too
// low, unless the operand is whole.
fn unit_ex2(x: u32) -> u32 {
    if (is_nan(x)) { return NAN; }
    if (exponent_of(x) >= 7) { return INF * u32(!is_negative(x)); }
    var scaled: u32 = fixed_point(x, 23);
    if (is_negative(x)) { scaled = ~scaled + u32((scaled & FRACTION) == 0u); }
    let position: u32 = scaled & FRACTION;
    let whole: i32 = i32((scaled + SIGN) >> 23u) - 256;
    let sum: Wide = interpolate(EX2_ROWS[position >> 17u], EX2_BIAS, position);
    return pack(sum, whole - @EX2_SCALE@);
}

// MUFU.LG2. The table has log2 x on [1, 2), and the exponent is added in fixed point. The sum loses
// its two lowest bits, and one's complement stands in for its negation.
fn unit_lg2(x: u32) -> u32 {
    if (x == ONE) { return 0u; }
    if (is_tiny(x)) { return SIGN | INF; }
    if (is_nan(x) || is_negative(x)) { return NAN; }
    if (x == INF) { return INF; }
    let position: u32 = x & FRACTION;
    let sum: Wide = interpolate(LG2_ROWS[position >> 17u], LG2_BIAS, position);
    let high: u32 = sum.high + (u32(exponent_of(x)) << (@LG2_SCALE@u - 32u));
    let flip: u32 = 0u - (high >> 31u);
    return (high & SIGN) | pack(wide(high ^ flip, (sum.low ^ flip) & ~3u), -@LG2_SCALE@);
}

// Angles are in units of 2^-25 turn, and whole turns are ignored.
const QUARTER_TURN: u32 = 0x800000u;

// The table has a quarter turn. A falling quarter is mirrored by one's complement.
fn sine(angle: u32) -> u32 {
    var position: u32 = angle & FRACTION;
    if ((angle & QUARTER_TURN) != 0u) { position ^= FRACTION; }
    let second_half: u32 = (angle << 7u) & SIGN;
    let sum: Wide = interpolate(SIN_ROWS[position >> 17u], SIN_BIAS, position);
    return second_half | pack(sum, -@SIN_SCALE@);
}

// MUFU.SIN, of an angle in turns.
fn unit_sin(x: u32) -> u32 {
    if (!is_finite(x)) { return NAN; }
    return (x & SIGN) ^ sine(fixed_point(x, 25));
}

// MUFU.COS, of an angle in turns.
fn unit_cos(x: u32) -> u32 {
    if (!is_finite(x)) { return NAN; }
    return sine(fixed_point(x, 25) + QUARTER_TURN);
}

// RRO, which cards before Volta use: |x| / 2pi as an angle. It drops its product's low 16 bits.
fn rro(x: u32) -> u32 {
    let product: Wide = multiply(significand(x), significand(@RADIANS_TO_TURNS@));
    return shifted((product.high << 16u) | (product.low >> 16u), exponent_of(x) - 8);
}

fn unit_rro_sin(x: u32) -> u32 {
    if (!is_finite(x)) { return NAN; }
    return (x & SIGN) ^ sine(rro(x));
}

fn unit_rro_cos(x: u32) -> u32 {
    if (!is_finite(x)) { return NAN; }
    return sine(rro(x) + QUARTER_TURN);
}

// MUFU.TANH. The table covers [2^-8, 8). Below that the operand is the result, and above it 1.
fn unit_tanh(x: u32) -> u32 {
    if (is_nan(x)) { return NAN; }
    if (exponent_of(x) < -8) { return x; }
    if (exponent_of(x) >= 3) { return (x & SIGN) | ONE; }
    let binade: Binade = TANH_BINADES[exponent_of(x) + 8];
    let position: u32 = (binade.first << 17u) + ((x & FRACTION) >> (6u - binade.bits));
    let sum: Wide = interpolate(TANH_ROWS[position >> 17u], TANH_BIAS, position);
    return (x & SIGN) | pack(sum, -@TANH_SCALE@);
}

// ---- The 16-bit forms, which widen their operand exactly and truncate their result

// The difference between an f32's exponent bias and an f16's, in an f32's exponent field.
const REBIAS: u32 = 0x38000000u;

// The f16 in a word's low half.
fn from_f16(x: u32) -> u32 {
    let sign_bit: u32 = (x << 16u) & SIGN;
    let rest: u32 = x & 0x7fffu;
    if (rest < 0x400u) { return sign_bit | pack(wide(0u, rest), -24); }
    if (rest >= 0x7c00u) { return sign_bit | INF | (rest << 13u); }
    return sign_bit | ((rest << 13u) + REBIAS);
}

// The result may be subnormal, and is infinite from 2^16 on.
fn to_f16(x: u32) -> u32 {
    let sign_bit: u32 = (x & SIGN) >> 16u;
    if (is_nan(x)) { return 0x7fffu; }
    if (exponent_of(x) >= 16) { return sign_bit | 0x7c00u; }
    if (exponent_of(x) < -14) { return sign_bit | fixed_point(x, 24); }
    return sign_bit | ((magnitude(x) - REBIAS) >> 13u);
}

// The bf16 in a word's low half.
fn from_bf16(x: u32) -> u32 { return x << 16u; }

// The unit's NaN stays a NaN.
fn to_bf16(x: u32) -> u32 { return x >> 16u; }
