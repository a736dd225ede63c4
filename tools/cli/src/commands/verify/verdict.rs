//! What the check of one operation found, and what that means for the exit status.

use std::sync::Arc;

use anyhow::Result;
use mufu_analysis::{Case, Differences};
use mufu_files::say;
use mufu_function::{Function, Identity, Model, Origin, Step};
use mufu_numbers::{InputBlocks, grouped};
use mufu_program::Exit;
use serde::Serialize;

/// The most rows of the ROM that are named for one case.
const MAX_ROWS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Equal,
    Different,
    /// There is no record of the operation, or the card lacks it.
    NotRun,
    /// The card or its compiler broke down.
    Failed,
}

#[derive(Serialize)]
pub struct Verdict {
    pub name: String,
    pub status: Status,
    pub reason: Option<String>,
    pub differing_blocks: Vec<Run>,
    /// Known only with a card.
    pub differences: Option<Differences>,
    /// The words that ask for each alternative that gives the card's bits.
    pub matches: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub nans_compare_equal: bool,
    #[serde(flatten)]
    pub origin: Option<Origin>,
}

#[derive(Serialize)]
pub struct Run {
    blocks: InputBlocks,
    /// The first and the last.
    inputs: [String; 2],
}

impl Verdict {
    fn new(function: &Function, status: Status) -> Self {
        let Identity { name, nans_compare_equal, origin, .. } = function.identity.clone();
        Self {
            name,
            status,
            reason: None,
            differing_blocks: Vec::new(),
            differences: None,
            matches: Vec::new(),
            nans_compare_equal,
            origin,
        }
    }

    pub fn undecided(function: &Function, status: Status, reason: &str) -> Self {
        Self { reason: Some(reason.into()), ..Self::new(function, status) }
    }

    pub fn decided(
        function: &Function,
        differing: &[InputBlocks],
        matches: &[Arc<Function>],
    ) -> Self {
        let run = |&blocks: &InputBlocks| Run {
            blocks,
            inputs: blocks.input_range().map(|x| format!("{x:#010x}")),
        };
        Self {
            differing_blocks: differing.iter().map(run).collect(),
            matches: matches.iter().map(|other| other.arguments.clone()).collect(),
            ..Self::new(
                function,
                if differing.is_empty() { Status::Equal } else { Status::Different },
            )
        }
    }

    pub fn print(&self, model: Model, checked: InputBlocks, card: &str) -> Result<()> {
        let name = if self.origin.is_some() {
            model.function.identity.to_string()
        } else {
            self.name.clone()
        };
        let reason = self.reason.as_deref().unwrap_or_default();
        let nans = self.nans_compare_equal.then_some("any NaN equals any other");
        let notes = [card]
            .into_iter()
            .chain(nans)
            .chain(self.reason.as_deref())
            .collect::<Vec<_>>()
            .join("; ");
        let blocks: usize = self.differing_blocks.iter().map(|run| run.blocks.count()).sum();
        match self.status {
            Status::Equal => {
                say!("{name:<23} equal on {} inputs ({notes})", grouped(checked.inputs()))?
            }
            Status::Different => {
                say!("{name:<23} DIFFERENT in {blocks} of {} blocks ({notes})", checked.count())?
            }
            Status::NotRun => say!("{name:<23} not run: {reason}")?,
            Status::Failed => say!("{name:<23} FAILED: {reason}")?,
        }
        for Run { blocks, inputs: [first, last] } in &self.differing_blocks {
            say!("  blocks {blocks}: inputs {first} to {last}")?;
        }
        if let Some(differences) = self.differences.as_ref().filter(|found| found.count > 0) {
            let (count, spread) = (grouped(differences.count), differences.spread_text());
            say!("  {count} inputs differ; the card's ulps from the model: {spread}")?;
            for case in &differences.first {
                say!("  {case}{}", rows_read(model, case))?;
            }
        }
        for arguments in &self.matches {
            say!("  The card's bits are those of {arguments}")?;
        }
        Ok(())
    }
}

/// The rows of the ROM that the model reads for a case, each in brackets.
fn rows_read(model: Model, case: &Case) -> String {
    let operands: Vec<_> = case.operands.iter().map(|operand| operand.bits).collect();
    let trace = model.function.trace(model.simulator, &operands).unwrap_or_default();
    trace
        .iter()
        .flat_map(Step::rows)
        .take(MAX_ROWS)
        .map(|(table, row)| format!(" [{table} row {row}]"))
        .collect()
}

/// A difference wins. After that, it is no pass if anything broke down, if nothing was compared, or
/// if an operation that was `named` did not run.
pub fn exit_status(statuses: impl Iterator<Item = Status> + Clone, named: bool) -> Exit {
    let any = |status| statuses.clone().any(|other| other == status);
    if any(Status::Different) {
        Exit::Different
    } else if any(Status::Failed) || !any(Status::Equal) || named && any(Status::NotRun) {
        Exit::CouldNotRun
    } else {
        Exit::Done
    }
}

#[cfg(test)]
mod tests {
    use super::Status::*;
    use super::*;

    #[test]
    fn only_a_real_comparison_passes() {
        let exit = |statuses: &[Status], named| exit_status(statuses.iter().copied(), named);
        assert_eq!(exit(&[Equal, NotRun], false), Exit::Done);
        assert_eq!(exit(&[Equal, NotRun], true), Exit::CouldNotRun);
        assert_eq!(exit(&[NotRun], false), Exit::CouldNotRun);
        assert_eq!(exit(&[Equal, Failed], false), Exit::CouldNotRun);
        assert_eq!(exit(&[Failed, Different, NotRun], true), Exit::Different);
    }
}
