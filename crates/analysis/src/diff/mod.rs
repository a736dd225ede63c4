//! Comparing a user's results with the model, and looking for what else could have made them.

mod candidate;
mod chunk;
mod finding;
mod origins;
mod printing;
mod search;
mod source;

use anyhow::Result;
use candidate::Narrowing;
use chunk::Chunk;
pub use finding::Finding;
use mufu_files::array::{CHUNK, Layout};
use mufu_function::{Evaluator, Model};
pub use origins::Finder;
use search::{Matches, Search};
pub use source::{InMemory, Source};

use crate::differences::{Case, Differences};
use crate::progress::Progress;

/// `readers` are the operands, then the observed results. `find` compiles what the frameworks run.
pub fn diff(
    model: Model,
    readers: &mut [impl Source],
    layout: &Layout,
    find: Finder,
    progress: Progress,
) -> Result<Finding> {
    let function = model.function;
    let mut differences = Differences::default();
    let (mut correctly_rounded, mut decimal_bits, mut lost_in_print) = (true, true, true);
    // The 16-bit types that hold every observed result, and those that hold all of the model's.
    let (mut observed_fit, mut ours_fit) =
        (Narrowing::types_for(function), Narrowing::types_for(function));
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
        let observed = || chunk.columns[function.operands.len()..].iter().flatten();
        observed_fit.retain(|&ty| observed().all(|&bits| Narrowing::fits(ty, bits)));
        let ours = || batch.results.iter().flat_map(|column| column.iter());
        ours_fit.retain(|&ty| ours().all(|bits| Narrowing::fits(ty, bits)));
        progress(batch.rows() as u64);
    }

    let differs = differences.count > 0;
    observed_fit.retain(|ty| !ours_fit.contains(ty));
    let mut search = Search { model, readers, elements: layout.elements() };
    let found = if differs { search.run(&observed_fit, find)? } else { Matches::default() };
    let blame_text = differs && found.is_empty() && lost_in_print && !correctly_rounded;
    let explain =
        |case: &Case| format!("mufu explain {} {}", function.arguments, case.operands_text());
    let result_type = function.results[0].ty;
    Ok(Finding {
        function: function.identity.clone(),
        count: layout.elements(),
        matches: found.alternatives,
        origins: found.origins,
        rounded: found.rounded,
        correctly_rounded: differs && correctly_rounded,
        digits_needed: result_type.float().filter(|_| blame_text).map(printing::digits_needed),
        decimal_bits: differs && decimal_bits,
        explain: differences.first.first().map(explain),
        differences,
        result_type,
        need_old_nvrtc: found.need_old_nvrtc,
    })
}
