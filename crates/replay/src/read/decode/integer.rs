//! Integer, logic and shift instructions.

use super::modifiers::Modifiers;
use super::recipe::{A, B, C, Input, Recipe};
use crate::form::op::IntegerOp::{self, *};
use crate::form::op::{Mode, Op, Relation};
use crate::form::types::Type::{self, *};

pub(super) fn decode(m: &mut Modifiers, ty: Type) -> Option<Recipe> {
    let is_scalar = ty.is_integer() && ty.bits() >= 16;
    let (is_word, is_word_or_wide) = (is_scalar && ty.bits() == 32, is_scalar && ty.bits() >= 32);
    let is_logical = is_scalar || ty == Pred;
    let mnemonic = m.mnemonic;
    let op = match mnemonic {
        "add" | "sub" if is_word_or_wide && m.flag("cc") => {
            return Some(with_carry(m.mnemonic, ty, None, false, true));
        }
        "addc" | "subc" if is_word_or_wide => {
            return Some(with_carry(m.mnemonic, ty, None, true, m.flag("cc")));
        }
        "mul" | "mad" | "madc" if is_scalar => return multiply(m, ty),
        "mul24" | "mad24" if is_word => return multiply(m, ty),
        "min" | "max" if is_scalar || ty.lanes() == 2 => return Some(extreme(m, ty)),
        "cnot" if is_scalar => return Some(is_zero(ty)),
        "prmt" if is_word => return Some(permute(m)),
        "add" if ty == S32 && m.flag("sat") => AddSat,
        "sub" if ty == S32 && m.flag("sat") => SubSat,
        "add" if is_scalar || ty.lanes() == 2 => Add,
        "sub" if is_scalar => Sub,
        "sad" if is_scalar => Sad,
        "div" if is_scalar => Div,
        "rem" if is_scalar => Rem,
        "abs" if is_scalar && ty.is_signed() => Abs,
        "neg" if is_scalar && ty.is_signed() => Neg,
        "dp4a" if is_word => {
            Dot { terms: 4, first: 0, second_signed: m.one_of(&["u32", "s32"])? == "s32" }
        }
        "dp2a" if is_word => {
            let first = m.look_up(&[("lo", 0), ("hi", 2)])?;
            Dot { terms: 2, first, second_signed: m.one_of(&["u32", "s32"])? == "s32" }
        }
        "and" if is_logical => And,
        "or" if is_logical => Or,
        "xor" if is_logical => Xor,
        "not" if is_logical => Not,
        "lop3" if is_word => match m.look_up(&[("and", And), ("or", Or)]) {
            Some(combination) => return Some(logic_with_predicate(combination)),
            None => Lop3,
        },
        "shl" if is_scalar => Shl,
        "shr" if is_scalar => Shr,
        "shf" if is_word => Shf { left: m.one_of(&["l", "r"])? == "l", clamp: clamps(m)? },
        "popc" if is_word_or_wide => Popc,
        "clz" if is_word_or_wide => Clz,
        "bfind" if is_word_or_wide => Bfind { shift_amount: m.flag("shiftamt") },
        "fns" if is_word => Fns,
        "brev" if is_word_or_wide => Brev,
        "bfe" if is_word_or_wide => Bfe,
        "bfi" if is_word_or_wide => Bfi,
        "szext" if is_word => Szext { clamp: clamps(m)? },
        "bmsk" if is_word => Bmsk { clamp: clamps(m)? },
        _ => return None,
    };
    Some(Recipe::single(Op::Integer(op, ty)))
}

fn clamps(m: &mut Modifiers) -> Option<bool> {
    m.look_up(&[("clamp", true), ("wrap", false)])
}

/// A sum or difference that reads or writes the carry flag. Its first term may be a `product`.
/// The card subtracts by adding the complement and the flag, so after a difference the flag is set unless
/// that borrowed.
fn with_carry(
    mnemonic: &str,
    ty: Type,
    product: Option<IntegerOp>,
    reads: bool,
    writes: bool,
) -> Recipe {
    let subtracts = mnemonic.starts_with("sub");
    let mut recipe = Recipe::taking(&[ty; 3][..2 + usize::from(product.is_some())]);
    let (a, b) = product.map_or((A, B), |product| (recipe.integer(product, ty, &[A, B]), C));
    let b = if subtracts { recipe.integer(Not, ty, &[b]) } else { b };
    let carry_in = if reads { Input::Carry } else { Input::Constant(subtracts.into()) };
    let mut result = recipe.integer(Add, ty, &[a, b]);
    if reads || subtracts {
        let carry = recipe.step(Op::Convert { to: ty, from: U32, mode: Mode::PLAIN }, &[carry_in]);
        result = recipe.integer(Add, ty, &[result, carry]);
    }
    if writes {
        recipe.carry_out = Some(recipe.integer(Carry, ty, &[a, b, carry_in]));
    }
    recipe.giving(result, ty)
}

fn multiply(m: &mut Modifiers, ty: Type) -> Option<Recipe> {
    let product = match (m.one_of(&["lo", "hi", "wide"])?, m.mnemonic.ends_with("24")) {
        ("lo", false) => MulLo,
        ("hi", false) => MulHi,
        ("lo", true) => Mul24Lo,
        ("hi", true) => Mul24Hi,
        (_, false) if !ty.is_wide() => MulWide,
        _ => return None,
    };
    if m.mnemonic.starts_with("mul") {
        return Some(Recipe::single(Op::Integer(product, ty)));
    }
    let can_carry = matches!(product, MulLo | MulHi) && ty.bits() >= 32;
    let (reads, writes) = (m.mnemonic == "madc", can_carry && m.flag("cc"));
    if reads || writes {
        return can_carry.then(|| with_carry(m.mnemonic, ty, Some(product), reads, writes));
    }
    if product == MulLo {
        return Some(Recipe::single(Op::Integer(MadLo, ty)));
    }
    let sum = if product != Mul24Lo && product != MulWide && ty == S32 && m.flag("sat") {
        AddSat
    } else {
        Add
    };
    let result_type = Op::Integer(product, ty).result();
    let mut recipe = Recipe::taking(&[ty, ty, result_type]);
    let product = recipe.integer(product, ty, &[A, B]);
    let result = recipe.integer(sum, result_type, &[product, C]);
    Some(recipe.giving(result, result_type))
}

fn extreme(m: &mut Modifiers, ty: Type) -> Recipe {
    let mut recipe = Recipe::taking(&[ty, ty]);
    let mut result = recipe.integer(if m.mnemonic == "min" { Min } else { Max }, ty, &[A, B]);
    if matches!(ty, S32 | S16x2) && m.flag("relu") {
        result = recipe.integer(Max, ty, &[result, Input::Constant(0)]);
    }
    recipe.giving(result, ty)
}

fn is_zero(ty: Type) -> Recipe {
    let (mut recipe, zero) = (Recipe::taking(&[ty]), Input::Constant(0));
    let holds = recipe
        .step(Op::Compare { relation: Relation(Relation::EQUAL), ty, ftz: false }, &[A, zero]);
    let result = recipe.step(Op::Select(ty), &[Input::Constant(1), zero, holds]);
    recipe.giving(result, ty)
}

/// A `lop3` that also tells whether its result is nonzero, combined with a predicate.
fn logic_with_predicate(combination: IntegerOp) -> Recipe {
    let mut recipe = Recipe::taking(&[U32, U32, U32, U32, Pred]);
    let word = recipe.integer(Lop3, U32, &[A, B, C, Input::Source(3)]);
    let above = Op::Compare { relation: Relation(Relation::GREATER), ty: U32, ftz: false };
    let is_nonzero = recipe.step(above, &[word, Input::Constant(0)]);
    let holds = recipe.integer(combination, Pred, &[is_nonzero, Input::Source(4)]);
    recipe.giving(word, U32).giving(holds, Pred)
}

fn permute(m: &mut Modifiers) -> Recipe {
    // Each mode's four selectors, of which the third source's low two bits choose one.
    const MODES: [(&str, u64); 6] = [
        ("f4e", 0x6543_5432_4321_3210),
        ("b4e", 0x0123_7012_6701_5670),
        ("rc8", 0x3333_2222_1111_0000),
        ("ecl", 0x3333_3222_3211_3210),
        ("ecr", 0x3210_2210_1110_0000),
        ("rc16", 0x3232_1010_3232_1010),
    ];
    let Some(selectors) = m.look_up(&MODES) else {
        return Recipe::single(Op::Integer(Prmt, U32));
    };
    let mut recipe = Recipe::taking(&[U32; 3]);
    let choice = recipe.integer(And, U32, &[C, Input::Constant(3)]);
    let position = recipe.integer(Shl, U32, &[choice, Input::Constant(4)]);
    let shifted = recipe.integer(Shr, U64, &[Input::Constant(selectors), position]);
    let selector = recipe.step(Op::Extract { part: U32, whole: U64, index: 0 }, &[shifted]);
    let result = recipe.integer(Prmt, U32, &[A, B, selector]);
    recipe.giving(result, U32)
}
