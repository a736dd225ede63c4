//! One evaluation, stage by stage, with its error taken apart. Everything here is read from a
//! [trace](mufu::trace) of the real model.

mod split;
mod stages;

use std::fmt;

use mufu::{Operation, Simulator};
use mufu_numbers::{FormatExt, Outcome, Shown, decimal, significant, ulps_text};
use serde::Serialize;
pub use split::ErrorSplit;
pub use stages::Stage;

/// All that there is to say about one evaluation.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    pub operation: &'static str,
    pub checked_on_a_card: bool,
    pub operands: Vec<Shown>,
    pub stages: Vec<Stage>,
    pub results: Vec<ExplainedResult>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ExplainedResult {
    #[serde(flatten)]
    pub outcome: Outcome,
    /// `None` where a value on the way is not finite.
    pub error: Option<ErrorSplit>,
}

/// Explains `op` on the elements `operands`, one for each of its operands.
pub fn explain(simulator: Simulator, op: &'static Operation, operands: &[u64]) -> Explanation {
    let trace = simulator.trace(op, op.format.words(operands));
    let words: Vec<_> = trace.results().iter().map(|value| value.bits).collect();
    let outcomes = Outcome::all(op, operands, &words);
    let operands: Vec<_> = operands.iter().map(|&bits| Shown { format: op.format, bits }).collect();
    let splits = split::split_errors(&trace, &operands, &outcomes);
    Explanation {
        operation: op.name,
        checked_on_a_card: op.checked_on_a_card(),
        stages: stages::stages(op, &trace),
        results: outcomes
            .into_iter()
            .zip(splits)
            .map(|(outcome, error)| ExplainedResult { outcome, error })
            .collect(),
        operands,
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operands: Vec<_> = self.operands.iter().map(Shown::to_string).collect();
        let caveat = if self.checked_on_a_card { "" } else { " (not checked on a card)" };
        writeln!(f, "{}{caveat} of {}\n", self.operation, operands.join(" and "))?;
        for stage in &self.stages {
            writeln!(f, "  {:<14}{}", stage.stage, stage.text)?;
        }
        for ExplainedResult { outcome, error } in &self.results {
            write!(f, "\n  {:<19}{}\n", format!("result {}", outcome.name), outcome.result)?;
            writeln!(f, "  correctly rounded  {}", outcome.correctly_rounded)?;
            writeln!(f, "  true value         {}", decimal(outcome.true_value))?;
            writeln!(f, "  error              {}", outcome.error_text())?;
            let ulp = outcome.result.format.word_float().ulp(outcome.true_value);
            for (label, part) in error.iter().flat_map(ErrorSplit::parts) {
                let (size, ulps) = (significant(part, 4), ulps_text(part / ulp));
                writeln!(f, "    {label:<31}{size:>11}  ({ulps} ulp)")?;
            }
        }
        Ok(())
    }
}
