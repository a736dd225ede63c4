//! Choosing among the alternatives that give the observed bits.

use std::sync::Arc;

use mufu_function::Function;

/// Drops each that only adds flags or places to an earlier one: those did not matter.
pub(crate) fn simplest(matches: Vec<Arc<Function>>) -> Vec<Arc<Function>> {
    let choices = |function: &Function| -> Option<Vec<String>> {
        let origin = function.identity.origin.as_ref()?;
        Some(
            origin
                .flags
                .iter()
                .cloned()
                .chain(origin.reading.split_terminator(',').map(Into::into))
                .collect(),
        )
    };
    let mut kept: Vec<Arc<Function>> = Vec::new();
    for function in matches {
        let own = choices(&function).unwrap_or_default();
        let is_simpler = |earlier: &Arc<Function>| {
            choices(earlier).is_some_and(|theirs| theirs.iter().all(|choice| own.contains(choice)))
        };
        if !kept.iter().any(is_simpler) {
            kept.push(function);
        }
    }
    kept
}
