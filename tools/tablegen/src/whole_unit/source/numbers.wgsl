// ---- The bits of an f32

const SIGN: u32 = 0x80000000u;
const FRACTION: u32 = 0x007fffffu;
const MIN_NORMAL: u32 = 0x00800000u;
const ONE: u32 = 0x3f800000u;
const INF: u32 = 0x7f800000u;
const NAN: u32 = 0x7fffffffu; // The only NaN that comes out.

fn magnitude(x: u32) -> u32 { return x & ~SIGN; }

fn is_negative(x: u32) -> bool { return x >= SIGN; }

fn is_nan(x: u32) -> bool { return magnitude(x) > INF; }

fn is_finite(x: u32) -> bool { return magnitude(x) < INF; }

// Zero or subnormal: the unit reads both as zero.
fn is_tiny(x: u32) -> bool {
    return magnitude(x) < MIN_NORMAL;
}

// Beyond 2^126: the unit would flush 1 / x to zero.
fn is_huge(x: u32) -> bool {
    return magnitude(x) > 0x7e800000u && !is_nan(x);
}

// Below -126: the unit would flush 2^x to zero.
fn is_low(x: u32) -> bool {
    return x > 0xc2fc0000u && !is_nan(x);
}

// A finite |x| is significand(x) * 2^(exponent_of(x) - 23).
fn significand(x: u32) -> u32 {
    return (u32(!is_tiny(x)) << 23u) | (x & FRACTION);
}

fn exponent_of(x: u32) -> i32 {
    return i32(magnitude(x) >> 23u) + i32(is_tiny(x)) - 127;
}

// The low 32 bits of floor(value * 2^places).
fn shifted(value: u32, places: i32) -> u32 {
    if (places <= -32 || places >= 32) { return 0u; }
    if (places < 0) { return value >> u32(-places); }
    return value << u32(places);
}

// The low 32 bits of floor(|x| * 2^bits).
fn fixed_point(x: u32, bits: i32) -> u32 {
    return shifted(significand(x), exponent_of(x) + bits - 23);
}

// ---- Integers of 64 bits, in two words

struct Wide { high: u32, low: u32 }

fn wide(high: u32, low: u32) -> Wide {
    var w: Wide;
    w.high = high;
    w.low = low;
    return w;
}

fn is_zero(w: Wide) -> bool { return (w.high | w.low) == 0u; }

// w is not zero.
fn leading_zeros(w: Wide) -> u32 {
    if (w.high == 0u) { return 32u + countLeadingZeros(w.low); }
    return countLeadingZeros(w.high);
}

// n is below 64.
fn shift_left(w: Wide, n: u32) -> Wide {
    if (n >= 32u) { return wide(w.low << (n - 32u), 0u); }
    return wide((w.high << n) | ((w.low >> 1u) >> (31u - n)), w.low << n);
}

// n is at least 1. Bit 0 is set if any one is lost, which is all that rounding needs to know.
fn shift_right_sticky(w: Wide, n: u32) -> Wide {
    if (n >= 64u) { return wide(0u, u32(!is_zero(w))); }
    let lost: u32 = u32(!is_zero(shift_left(w, 64u - n)));
    if (n >= 32u) { return wide(0u, (w.high >> (n - 32u)) | lost); }
    return wide(w.high >> n, (w.high << (32u - n)) | (w.low >> n) | lost);
}

// a and b have at most 24 bits.
fn multiply(a: u32, b: u32) -> Wide {
    let carried: u32 = ((a & 0xffu) * b) >> 8u;
    let middle: u32 = ((a >> 8u) & 0xffu) * b + carried;
    let top: u32 = (a >> 16u) * b + (middle >> 8u);
    return wide(top >> 16u, a * b);
}
