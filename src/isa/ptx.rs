//! PTX instructions: the approximate ones, and the plain arithmetic needed to replay a kernel.
//!
//! A function has its instruction's name, with underscores for dots.

use super::sequences::*;
use crate::operation::Gpu;

operations! {
    Ptx;

    /// The sine of an angle in radians.
    "sin.approx.f32" | "sin" => fn sin_approx_f32(x) -> (y: Sin): F32,
        "FMUL.RZ; MUFU.SIN", Gpu::Ptx { since: 20 },
        { |m| m.mufu(Sin, turns(m, x)) }

    /// The sine of an angle in radians; `.ftz` changes no result.
    "sin.approx.ftz.f32" => fn sin_approx_ftz_f32(x) -> (y: Sin): F32,
        "FMUL.RZ; MUFU.SIN", Gpu::Ptx { since: 20 },
        { = sin_approx_f32 }

    /// The cosine of an angle in radians.
    "cos.approx.f32" | "cos" => fn cos_approx_f32(x) -> (y: Cos): F32,
        "FMUL.RZ; MUFU.COS", Gpu::Ptx { since: 20 },
        { |m| m.mufu(Cos, turns(m, x)) }

    /// The cosine of an angle in radians; `.ftz` changes no result.
    "cos.approx.ftz.f32" => fn cos_approx_ftz_f32(x) -> (y: Cos): F32,
        "FMUL.RZ; MUFU.COS", Gpu::Ptx { since: 20 },
        { = cos_approx_f32 }

    /// 2^x, with subnormals.
    "ex2.approx.f32" | "ex2" => fn ex2_approx_f32(x) -> (y: Exp2): F32,
        "FSETP; @P FMUL; MUFU.EX2; @P FMUL", Gpu::Ptx { since: 20 },
        { |m| ex2(m, x, Keep) }

    /// 2^x. Subnormal operands and results are zeros.
    "ex2.approx.ftz.f32" | "MUFU.EX2" => fn ex2_approx_ftz_f32(x) -> (y: Exp2): F32,
        "MUFU.EX2", Gpu::Ptx { since: 20 },
        { |m| m.mufu(Ex2, x) }

    /// The binary logarithm, with subnormals.
    "lg2.approx.f32" | "lg2" => fn lg2_approx_f32(x) -> (y: Log2): F32,
        "FSETP; @P FMUL; MUFU.LG2; @P FADD", Gpu::Ptx { since: 20 },
        { |m| lg2(m, x, Keep) }

    /// The binary logarithm. Subnormal operands and results are zeros.
    "lg2.approx.ftz.f32" | "MUFU.LG2" => fn lg2_approx_ftz_f32(x) -> (y: Log2): F32,
        "MUFU.LG2", Gpu::Ptx { since: 20 },
        { |m| m.mufu(Lg2, x) }

    /// 1 / x, with subnormals.
    "rcp.approx.f32" | "rcp" => fn rcp_approx_f32(x) -> (y: Reciprocal): F32,
        "FSETP; FSETP; FSEL; FSEL; FMUL; MUFU.RCP; FMUL", Gpu::Ptx { since: 20 },
        { |m| rcp(m, x) }

    /// 1 / x. Subnormal operands and results are zeros.
    "rcp.approx.ftz.f32" | "MUFU.RCP" => fn rcp_approx_ftz_f32(x) -> (y: Reciprocal): F32,
        "MUFU.RCP", Gpu::Ptx { since: 20 },
        { |m| m.mufu(Rcp, x) }

    /// 1 / sqrt(x), with subnormals.
    "rsqrt.approx.f32" | "rsqrt" => fn rsqrt_approx_f32(x) -> (y: ReciprocalSqrt): F32,
        "FSETP; @P FMUL; MUFU.RSQ; @P FMUL", Gpu::Ptx { since: 20 },
        { |m| root(m, Rsq, x, 12) }

    /// 1 / sqrt(x). Subnormal operands and results are zeros.
    "rsqrt.approx.ftz.f32" | "MUFU.RSQ" => fn rsqrt_approx_ftz_f32(x) -> (y: ReciprocalSqrt): F32,
        "MUFU.RSQ", Gpu::Ptx { since: 20 },
        { |m| m.mufu(Rsq, x) }

    /// The square root, with subnormals.
    "sqrt.approx.f32" | "sqrt" => fn sqrt_approx_f32(x) -> (y: Sqrt): F32,
        "FSETP; @P FMUL; MUFU.SQRT; @P FMUL", Gpu::Ptx { since: 20 },
        { |m| root(m, Sqrt, x, -12) }

    /// The square root. Subnormal operands and results are zeros.
    "sqrt.approx.ftz.f32" | "MUFU.SQRT" => fn sqrt_approx_ftz_f32(x) -> (y: Sqrt): F32,
        "MUFU.SQRT", Gpu::Ptx { since: 20 },
        { |m| m.mufu(Sqrt, x) }

    /// The hyperbolic tangent.
    "tanh.approx.f32" | "tanh" | "MUFU.TANH" => fn tanh_approx_f32(x) -> (y: Tanh): F32,
        "MUFU.TANH", Gpu::Ptx { since: 75 },
        { |m| m.mufu(Tanh, x) }

    /// 2^x on the bits of an f16; the result is truncated.
    "ex2.approx.f16" | "MUFU.EX2.F16" => fn ex2_approx_f16(x) -> (y: Exp2): F16,
        "MUFU.EX2.F16", Gpu::Ptx { since: 75 },
        { |m| half(m, Ex2, F16, x, 0) }

    /// 2^x on each of two f16 values in a word.
    "ex2.approx.f16x2" => fn ex2_approx_f16x2(x) -> (y: Exp2): F16x2,
        "MUFU.EX2.F16; MUFU.EX2.F16; PRMT", Gpu::Ptx { since: 75 },
        { |m| both_halves(m, Ex2, F16, x) }

    /// 2^x on the bits of a bf16; the result is truncated.
    "ex2.approx.ftz.bf16" | "MUFU.EX2.BF16" => fn ex2_approx_ftz_bf16(x) -> (y: Exp2): Bf16,
        "MUFU.EX2.BF16", Gpu::Ptx { since: 90 },
        { |m| half(m, Ex2, Bf16, x, 0) }

    /// 2^x on each of two bf16 values in a word.
    "ex2.approx.ftz.bf16x2" => fn ex2_approx_ftz_bf16x2(x) -> (y: Exp2): Bf16x2,
        "MUFU.EX2.BF16; MUFU.EX2.BF16; PRMT", Gpu::Ptx { since: 90 },
        { |m| both_halves(m, Ex2, Bf16, x) }

    /// tanh x on the bits of an f16; the result is truncated.
    "tanh.approx.f16" | "MUFU.TANH.F16" => fn tanh_approx_f16(x) -> (y: Tanh): F16,
        "MUFU.TANH.F16", Gpu::Ptx { since: 75 },
        { |m| half(m, Tanh, F16, x, 0) }

    /// tanh x on each of two f16 values in a word.
    "tanh.approx.f16x2" => fn tanh_approx_f16x2(x) -> (y: Tanh): F16x2,
        "MUFU.TANH.F16; MUFU.TANH.F16; PRMT", Gpu::Ptx { since: 75 },
        { |m| both_halves(m, Tanh, F16, x) }

    /// tanh x on the bits of a bf16; the result is truncated.
    "tanh.approx.bf16" | "MUFU.TANH.BF16" => fn tanh_approx_bf16(x) -> (y: Tanh): Bf16,
        "MUFU.TANH.BF16", Gpu::Ptx { since: 90 },
        { |m| half(m, Tanh, Bf16, x, 0) }

    /// tanh x on each of two bf16 values in a word.
    "tanh.approx.bf16x2" => fn tanh_approx_bf16x2(x) -> (y: Tanh): Bf16x2,
        "MUFU.TANH.BF16; MUFU.TANH.BF16; PRMT", Gpu::Ptx { since: 90 },
        { |m| both_halves(m, Tanh, Bf16, x) }

    /// 1 / x to 21 bits, from the high word of an f64 alone.
    "rcp.approx.ftz.f64" | "MUFU.RCP64H" => fn rcp_approx_ftz_f64(x) -> (y: Reciprocal): F64,
        "MUFU.RCP64H", Gpu::Ptx { since: 20 },
        { |m| m.mufu(Rcp64H, x) }

    /// 1 / sqrt(x) to 21 bits, from the high word of an f64 alone.
    "rsqrt.approx.ftz.f64" | "MUFU.RSQ64H"
        => fn rsqrt_approx_ftz_f64(x) -> (y: ReciprocalSqrt): F64,
        "MUFU.RSQ64H", Gpu::Ptx { since: 20 },
        { |m| m.mufu(Rsq64H, x) }

    /// a times the reciprocal of b. Beyond 2^126, that reciprocal is zero.
    "div.approx.f32" => fn div_approx_f32(a, b) -> (y: Divide): F32,
        "FSETP; @P FMUL; @P FMUL; MUFU.RCP; FMUL", Gpu::Ptx { since: 20 },
        { |m| div(m, a, b, Keep) }

    /// a times the reciprocal of b. Subnormal operands and results are zeros.
    "div.approx.ftz.f32" => fn div_approx_ftz_f32(a, b) -> (y: Divide): F32,
        "MUFU.RCP; FMUL.FTZ", Gpu::Ptx { since: 20 },
        { |m| div(m, a, b, Flush) }

    /// a times the reciprocal of b, scaled to cover the full range. Not correctly rounded.
    "div.full.f32" => fn div_full_f32(a, b) -> (y: Divide): F32,
        "FSETP; FSETP; @P FMUL; @P FMUL; @Q FMUL; @Q FMUL; MUFU.RCP; FMUL", Gpu::Ptx { since: 20 },
        { |m| div_full(m, a, b, Keep) }

    /// a times the reciprocal of b, scaled to cover the normal range. Subnormal operands and
    /// results are zeros.
    "div.full.ftz.f32" => fn div_full_ftz_f32(a, b) -> (y: Divide): F32,
        "FSETP; @P FMUL.FTZ; @P FMUL.FTZ; MUFU.RCP; FMUL.FTZ", Gpu::Ptx { since: 20 },
        { |m| div_full(m, a, b, Flush) }

    /// The product, rounded to nearest.
    "mul.rn.f32" | "FMUL" => fn mul_rn_f32(a, b) -> (y: Multiply): F32,
        "FMUL", Gpu::Ptx { since: 20 },
        { |m| m.mul(a, b, (Nearest, Keep)) }

    /// The product, rounded to nearest. Subnormal operands and results are zeros.
    "mul.rn.ftz.f32" | "FMUL.FTZ" => fn mul_rn_ftz_f32(a, b) -> (y: Multiply): F32,
        "FMUL.FTZ", Gpu::Ptx { since: 20 },
        { |m| m.mul(a, b, (Nearest, Flush)) }

    /// The product, rounded toward zero.
    "mul.rz.f32" | "FMUL.RZ" => fn mul_rz_f32(a, b) -> (y: Multiply): F32,
        "FMUL.RZ", Gpu::Ptx { since: 20 },
        { |m| m.mul(a, b, (TowardZero, Keep)) }

    /// The product, rounded toward zero. Subnormal operands and results are zeros.
    "mul.rz.ftz.f32" | "FMUL.FTZ.RZ" => fn mul_rz_ftz_f32(a, b) -> (y: Multiply): F32,
        "FMUL.FTZ.RZ", Gpu::Ptx { since: 20 },
        { |m| m.mul(a, b, (TowardZero, Flush)) }

    /// The sum, rounded to nearest.
    "add.rn.f32" | "FADD" => fn add_rn_f32(a, b) -> (y: Add): F32,
        "FADD", Gpu::Ptx { since: 20 },
        { |m| m.add(a, b, Keep) }

    /// The sum, rounded to nearest. Subnormal operands and results are zeros.
    "add.rn.ftz.f32" | "FADD.FTZ" => fn add_rn_ftz_f32(a, b) -> (y: Add): F32,
        "FADD.FTZ", Gpu::Ptx { since: 20 },
        { |m| m.add(a, b, Flush) }

    /// a * b + c, rounded once, to nearest.
    "fma.rn.f32" | "FFMA" => fn fma_rn_f32(a, b, c) -> (y: MultiplyAdd): F32,
        "FFMA", Gpu::Ptx { since: 20 },
        { |m| m.fma([a, b, c], Keep) }

    /// a * b + c, rounded once, to nearest. Subnormal operands and results are zeros.
    "fma.rn.ftz.f32" | "FFMA.FTZ" => fn fma_rn_ftz_f32(a, b, c) -> (y: MultiplyAdd): F32,
        "FFMA.FTZ", Gpu::Ptx { since: 20 },
        { |m| m.fma([a, b, c], Flush) }
}
