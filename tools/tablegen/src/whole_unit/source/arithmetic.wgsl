// ---- FMUL, FADD and FFMA, the ordinary pipe beside the unit: IEEE 754, but for NAN and FTZ

const RN: u32 = 0u; // Round to nearest, ties to even.
const RZ: u32 = 1u; // Round toward zero.
const FTZ: u32 = 2u; // Subnormal operands and results are zeros.

fn operand(x: u32, mode: u32) -> u32 {
    if ((mode & FTZ) != 0u && is_tiny(x)) { return x & SIGN; }
    return x;
}

// digits * 2^exponent, with an f32's sign bit.
struct Exact { digits: Wide, exponent: i32, sign_bit: u32 }

// a and b are finite.
fn exact_product(a: u32, b: u32) -> Exact {
    var product: Exact;
    product.sign_bit = (a ^ b) & SIGN;
    product.digits = multiply(significand(a), significand(b));
    product.exponent = exponent_of(a) + exponent_of(b) - 46;
    return product;
}

// The same value with its leading one in bit 63. A zero gets an exponent below all others.
fn normalised(value: Exact) -> Exact {
    var result: Exact = value;
    result.exponent = -1000;
    if (is_zero(value.digits)) { return result; }
    let zeros: u32 = leading_zeros(value.digits);
    result.digits = shift_left(value.digits, zeros);
    result.exponent = value.exponent - i32(zeros);
    return result;
}

// FTZ flushes a result that is below 2^-126 after rounding to 24 bits with an unbounded exponent.
fn rounded(value: Exact, mode: u32) -> u32 {
    let normal: Exact = normalised(value);
    var digits: Wide = normal.digits;
    var field: i32 = normal.exponent + 63 + 127;
    if (field >= 255) { return value.sign_bit | (INF - u32((mode & RZ) != 0u)); }
    if (field < 1 && (mode & FTZ) == 0u) {
        digits = shift_right_sticky(digits, u32(1 - field));
        field = 1;
    }
    var kept: u32 = digits.high >> 8u;
    let dropped: u32 = (digits.high & 0xffu) | u32(digits.low != 0u);
    if ((mode & RZ) == 0u && dropped + (kept & 1u) > 0x80u) { kept += 1u; }
    if (field < 0) { return value.sign_bit; }
    // The leading one adds 1 to the field, and a carry out of the rounding adds another.
    return operand(value.sign_bit | ((u32(field) << 23u) + kept - MIN_NORMAL), mode);
}

fn fmul(a: u32, b: u32, mode: u32) -> u32 {
    let x: u32 = operand(a, mode);
    let y: u32 = operand(b, mode);
    if (is_finite(x) && is_finite(y)) { return rounded(exact_product(x, y), mode); }
    if (is_nan(x) || is_nan(y) || magnitude(x) == 0u || magnitude(y) == 0u) { return NAN; }
    return ((x ^ y) & SIGN) | INF;
}

// Of two normalised values, whether the first has the lesser magnitude.
fn is_less(a: Exact, b: Exact) -> bool {
    if (a.exponent != b.exponent) { return a.exponent < b.exponent; }
    if (a.digits.high != b.digits.high) { return a.digits.high < b.digits.high; }
    return a.digits.low < b.digits.low;
}

// The sum of two normalised values, exact but for a sticky bit. Both move right to admit a carry.
fn sum_of(larger: Exact, lesser: Exact) -> Exact {
    let a: Wide = shift_right_sticky(larger.digits, 1u);
    let b: Wide = shift_right_sticky(lesser.digits, u32(larger.exponent - lesser.exponent + 1));
    var sum: Exact = larger;
    sum.exponent += 1;
    if (larger.sign_bit == lesser.sign_bit) {
        sum.digits = wide(a.high + b.high + u32(a.low + b.low < a.low), a.low + b.low);
    } else {
        sum.digits = wide(a.high - b.high - u32(a.low < b.low), a.low - b.low);
        if (is_zero(sum.digits)) { sum.sign_bit = 0u; }
    }
    return sum;
}

// a * b + c, rounded once, to nearest.
fn ffma(a: u32, b: u32, c: u32, mode: u32) -> u32 {
    if (is_nan(c)) { return NAN; }
    if (!is_finite(a) || !is_finite(b)) {
        let product: u32 = fmul(a, b, mode);
        if ((product ^ c) == SIGN) { return NAN; }
        return product;
    }
    if (!is_finite(c)) { return c; }
    var larger: Exact = normalised(exact_product(operand(a, mode), operand(b, mode)));
    var lesser: Exact = normalised(exact_product(operand(c, mode), ONE));
    if (is_less(larger, lesser)) {
        let other: Exact = larger;
        larger = lesser;
        lesser = other;
    }
    return rounded(sum_of(larger, lesser), mode);
}

fn fadd(a: u32, b: u32, mode: u32) -> u32 { return ffma(a, ONE, b, mode); }
