//! Looking for what else could have given a card's digests.

use std::sync::Arc;

use mufu_function::{Function, Model};
use mufu_numbers::InputBlocks;

use super::digest::digests;
use crate::alternatives::simplest;

/// The model's alternatives that give `theirs`, the digests of all of `blocks`. Each is first tried
/// on one of the `differing` blocks, which few pass.
pub fn matching_alternatives(
    model: Model,
    blocks: InputBlocks,
    theirs: &[u64],
    differing: &[InputBlocks],
) -> Vec<Arc<Function>> {
    // The middle one, since the ends are often only zeros or infinities.
    let differing: Vec<_> = differing.iter().flat_map(|run| run.range()).collect();
    let Some(&probe) = differing.get(differing.len() / 2) else { return Vec::new() };
    let at_probe: Vec<_> = theirs
        .iter()
        .copied()
        .skip((probe - blocks.range().start) as usize)
        .step_by(blocks.count())
        .collect();
    let gives = |function: &Function, blocks, expected: &[u64]| {
        digests(Model { function, ..model }, blocks, &|_| ()).is_ok_and(|ours| ours == expected)
    };

    let mut matches = Vec::new();
    for function in model.function.alternatives() {
        let adds_something = simplest([&matches[..], std::slice::from_ref(&function)].concat())
            .len()
            > matches.len();
        if adds_something
            && gives(&function, InputBlocks::runs(&[probe])[0], &at_probe)
            && gives(&function, blocks, theirs)
        {
            matches.push(function);
        }
    }
    matches
}
