//! The list of operations, finding one by name, and helping with a name that is not one.

use core::fmt;

use crate::isa::{cuda, ptx, sass};
use crate::operation::Operation;

/// Longer than any name; what is typed beyond it cannot bring a name nearer.
const MAX_NAME: usize = 32;
const SUGGESTIONS: usize = 3;

/// Every operation: the PTX instructions, the CUDA intrinsics, then those of machine code alone.
pub fn operations() -> impl Iterator<Item = &'static Operation> + Clone {
    [ptx::OPERATIONS, cuda::OPERATIONS, sass::OPERATIONS].into_iter().flatten()
}

/// The operation with this name or alias, in any letter case.
///
/// # Errors
/// The error suggests the nearest names.
pub fn find(name: &str) -> Result<&'static Operation, UnknownOperation> {
    operations()
        .find(|op| spellings(op).any(|spelling| spelling.eq_ignore_ascii_case(name)))
        .ok_or_else(|| UnknownOperation::new(name))
}

fn spellings(op: &'static Operation) -> impl Iterator<Item = &'static str> {
    op.aliases.iter().copied().chain([op.name])
}

/// A name that is not in the catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownOperation(Advice);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Advice {
    /// The name is that of a library function, which has this fast counterpart.
    Library {
        function: &'static str,
        fast: &'static str,
    },
    Nearest([&'static str; SUGGESTIONS]),
}

impl UnknownOperation {
    fn new(typed: &str) -> Self {
        let library = operations()
            .filter(|op| op.ftz_form_of.is_none())
            .filter_map(|op| Some((op.name.strip_prefix("__")?, op.name)))
            .chain([("sqrtf", "sqrt.approx.f32")])
            .find(|(function, _)| function.eq_ignore_ascii_case(typed));
        if let Some((function, fast)) = library {
            return Self(Advice::Library { function, fast });
        }
        let mut nearest = [""; SUGGESTIONS];
        for i in 0..SUGGESTIONS {
            nearest[i] = operations()
                .filter(|op| !nearest.contains(&op.name))
                .min_by_key(|op| spellings(op).map(|name| distance(typed, name)).min())
                .map_or("", |op| op.name);
        }
        Self(Advice::Nearest(nearest))
    }
}

/// The number of single-letter edits between two names, whatever their case.
fn distance(typed: &str, name: &str) -> usize {
    let mut costs: [usize; MAX_NAME + 1] = core::array::from_fn(|i| i);
    for typed_letter in typed.bytes().take(MAX_NAME) {
        let mut diagonal = costs[0];
        costs[0] += 1;
        for (i, letter) in name.bytes().enumerate() {
            let replace = diagonal + usize::from(!letter.eq_ignore_ascii_case(&typed_letter));
            diagonal = costs[i + 1];
            costs[i + 1] = replace.min(costs[i] + 1).min(diagonal + 1);
        }
    }
    costs[name.len()]
}

impl fmt::Display for UnknownOperation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Advice::Library { function, fast } => write!(
                f,
                "{function} names CUDA's library function, which is not in the catalog; {fast} is"
            ),
            Advice::Nearest([a, b, c]) => {
                write!(f, "no operation has this name; the nearest are {a}, {b} and {c}")
            }
        }
    }
}

impl core::error::Error for UnknownOperation {}

#[cfg(test)]
mod tests {
    #[test]
    fn each_sass_string_is_the_listing_of_its_model() {
        for op in super::operations() {
            assert_eq!(op.sass, (op.model.listing)(), "{op}");
        }
    }
}
