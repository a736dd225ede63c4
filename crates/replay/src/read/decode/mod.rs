//! From the opcode of an arithmetic instruction to the operations that it stands for.

mod compare;
mod convert;
mod float;
mod integer;
mod modifiers;
mod recipe;

pub(crate) use modifiers::Modifiers;
pub(crate) use recipe::{Input, Recipe};

use crate::error::Result;
use crate::form::types::Type;

/// `sources` is the number of operands after the destination, where that is known.
pub(crate) fn decode(opcode: &str, sources: Option<usize>) -> Result<Recipe> {
    let mut modifiers = Modifiers::of(opcode);
    let m = &mut modifiers;
    let recipe = match m.mnemonic {
        "cvt" => convert::decode(m),
        "setp" | "set" | "selp" | "slct" | "testp" => compare::decode(m),
        _ => match m.ty() {
            Some(ty) if Type::is_float(ty) => float::decode(m, ty, sources),
            Some(ty) => integer::decode(m, ty),
            None => None,
        },
    };
    let recipe = recipe.ok_or_else(|| modifiers.refusal())?;
    modifiers.finish().map(|()| recipe)
}
