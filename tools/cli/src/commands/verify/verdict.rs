//! What the check of one operation found, and what that means for the exit status.

use anyhow::Result;
use mufu_analysis::{Case, Differences};
use mufu_files::say;
use mufu_function::{Function, Model, Step};
use mufu_numbers::{Blocks, grouped};
use mufu_program::Exit;
use serde::Serialize;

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
}

#[derive(Serialize)]
pub struct Run {
    blocks: Blocks,
    /// The first and the last.
    inputs: [String; 2],
}

impl Verdict {
    pub fn undecided(function: &Function, status: Status, reason: &str) -> Self {
        Self {
            name: function.to_string(),
            status,
            reason: Some(reason.into()),
            differing_blocks: Vec::new(),
            differences: None,
        }
    }

    pub fn decided(
        function: &Function,
        differing: &[Blocks],
        differences: Option<Differences>,
    ) -> Self {
        let run = |&blocks: &Blocks| Run {
            blocks,
            inputs: blocks.input_range().map(|x| format!("{x:#010x}")),
        };
        let status = if differing.is_empty() { Status::Equal } else { Status::Different };
        Self {
            name: function.to_string(),
            status,
            reason: None,
            differing_blocks: differing.iter().map(run).collect(),
            differences,
        }
    }

    pub fn print(&self, model: Model, checked: Blocks, card: &str) -> Result<()> {
        let (name, reason) = (&self.name, self.reason.as_deref().unwrap_or_default());
        let blocks: usize = self.differing_blocks.iter().map(|run| run.blocks.count()).sum();
        match self.status {
            Status::Equal => {
                say!("{name:<23} equal on {} inputs ({card})", grouped(checked.inputs()))?
            }
            Status::Different => say!(
                "{name:<23} DIFFERENT in {blocks} of {} blocks ({card}) {reason}",
                checked.count()
            )?,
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
        Ok(())
    }
}

/// The rows of the ROM that the model reads for a case, each in brackets.
fn rows_read(model: Model, case: &Case) -> String {
    let operands: Vec<_> = case.operands.iter().map(|operand| operand.bits).collect();
    let trace = model.function.trace(model.simulator, &operands).unwrap_or_default();
    trace.iter().flat_map(Step::rows).map(|(table, row)| format!(" [{table} row {row}]")).collect()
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
