//! `cvt`.

use super::modifiers::Modifiers;
use super::recipe::{A, B, C, Input, Recipe};
use crate::form::op::{IntegerOp, Mode, Op, Rounding};
use crate::form::types::Type::{self, *};

pub(super) fn decode(m: &mut Modifiers) -> Option<Recipe> {
    if m.flag("pack") {
        return pack(m);
    }
    let (to, from) = (m.ty()?, m.ty()?);
    let is_scalar = |ty: Type| ty.is_integer() || matches!(ty, F16 | Bf16 | F32 | F64);
    let mut mode = Mode::PLAIN;
    match (to, from) {
        _ if is_scalar(to) && is_scalar(from) => mode = scalar_mode(m, to, from)?,
        (Tf32, F32) if m.flag("rna") => mode.rounding = Some(Rounding::NearestAway),
        (Tf32 | F16x2 | Bf16x2, F32) => mode.rounding = Some(m.rounding()?),
        (E4m3x2 | E5m2x2, F32 | F16x2) | (E2m3x2 | E3m2x2 | E2m1x2, F32) => {
            (m.flag("rn") && m.flag("satfinite")).then_some(())?;
            mode = Mode { satfinite: true, ..Mode::NEAREST };
        }
        (F16x2, E4m3x2 | E5m2x2 | E2m3x2 | E3m2x2 | E2m1x2) => {
            mode = m.flag("rn").then_some(Mode::NEAREST)?
        }
        _ => return None,
    }
    if to.lanes() == 2 || from == F32 && matches!(to, F16 | Bf16 | Tf32) {
        mode.relu = m.flag("relu");
        mode.satfinite |= m.flag("satfinite");
    }
    if to == from && matches!(to, F32 | F64) && mode == Mode::PLAIN {
        return Some(Recipe::single(Op::Move(to)));
    }
    Some(Recipe::single(Op::Convert { to, from, mode }))
}

fn scalar_mode(m: &mut Modifiers, to: Type, from: Type) -> Option<Mode> {
    let (rounding, integral) = match (to.is_float(), from.is_float()) {
        (false, false) => (None, false),
        (false, true) => (Some(m.integral_rounding()?), true),
        (true, true) if to == from => {
            m.integral_rounding().map_or((None, false), |way| (Some(way), true))
        }
        (true, true) if to.bits() >= from.bits() => (m.rounding(), false),
        (true, _) => (Some(m.rounding()?), false),
    };
    let ftz = (to == F32 || from == F32) && m.flag("ftz");
    Some(Mode { rounding, integral, ftz, sat: m.flag("sat"), ..Mode::PLAIN })
}

/// `cvt.pack.sat`: two saturated fields, below what is left of a third operand.
fn pack(m: &mut Modifiers) -> Option<Recipe> {
    let field = m.find(|name| {
        let (sign, bits) = name.split_at_checked(1)?;
        Some((sign == "s", bits.parse::<u64>().ok().filter(|bits| matches!(bits, 2 | 4 | 8 | 16))?))
            .filter(|_| matches!(sign, "s" | "u"))
    });
    let (signed, bits) = field.filter(|_| m.flag("sat") && m.flag("s32"))?;
    let mut recipe = match bits {
        16 => Recipe::taking(&[S32, S32]),
        _ => m.flag("b32").then(|| Recipe::taking(&[S32, S32, U32]))?,
    };
    let greatest = (1_u64 << (bits - u64::from(signed))) - 1;
    let least = if signed { !greatest & S32.mask() } else { 0 };
    let mut result = if bits == 16 { Input::Constant(0) } else { C };
    for source in [A, B] {
        let at_most = recipe.integer(IntegerOp::Min, S32, &[source, Input::Constant(greatest)]);
        let clamped = recipe.integer(IntegerOp::Max, S32, &[at_most, Input::Constant(least)]);
        let moved_up = recipe.integer(IntegerOp::Shl, U32, &[result, Input::Constant(bits)]);
        result = recipe.integer(
            IntegerOp::Bfi,
            U32,
            &[clamped, moved_up, Input::Constant(0), Input::Constant(bits)],
        );
    }
    Some(recipe.giving(result, U32))
}
