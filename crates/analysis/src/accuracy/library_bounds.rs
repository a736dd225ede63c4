//! The one-operand f32 functions of CUDA's library that approximate, with their documented bounds.
//!
//! The bounds are those of the table of single-precision functions in the CUDA Programming Guide 13.1.

/// Each function, and the most ulps from the correctly rounded result.
#[rustfmt::skip]
pub const LIBRARY: [(&str, f64); 41] = [
    ("expf", 2.0), ("exp2f", 2.0), ("exp10f", 2.0), ("expm1f", 1.0),
    ("logf", 1.0), ("log2f", 1.0), ("log10f", 2.0), ("log1pf", 1.0),
    ("sqrtf", 0.0), ("rsqrtf", 2.0), ("cbrtf", 1.0), ("rcbrtf", 1.0),
    ("sinf", 2.0), ("cosf", 2.0), ("tanf", 4.0), ("sinpif", 1.0), ("cospif", 1.0),
    ("asinf", 2.0), ("acosf", 2.0), ("atanf", 2.0),
    ("sinhf", 3.0), ("coshf", 2.0), ("tanhf", 2.0), ("asinhf", 3.0), ("acoshf", 4.0), ("atanhf", 3.0),
    ("erff", 2.0), ("erfcf", 4.0), ("erfcxf", 4.0), ("erfinvf", 2.0), ("erfcinvf", 4.0),
    ("normcdff", 5.0), ("normcdfinvf", 5.0), ("lgammaf", 6.0), ("tgammaf", 5.0),
    ("cyl_bessel_i0f", 6.0), ("cyl_bessel_i1f", 6.0),
    ("j0f", 9.0), ("j1f", 9.0), ("y0f", 9.0), ("y1f", 9.0),
];
