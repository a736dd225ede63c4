//! What NVIDIA's assembler does to PTX, as far as it changes a result. Each pass makes one kind of
//! rewrite, where the [`Judge`] says that the assembler does. The judge knows that from the machine code,
//! or from decisions that were read there earlier. Failing both, each pass predicts it.
//!
//! In a prediction, `constant`, `reciprocal` and `range` always apply, though not to `tanh`. 1/(1/x) is always x.
//! 1/2^x is rewritten, and a product is scaled, only if nothing else reads the inner value.

mod arrangement;
mod choices;
mod constants;
mod decisions;
mod divide;
mod fuse;
mod judge;
mod known;
mod listing;
mod merge;
mod peepholes;
mod places;
mod predict_fusion;
mod products;
mod ranges;
mod repeat;
mod scale;
mod split;

pub(crate) use arrangement::are_arranged_alike;
pub use decisions::Assembler;
pub(crate) use decisions::{DECISIONS_MARK, Decisions, Stored};
use judge::{Basis, Judge};
pub(crate) use listing::Listing;
pub(crate) use merge::drop_dead;
pub use places::{Place, PlaceName, Reading, Rule};

use mufu_tensor::Architecture;

use crate::error::{Error, Result};
use crate::form::program::{Program, Routine};
use crate::read::syntax::{Module, capability};

/// A quotient of constants can make the divisor of the next a constant, this many times over.
const DIVISION_ROUNDS: usize = 8;

/// The targets whose results were compared with a real card's.
const CHECKED_TARGETS: [&str; 2] = ["sm_90", "sm_90a"];

/// How a program's bits rest on the assembler.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assembly {
    /// The assembler whose decisions were read; `None` if they are predicted.
    pub assembler: Option<Assembler>,
    /// Every place at which the assembler decides the bits, in the order of their lines.
    pub places: Vec<Place>,
    /// The places that its machine code did not settle. A card may give other bits there.
    pub open: Vec<Place>,
    /// The decisions are predicted, and the assembler has some to make.
    pub rests_on_prediction: bool,
    /// The PTX carries decisions, but for code that has changed since.
    pub has_stale_decisions: bool,
    /// Whether it is written and assembled for a target that was compared with a real card.
    pub has_checked_target: bool,
}

/// Rewrites a program as the assembler does, but for the places that `reading` reverses. The
/// module's comments may hold the decisions for the function `root`.
pub(crate) fn assemble(
    program: &mut Program,
    module: &Module,
    root: &str,
    reading: &Reading,
) -> Result<Assembly> {
    let stored = Decisions::stored(module, root)?;
    let has_stale_decisions = matches!(stored, Stored::Stale);
    let (assembler, basis) = match stored {
        Stored::Decided(assembler, decisions) => (Some(assembler), Basis::Decisions(decisions)),
        _ => (None, Basis::Prediction),
    };
    if let Some((own, Assembler { target, .. })) = program.tensor_cores.zip(assembler.as_ref())
        && Architecture::of(capability(target)) != Some(own)
    {
        return Err(Error::invalid(format!(
            "the PTX is for {}, and is assembled for {target}, whose tensor cores give other bits; name that in its .target",
            module.target
        )));
    }
    let mut judge = Judge::new(reading, basis);
    let has_choices = rewrite(program, &mut judge);
    let [places, open] = judge.into_places()?;
    let targets = [module.target, assembler.as_ref().map_or(module.target, |own| &own.target)];
    Ok(Assembly {
        rests_on_prediction: assembler.is_none()
            && *reading != Reading::AsWritten
            && (has_choices || !places.is_empty()),
        has_checked_target: targets.iter().all(|target| CHECKED_TARGETS.contains(target)),
        assembler,
        places,
        open,
        has_stale_decisions,
    })
}

/// Whether the assembler has anything to decide about a program.
pub(crate) fn needs_listing(mut program: Program) -> bool {
    let reading = Reading::default();
    let mut judge = Judge::new(&reading, Basis::Prediction);
    rewrite(&mut program, &mut judge)
        || judge.into_places().is_ok_and(|[places, _]| !places.is_empty())
}

/// Rewrites a program as a listing shows, and gives the decisions. With no listing, there were none to make.
pub(crate) fn read_decisions(program: &mut Program, listing: Option<&Listing>) -> Decisions {
    let (reading, basis) = (
        Reading::default(),
        listing.map_or(Basis::Decisions(Decisions::default()), Basis::Listing),
    );
    let mut judge = Judge::new(&reading, basis);
    rewrite(program, &mut judge);
    judge.decisions.unwrap_or_default()
}

/// Leaves open the arithmetic of a function that a kernel from the same source does not have. Both have
/// been rewritten.
pub(crate) fn contrast(decisions: &mut Decisions, function: &Program, kernel: &Program) {
    let lines = arrangement::lines_unlike(function, kernel).into_iter();
    decisions.open.extend(lines.map(|line| PlaceName { line, rule: Rule::Context }));
}

/// Tells whether it has predicted a program about which the assembler may have other ideas.
fn rewrite(program: &mut Program, judge: &mut Judge) -> bool {
    let has_choices = judge.predicts() && choices::has_choices(program);
    program.routines.iter_mut().for_each(|routine| rewrite_routine(routine, judge));
    has_choices
}

fn rewrite_routine(routine: &mut Routine, judge: &mut Judge) {
    // A prediction needs each product's true number of readers. But the assembler may have treated equal
    // instructions differently, so they stay apart while its decisions are followed.
    let tidy = |routine: &mut Routine, judge: &Judge| {
        if judge.predicts() {
            merge::equal_instructions(routine);
        }
    };
    judge.start(routine);
    constants::forward(routine, judge);
    judge.compare_with_listing(routine);
    if ranges::settle_comparisons(routine, judge) {
        constants::forward(routine, judge);
    }
    for _ in 0..DIVISION_ROUNDS {
        tidy(routine, judge);
        if !divide::expand(routine, judge) {
            break;
        }
        constants::forward(routine, judge);
    }
    merge::drop_dead(routine);
    judge.compare_with_listing(routine);
    peepholes::apply(routine, judge);
    tidy(routine, judge);
    merge::drop_dead(routine);
    judge.compare_with_listing(routine);
    fuse::products_into_sums(routine, judge);
    merge::drop_dead(routine);
    scale::products_by_powers_of_two(routine, judge);
    merge::drop_dead(routine);
    judge.finish(routine);
    if !judge.predicts() {
        merge::equal_instructions(routine);
    }
}
