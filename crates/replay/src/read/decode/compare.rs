//! Comparisons and selections.

use super::modifiers::Modifiers;
use super::recipe::{A, B, C, Input, Recipe};
use crate::form::op::{Classes, IntegerOp, Op, Relation};
use crate::form::types::Type::{self, *};

pub(super) fn decode(m: &mut Modifiers) -> Option<Recipe> {
    let ty = m.ty()?;
    match m.mnemonic {
        "selp" => is_plain(ty).then(|| Recipe::single(Op::Select(ty))),
        "slct" => select_by_sign(m, ty),
        "testp" => Some(Op::Test(Classes(m.look_up(&Classes::NAMES)?), ty))
            .filter(|_| matches!(ty, F32 | F64))
            .map(Recipe::single),
        "setp" => set_predicates(m, ty),
        _ => set(m, ty),
    }
}

fn is_plain(ty: Type) -> bool {
    ty.is_integer() && ty.bits() >= 16 || matches!(ty, F32 | F64)
}

fn select_by_sign(m: &mut Modifiers, ty: Type) -> Option<Recipe> {
    let judged = m.ty().filter(|judged| matches!(judged, S32 | F32) && is_plain(ty))?;
    let (relation, ftz) =
        (Relation(Relation::GREATER | Relation::EQUAL), judged == F32 && m.flag("ftz"));
    let mut recipe = Recipe::taking(&[ty, ty, judged]);
    let holds = recipe.step(Op::Compare { relation, ty: judged, ftz }, &[C, Input::Constant(0)]);
    let result = recipe.step(Op::Select(ty), &[A, B, holds]);
    Some(recipe.giving(result, ty))
}

/// A recipe that compares each lane, and how the outcomes are to be combined with a third source.
struct Comparison {
    recipe: Recipe,
    outcomes: Vec<Input>,
    logic: Option<IntegerOp>,
}

impl Comparison {
    fn decode(m: &mut Modifiers, ty: Type) -> Option<Self> {
        let lane = Some(ty.lane()).filter(|lane| is_plain(ty) || matches!(lane, F16 | Bf16))?;
        let unsigned_name = m.look_up(&[("lo", "lt"), ("ls", "le"), ("hi", "gt"), ("hs", "ge")]);
        let name = unsigned_name.or_else(|| m.one_of(&Relation::NAMES[1..]))?;
        let relation = Relation(Relation::NAMES.iter().position(|other| *other == name)? as u8);
        let fits_type = match ty.is_float() {
            true => unsigned_name.is_none(),
            false => {
                relation.0 < Relation::UNORDERED - 1 && !(ty.is_signed() && unsigned_name.is_some())
            }
        };
        fits_type.then_some(())?;
        let compare =
            Op::Compare { relation, ty: lane, ftz: matches!(lane, F16 | F32) && m.flag("ftz") };
        let logic =
            m.look_up(&[("and", IntegerOp::And), ("or", IntegerOp::Or), ("xor", IntegerOp::Xor)]);

        let mut recipe = Recipe::taking(&[ty, ty, Pred][..2 + usize::from(logic.is_some())]);
        let outcome = |index| {
            let half = Op::Extract { part: lane, whole: ty, index };
            let operands =
                if lane == ty { [A, B] } else { [A, B].map(|x| recipe.step(half, &[x])) };
            recipe.step(compare, &operands)
        };
        let outcomes = (0..ty.lanes()).map(outcome).collect();
        Some(Self { recipe, outcomes, logic })
    }

    fn combined(&mut self, outcome: Input) -> Input {
        self.logic.map_or(outcome, |logic| self.recipe.integer(logic, Pred, &[outcome, C]))
    }
}

/// The second predicate is the high lane's, or for a scalar the complement's.
fn set_predicates(m: &mut Modifiers, ty: Type) -> Option<Recipe> {
    let mut comparison = Comparison::decode(m, ty)?;
    let first = comparison.outcomes[0];
    let second = comparison.outcomes.get(1).copied();
    let second =
        second.unwrap_or_else(|| comparison.recipe.integer(IntegerOp::Not, Pred, &[first]));
    let [first, second] = [first, second].map(|outcome| comparison.combined(outcome));
    Some(comparison.recipe.giving(first, Pred).giving(second, Pred))
}

/// True is 1 in a float, and all ones in an integer.
fn set(m: &mut Modifiers, to: Type) -> Option<Recipe> {
    let from = m.ty()?;
    let mut comparison = Comparison::decode(m, from)?;
    let (lane, truth) = match (to, from.lanes()) {
        (F32, 1) => (F32, 0x3f80_0000),
        (F16, 1) | (F16x2, 2) => (F16, 0x3c00),
        (Bf16, 1) | (Bf16x2, 2) => (Bf16, 0x3f80),
        (U16 | S16 | U32 | S32, 1) => (to, to.mask()),
        (U32 | S32, 2) => (U16, U16.mask()),
        _ => return None,
    };
    let mut lanes = Vec::new();
    for outcome in comparison.outcomes.clone() {
        let holds = comparison.combined(outcome);
        lanes.push(
            comparison
                .recipe
                .step(Op::Select(lane), &[Input::Constant(truth), Input::Constant(0), holds]),
        );
    }
    let result =
        if lanes.len() == 2 { comparison.recipe.step(Op::Pack(lane), &lanes) } else { lanes[0] };
    Some(comparison.recipe.giving(result, to))
}
