//! CUDA's fast intrinsics. `fast_` stands for their two underscores.
//!
//! The library functions `sinf`, `expf`, `logf` and the rest are longer routines, which the
//! `mufu-replay` crate runs from their PTX.

use super::{ptx, sequences::*};
use crate::operation::Gpu;

operations! {
    Cuda;

    /// The sine of an angle in radians.
    "__sinf" => fn fast_sinf(x) -> (y: Sin): F32,
        "FMUL.RZ; MUFU.SIN", Gpu::Intrinsic { since: 20 },
        { = ptx::sin_approx_f32 }

    /// `__sinf` under `-ftz=true` or `--use_fast_math`.
    "__sinf.ftz" [ftz of "__sinf"] => fn fast_sinf_ftz(x) -> (y: Sin): F32,
        "FMUL.RZ; MUFU.SIN", Gpu::Intrinsic { since: 20 },
        { = fast_sinf }

    /// The cosine of an angle in radians.
    "__cosf" => fn fast_cosf(x) -> (y: Cos): F32,
        "FMUL.RZ; MUFU.COS", Gpu::Intrinsic { since: 20 },
        { = ptx::cos_approx_f32 }

    /// `__cosf` under `-ftz=true` or `--use_fast_math`.
    "__cosf.ftz" [ftz of "__cosf"] => fn fast_cosf_ftz(x) -> (y: Cos): F32,
        "FMUL.RZ; MUFU.COS", Gpu::Intrinsic { since: 20 },
        { = fast_cosf }

    /// The sine and the cosine of an angle in radians, in either ftz mode.
    "__sincosf" => fn fast_sincosf(x) -> (sin: Sin, cos: Cos): F32,
        "FMUL.RZ; MUFU.SIN; MUFU.COS", Gpu::Intrinsic { since: 20 },
        { |m| sin_cos(m, x) }

    /// The tangent, as `__sinf` over `__cosf`.
    "__tanf" => fn fast_tanf(x) -> (y: Tan): F32,
        "FMUL.RZ; MUFU.SIN; MUFU.COS; FSETP; @P FMUL; @P FMUL; MUFU.RCP; FMUL", Gpu::Intrinsic { since: 20 },
        { |m| tan(m, x, Keep) }

    /// `__tanf` under `-ftz=true` or `--use_fast_math`.
    "__tanf.ftz" [ftz of "__tanf"] => fn fast_tanf_ftz(x) -> (y: Tan): F32,
        "FMUL.RZ; MUFU.SIN; MUFU.COS; MUFU.RCP; FMUL.FTZ", Gpu::Intrinsic { since: 20 },
        { |m| tan(m, x, Flush); equals fast_tanf }

    /// The hyperbolic tangent.
    "__tanhf" => fn fast_tanhf(x) -> (y: Tanh): F32,
        "MUFU.TANH", Gpu::Intrinsic { since: 75 },
        { = ptx::tanh_approx_f32 }

    /// `__tanhf` under `-ftz=true` or `--use_fast_math`.
    "__tanhf.ftz" [ftz of "__tanhf"] => fn fast_tanhf_ftz(x) -> (y: Tanh): F32,
        "MUFU.TANH", Gpu::Intrinsic { since: 75 },
        { = fast_tanhf }

    /// e^x.
    "__expf" => fn fast_expf(x) -> (y: Exp): F32,
        "FMUL; FSETP; @P FMUL; MUFU.EX2; @P FMUL", Gpu::Intrinsic { since: 20 },
        { |m| exp(m, x, LOG2_E, Keep) }

    /// `__expf` under `-ftz=true` or `--use_fast_math`.
    "__expf.ftz" [ftz of "__expf"] => fn fast_expf_ftz(x) -> (y: Exp): F32,
        "FMUL.FTZ; MUFU.EX2", Gpu::Intrinsic { since: 20 },
        { |m| exp(m, x, LOG2_E, Flush) }

    /// 10^x.
    "__exp10f" => fn fast_exp10f(x) -> (y: Exp10): F32,
        "FMUL; FSETP; @P FMUL; MUFU.EX2; @P FMUL", Gpu::Intrinsic { since: 20 },
        { |m| exp(m, x, LOG2_10, Keep) }

    /// `__exp10f` under `-ftz=true` or `--use_fast_math`.
    "__exp10f.ftz" [ftz of "__exp10f"] => fn fast_exp10f_ftz(x) -> (y: Exp10): F32,
        "FMUL.FTZ; MUFU.EX2", Gpu::Intrinsic { since: 20 },
        { |m| exp(m, x, LOG2_10, Flush) }

    /// The binary logarithm.
    "__log2f" => fn fast_log2f(x) -> (y: Log2): F32,
        "FSETP; @P FMUL; MUFU.LG2; @P FADD", Gpu::Intrinsic { since: 20 },
        { = ptx::lg2_approx_f32 }

    /// `__log2f` under `-ftz=true` or `--use_fast_math`.
    "__log2f.ftz" [ftz of "__log2f"] => fn fast_log2f_ftz(x) -> (y: Log2): F32,
        "MUFU.LG2", Gpu::Intrinsic { since: 20 },
        { = ptx::lg2_approx_ftz_f32 }

    /// The natural logarithm.
    "__logf" => fn fast_logf(x) -> (y: Log): F32,
        "FSETP; @P FMUL; MUFU.LG2; @P FADD; FMUL", Gpu::Intrinsic { since: 20 },
        { |m| log(m, x, LN_2, Keep) }

    /// `__logf` under `-ftz=true` or `--use_fast_math`.
    "__logf.ftz" [ftz of "__logf"] => fn fast_logf_ftz(x) -> (y: Log): F32,
        "MUFU.LG2; FMUL.FTZ", Gpu::Intrinsic { since: 20 },
        { |m| log(m, x, LN_2, Flush) }

    /// The decimal logarithm.
    "__log10f" => fn fast_log10f(x) -> (y: Log10): F32,
        "FSETP; @P FMUL; MUFU.LG2; @P FADD; FMUL", Gpu::Intrinsic { since: 20 },
        { |m| log(m, x, LOG10_2, Keep) }

    /// `__log10f` under `-ftz=true` or `--use_fast_math`.
    "__log10f.ftz" [ftz of "__log10f"] => fn fast_log10f_ftz(x) -> (y: Log10): F32,
        "MUFU.LG2; FMUL.FTZ", Gpu::Intrinsic { since: 20 },
        { |m| log(m, x, LOG10_2, Flush) }

    /// a^b, as 2^(b log2 a). A negative a gives NaN.
    "__powf" => fn fast_powf(a, b) -> (y: Power): F32,
        "FSETP; @P FMUL; MUFU.LG2; @P FADD; FMUL; FSETP; @P FMUL; MUFU.EX2; @P FMUL", Gpu::Intrinsic { since: 20 },
        { |m| pow(m, a, b, Keep) }

    /// `__powf` under `-ftz=true` or `--use_fast_math`.
    "__powf.ftz" [ftz of "__powf"] => fn fast_powf_ftz(a, b) -> (y: Power): F32,
        "MUFU.LG2; FMUL.FTZ; MUFU.EX2", Gpu::Intrinsic { since: 20 },
        { |m| pow(m, a, b, Flush) }

    /// a times the reciprocal of b.
    "__fdividef" => fn fast_fdividef(a, b) -> (y: Divide): F32,
        "FSETP; @P FMUL; @P FMUL; MUFU.RCP; FMUL", Gpu::Intrinsic { since: 20 },
        { = ptx::div_approx_f32 }

    /// `__fdividef` under `-ftz=true` or `--use_fast_math`.
    "__fdividef.ftz" [ftz of "__fdividef"] => fn fast_fdividef_ftz(a, b) -> (y: Divide): F32,
        "MUFU.RCP; FMUL.FTZ", Gpu::Intrinsic { since: 20 },
        { = ptx::div_approx_ftz_f32 }

    /// 2^x: a library function that is one approximate instruction.
    "exp2f" => fn exp2f(x) -> (y: Exp2): F32,
        "FSETP; @P FMUL; MUFU.EX2; @P FMUL", Gpu::Intrinsic { since: 20 },
        { = ptx::ex2_approx_f32 }

    /// 1 / sqrt(x): a library function that is one approximate instruction.
    "rsqrtf" => fn rsqrtf(x) -> (y: ReciprocalSqrt): F32,
        "FSETP; @P FMUL; MUFU.RSQ; @P FMUL", Gpu::Intrinsic { since: 20 },
        { = ptx::rsqrt_approx_f32 }
}
