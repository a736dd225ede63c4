//! Comparing a user's results with the model, and looking for what else could have made them.

mod chunk;
mod printing;

use std::sync::Arc;

use anyhow::Result;
use chunk::Chunk;
use mufu_files::array::{CHUNK, Layout, Reader};
use mufu_function::{Evaluator, Function, Identity, Model};
use serde::{Serialize, Serializer};

use crate::alternatives::simplest;
use crate::differences::{Case, Differences};
use crate::progress::Progress;

#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub function: Identity,
    /// The number of inputs compared.
    pub count: u64,
    pub differences: Differences,
    /// The function's alternatives that give every observed result.
    #[serde(serialize_with = "by_arguments")]
    pub matches: Vec<Arc<Function>>,
    /// Every observed result is correctly rounded, and some differ from the model's.
    pub correctly_rounded: bool,
    /// Set if nothing else matches, and printing with fewer digits accounts for every difference.
    pub digits_needed: Option<u32>,
    /// Every difference is the model's bits, printed as a decimal integer and read as a value.
    pub decimal_bits: bool,
    /// The command that explains the first difference.
    pub explain: Option<String>,
}

fn by_arguments<S: Serializer>(functions: &[Arc<Function>], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(functions.iter().map(|function| &function.arguments))
}

/// `readers` are the operands, then the observed results.
pub fn diff(
    model: Model,
    readers: &mut [Reader],
    layout: &Layout,
    progress: Progress,
) -> Result<Finding> {
    let function = model.function;
    let mut differences = Differences::default();
    let (mut correctly_rounded, mut decimal_bits, mut lost_in_print) = (true, true, true);
    for start in (0..layout.elements()).step_by(CHUNK) {
        let chunk = Chunk::read(function, start, readers)?;
        let mut batch = chunk.batch();
        model.evaluate(&mut batch)?;
        for row in (0..batch.rows()).filter(|&row| !chunk.agrees(row, &batch)) {
            let ours = batch.results_at(row);
            let observed: Vec<_> =
                (0..ours.len()).map(|r| chunk.observed(row, r, ours[r])).collect();
            let index = layout.c_index(start + row as u64);
            differences.add(function, index, &chunk.operands(row), &ours, &observed);
            decimal_bits &= printing::are_decimal_bits(function, &ours, &observed);
            lost_in_print = lost_in_print && printing::explains(model, &chunk, row);
        }
        correctly_rounded =
            correctly_rounded && (0..batch.rows()).all(|row| chunk.is_correctly_rounded(row));
        progress(batch.rows() as u64);
    }

    let differs = differences.count > 0;
    let matches = if differs { matching_alternatives(model, readers, layout)? } else { Vec::new() };
    let blame_text = differs && matches.is_empty() && lost_in_print && !correctly_rounded;
    let explain =
        |case: &Case| format!("mufu explain {} {}", function.arguments, case.operands_text());
    Ok(Finding {
        function: function.identity.clone(),
        count: layout.elements(),
        matches,
        correctly_rounded: differs && correctly_rounded,
        digits_needed: function.results[0]
            .ty
            .float()
            .filter(|_| blame_text)
            .map(printing::digits_needed),
        decimal_bits: differs && decimal_bits,
        explain: differences.first.first().map(explain),
        differences,
    })
}

fn matching_alternatives(
    model: Model,
    readers: &mut [Reader],
    layout: &Layout,
) -> Result<Vec<Arc<Function>>> {
    readers.iter_mut().try_for_each(Reader::rewind)?;
    let mut candidates = model.function.alternatives();
    for start in (0..layout.elements()).step_by(CHUNK) {
        if candidates.is_empty() {
            break;
        }
        let chunk = Chunk::read(model.function, start, readers)?;
        let mut batch = chunk.batch();
        candidates.retain(|function| {
            let ran = Model { function, ..model }.evaluate(&mut batch).is_ok();
            ran && (0..batch.rows()).all(|row| chunk.agrees(row, &batch))
        });
    }
    Ok(simplest(candidates))
}
