//! What only machine code reaches: the bare sine and cosine, and the reduction used before Volta.
//!
//! The unit's other functions are the `.approx.ftz` instructions of [`ptx`](crate::ptx).

use super::sequences::*;
use crate::operation::Gpu;

operations! {
    Sass;

    /// The sine of an angle in turns.
    "mufu.sin" => fn sin(x) -> (y: SinTurns): F32,
        "MUFU.SIN", Gpu::PtxInTurns("sin.approx.f32"),
        { |m| m.mufu(Sin, x) }

    /// The cosine of an angle in turns.
    "mufu.cos" => fn cos(x) -> (y: CosTurns): F32,
        "MUFU.COS", Gpu::PtxInTurns("cos.approx.f32"),
        { |m| m.mufu(Cos, x) }

    /// The sine of an angle in radians, as GPUs before Volta give it. Not checked on a card.
    "rro.sin" => fn rro_sin(x) -> (y: Sin): F32,
        "RRO.SINCOS; MUFU.SIN", Gpu::BeforeVolta,
        { |m| m.mufu(RroSin, x) }

    /// The cosine of an angle in radians, as GPUs before Volta give it. Not checked on a card.
    "rro.cos" => fn rro_cos(x) -> (y: Cos): F32,
        "RRO.SINCOS; MUFU.COS", Gpu::BeforeVolta,
        { |m| m.mufu(RroCos, x) }
}
