//! One evaluation, stage by stage, with its error taken apart. Everything here is read from a trace
//! of the real model.

mod element;
mod products;
mod split;
mod stages;
mod steps;
mod text;

use std::fmt;

use anyhow::Result;
pub use element::{ElementExplanation, explain_element};
use mufu_formula::Outcome;
use mufu_function::{Identity, Model, Step};
use mufu_numbers::{Shown, decimal, significant, ulps_text};
use serde::Serialize;
pub use split::ErrorSplit;
pub use stages::Stage;
use text::{write_places, write_stage};

/// All that there is to say about one evaluation.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    #[serde(flatten)]
    pub function: Identity,
    pub operands: Vec<Shown>,
    pub stages: Vec<Stage>,
    pub results: Vec<ExplainedResult>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ExplainedResult {
    #[serde(flatten)]
    pub outcome: Outcome,
    /// `None` where a value on the way is not finite, or the function is more than one operation.
    pub error: Option<ErrorSplit>,
}

/// Explains a function on the elements `operands`, one for each of its operands.
pub fn explain(model: Model, operands: &[u64]) -> Result<Explanation> {
    let function = model.function;
    let trace = function.trace(model.simulator, operands)?;
    let outcomes = function.outcomes(operands, &model.results_of(operands)?);
    let operands = function.shown(operands);
    let splits = match &trace[..] {
        [Step { unit: Some(unit), instruction: None }] => {
            split::split_errors(unit, &operands, &outcomes)
        }
        _ => vec![None; outcomes.len()],
    };
    let explained = |(outcome, error)| ExplainedResult { outcome, error };
    Ok(Explanation {
        function: function.identity.clone(),
        stages: trace.iter().flat_map(stages::of_step).collect(),
        results: outcomes.into_iter().zip(splits).map(explained).collect(),
        operands,
    })
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operands: Vec<_> = self.operands.iter().map(Shown::to_string).collect();
        writeln!(f, "{} of {}\n", self.function, operands.join(" and "))?;
        for stage in &self.stages {
            write_stage(f, stage, self.function.origin.is_some())?;
        }
        if let Some(origin) = &self.function.origin {
            write_places(f, origin)?;
        }
        for ExplainedResult { outcome, error } in &self.results {
            write!(f, "\n  {:<19}{}\n", format!("result {}", outcome.name), outcome.result)?;
            let Some(deviation) = &outcome.deviation else { continue };
            writeln!(f, "  correctly rounded  {}", deviation.correctly_rounded)?;
            writeln!(f, "  true value         {}", decimal(deviation.true_value))?;
            writeln!(f, "  error              {}", deviation.text())?;
            for (label, part) in error.iter().flat_map(ErrorSplit::parts) {
                let (size, ulps) = (significant(part, 4), ulps_text(part / deviation.ulp));
                writeln!(f, "    {label:<31}{size:>11}  ({ulps} ulp)")?;
            }
        }
        Ok(())
    }
}
