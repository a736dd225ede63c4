//! One evaluation, stage by stage, with its error taken apart. Everything here is read from a trace
//! of the real model.

mod split;
mod stages;
mod steps;

use std::fmt;

use anyhow::Result;
use mufu_function::{Identity, Model, Origin, Step};
use mufu_numbers::{Outcome, Shown, decimal, significant, ulps_text};
use serde::Serialize;
pub use split::ErrorSplit;
pub use stages::Stage;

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
    let stages_of = |step: &Step| {
        let inner = step.unit.iter().flat_map(|unit| stages::stages(unit.format, &unit.trace));
        step.instruction.iter().map(stages::instruction).chain(inner).collect::<Vec<_>>()
    };
    let explained = |(outcome, error)| ExplainedResult { outcome, error };
    Ok(Explanation {
        function: function.identity.clone(),
        stages: trace.iter().flat_map(stages_of).collect(),
        results: outcomes.into_iter().zip(splits).map(explained).collect(),
        operands,
    })
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operands: Vec<_> = self.operands.iter().map(Shown::to_string).collect();
        writeln!(f, "{} of {}\n", self.function, operands.join(" and "))?;
        let indent = if self.function.origin.is_some() { "              " } else { "  " };
        for Stage { stage, text, values } in &self.stages {
            match *stage == stages::INSTRUCTION {
                true => writeln!(f, "  line {:<5}{text}", values["line"].to_string())?,
                false => writeln!(f, "{indent}{stage:<14}{text}")?,
            }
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

fn write_places(f: &mut fmt::Formatter<'_>, origin: &Origin) -> fmt::Result {
    if origin.places.is_empty() {
        return writeln!(
            f,
            "\n  No rule of the assembler decided any bit: each instruction ran as the PTX has it."
        );
    }
    writeln!(
        f,
        "\n  Rules that predict the assembler decided these places; --reading NAME reverses one."
    )?;
    for place in &origin.places {
        let note = if place.reversed { " (reversed)" } else { "" };
        writeln!(f, "    {:<17}{}{note}", place.name, place.decision)?;
    }
    Ok(())
}
