//! Float instructions.

use super::modifiers::Modifiers;
use super::recipe::{A, B, C, Input, Recipe};
use crate::form::op::FloatOp::{self, *};
use crate::form::op::{IntegerOp, Mode, Op, Relation, Rounding, UnitOp};
use crate::form::tensor_copy::FILLING_NAN;
use crate::form::types::Type::{self, Bf16, F16, F32, F64};

pub(super) fn decode(m: &mut Modifiers, ty: Type, sources: Option<usize>) -> Option<Recipe> {
    let lane = Some(ty.lane()).filter(|lane| matches!(lane, F16 | Bf16 | F32 | F64))?;
    if let Some(accuracy) = m.one_of(&["approx", "full"]) {
        return approximate(m, accuracy, ty);
    }
    let op = match (m.mnemonic, ty) {
        ("add", _) => Add,
        ("sub", _) => Sub,
        ("mul", _) => Mul,
        ("fma", _) | ("mad", F32 | F64) => Fma,
        ("abs", _) => Abs,
        ("neg", _) => Neg,
        ("min", _) => Min,
        ("max", _) => Max,
        ("div", F32 | F64) => Div,
        ("rcp", F32 | F64) => Rcp,
        ("sqrt", F32 | F64) => Sqrt,
        ("copysign", F32 | F64) => Copysign,
        _ => return None,
    };
    let mode = mode(m, op, lane)?;
    if matches!(op, Min | Max) && ty == F32 && sources == Some(3) {
        return Some(extreme_of_three(op, mode, m.flag("abs")));
    }
    if op == Fma && matches!(lane, F16 | Bf16) && m.flag("oob") {
        return Some(fma_within_bounds(ty, mode));
    }
    Some(Recipe::single(Op::Float(op, ty, mode)))
}

/// It gives zero where a factor is the NaN, of either sign, that a tensor's copy gives beyond the edges.
fn fma_within_bounds(ty: Type, mode: Mode) -> Recipe {
    let (mut r, whole) = (Recipe::taking(&[ty; 3]), Type::integer(ty.bits(), false));
    let mut result = r.step(Op::Float(Fma, ty, mode), &[A, B, C]);
    let is_equal = Op::Compare { relation: Relation(Relation::EQUAL), ty: whole, ftz: false };
    for shift in (0..ty.bits()).step_by(16) {
        let constant = |half: u16| Input::Constant(u64::from(half) << shift);
        for factor in [A, B] {
            let magnitude = r.integer(IntegerOp::And, whole, &[factor, constant(0x7fff)]);
            let is_beyond = r.step(is_equal, &[magnitude, constant(FILLING_NAN)]);
            let cleared = r.integer(
                IntegerOp::And,
                whole,
                &[result, Input::Constant(whole.mask() ^ 0xffff << shift)],
            );
            result = r.step(Op::Select(whole), &[cleared, result, is_beyond]);
        }
    }
    r.giving(result, ty)
}

fn mode(m: &mut Modifiers, op: FloatOp, lane: Type) -> Option<Mode> {
    let (is_half, mut mode) = (matches!(lane, F16 | Bf16), Mode::PLAIN);
    mode.ftz = matches!(lane, F16 | F32) && op != Copysign && m.flag("ftz");
    if matches!(op, Add | Sub | Mul | Fma) {
        mode.sat = matches!(lane, F16 | F32) && m.flag("sat");
        mode.relu = op == Fma && is_half && m.flag("relu");
    }
    match op {
        Add | Sub | Mul | Fma if is_half => {
            mode.rounding = m.flag("rn").then_some(Rounding::NearestEven)
        }
        Add | Sub | Mul => mode.rounding = m.rounding(),
        Fma | Div | Rcp | Sqrt => mode.rounding = Some(m.rounding()?),
        Min | Max if lane != F64 => {
            mode.nan = m.flag("NaN");
            mode.xorsign_abs = m.flag("xorsign");
            if mode.xorsign_abs && !m.flag("abs") {
                return None;
            }
        }
        _ => (),
    }
    Some(mode)
}

fn extreme_of_three(op: FloatOp, mode: Mode, of_magnitudes: bool) -> Recipe {
    let mut recipe = Recipe::taking(&[F32; 3]);
    let [a, b, c] = match of_magnitudes {
        true => [A, B, C].map(|x| recipe.step(Op::Float(Abs, F32, Mode::PLAIN), &[x])),
        false => [A, B, C],
    };
    let of_two = recipe.step(Op::Float(op, F32, mode), &[a, b]);
    let of_three = recipe.step(Op::Float(op, F32, mode), &[of_two, c]);
    recipe.giving(of_three, F32)
}

fn approximate(m: &mut Modifiers, accuracy: &str, ty: Type) -> Option<Recipe> {
    let ftz = if m.flag("ftz") { ".ftz" } else { "" };
    match format!("{}.{accuracy}{ftz}.{ty}", m.mnemonic).as_str() {
        "rsqrt.approx.f64" => Some(reciprocal_root_of_f64()),
        name => mufu::find(name)
            .ok()
            .filter(|op| op.name == name)
            .map(|op| Recipe::single(Op::Unit(UnitOp(op)))),
    }
}

/// One cubic Newton step on the unit's seed.
fn reciprocal_root_of_f64() -> Recipe {
    let number = |x: f64| Input::Constant(x.to_bits());
    let float = |op| Op::Float(op, F64, Mode::NEAREST);
    let compare = |relation| Op::Compare { relation: Relation(relation), ty: F64, ftz: false };
    let (select, mut r) = (Op::Select(F64), Recipe::taking(&[F64]));

    // The unit reads a subnormal as zero.
    let is_small = r.step(compare(Relation::LESS), &[A, number(f64::MIN_POSITIVE)]);
    let raised = r.step(float(Mul), &[A, number(2_f64.powi(54))]);
    let x = r.step(select, &[raised, A, is_small]);
    let seed = r.step(Op::unit("rsqrt.approx.ftz.f64"), &[x]);

    let square = r.step(float(Mul), &[seed, seed]);
    let minus_square = r.step(Op::Float(Neg, F64, Mode::PLAIN), &[square]);
    let error = r.step(float(Fma), &[x, minus_square, number(1.0)]);
    let series = r.step(float(Fma), &[error, number(0.375), number(0.5)]);
    let share = r.step(float(Mul), &[seed, error]);
    let root = r.step(float(Fma), &[series, share, seed]);

    let lowered = r.step(float(Mul), &[root, number(2_f64.powi(27))]);
    let root = r.step(select, &[lowered, root, is_small]);

    // Wherever the operand is not a positive number, the step has given NaN. There a slow path
    // gives IEEE's result.
    let exact_root = r.step(float(Sqrt), &[A]);
    let special = r.step(float(Rcp), &[exact_root]);
    let is_special = r.step(compare(Relation::UNORDERED), &[root, root]);
    let result = r.step(select, &[special, root, is_special]);
    r.giving(result, F64)
}
