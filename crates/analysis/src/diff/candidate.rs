//! Something else that may have made the observed results.

use std::sync::Arc;

use mufu_function::{Evaluator, Function, Model};
use mufu_numbers::{Float, Type};
use serde::{Serialize, Serializer};

use super::chunk::Chunk;

/// A 16-bit type that an f32 function's values passed through.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Narrowing {
    #[serde(rename = "type", serialize_with = "by_name")]
    pub ty: Type,
    /// The operands were rounded to it too, and not only the results.
    pub operands: bool,
}

fn by_name<S: Serializer>(ty: &Type, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(ty)
}

/// The bits of the f32 that an f32 becomes when it is rounded to `ty`.
fn narrowed(ty: Type, bits: u64) -> u64 {
    let float = ty.float().unwrap_or(Float::F32);
    Float::F32.round(float.value(float.round(Float::F32.value(bits))))
}

impl Narrowing {
    /// The types that a function's results may have been rounded to.
    pub(super) fn types_for(function: &Function) -> Vec<Type> {
        let is_f32 =
            function.operands.iter().chain(&function.results).all(|port| port.ty == Type::F32);
        if is_f32 { vec![Type::Bf16, Type::F16] } else { Vec::new() }
    }

    /// Whether these bits of an f32 are a value of `ty`.
    pub(super) fn fits(ty: Type, bits: u64) -> bool {
        narrowed(ty, bits) == Type::F32.with_one_nan(bits)
    }
}

#[derive(Clone)]
pub(super) struct Candidate {
    pub function: Arc<Function>,
    /// The frameworks' operators that run it; none for an alternative of the user's function.
    pub origins: Vec<String>,
}

/// Whether a function gives every observed result of a chunk.
pub(super) fn gives(model: Model, narrowing: Option<Narrowing>, chunk: &Chunk) -> bool {
    let mut batch = chunk.batch();
    if let Some(Narrowing { ty, operands: true }) = narrowing {
        for (column, bits) in batch.operands.iter_mut().zip(&chunk.columns) {
            column.fill(|row| narrowed(ty, bits[row]));
        }
    }
    if model.evaluate(&mut batch).is_err() {
        return false;
    }
    let Some(Narrowing { ty, .. }) = narrowing else {
        return (0..chunk.rows()).all(|row| chunk.agrees(row, &batch));
    };
    batch.results.iter().zip(&chunk.columns[batch.operands.len()..]).all(|(ours, observed)| {
        ours.iter()
            .zip(observed)
            .all(|(ours, &bits)| narrowed(ty, ours) == Type::F32.with_one_nan(bits))
    })
}
