//! What the frameworks run for their common operators. `docs/from-source.md` shows the same table,
//! and `scripts/check_frameworks.py` checks it.

use std::collections::BTreeMap;
use std::sync::Arc;

use mufu_formula::{Formula, Reference};
use mufu_function::Function;
use mufu_numbers::{Float, Type};
use serde::Deserialize;

use super::candidate::Candidate;
use super::chunk::Chunk;

/// The rows on which the observed results are compared with each operator's true value.
const ROWS: usize = 256;
/// An operator is worth compiling if most of those are within this share of it. It allows for bf16.
const NEAR: f64 = 1.0 / 16.0;

/// Gives the function that a text names, with this type and these flags of NVRTC, if it can.
pub type Finder<'a> = &'a dyn Fn(&str, Type, &[String]) -> Option<Arc<Function>>;

#[derive(Deserialize)]
struct Table {
    operators: Vec<Operator>,
}

#[derive(Deserialize)]
struct Operator {
    name: String,
    /// Its true value, in `x`, or in `a` and `b`.
    formula: String,
    /// By framework.
    runs: BTreeMap<String, Run>,
}

#[derive(Deserialize)]
struct Run {
    text: String,
    #[serde(default)]
    flags: Vec<String>,
    /// The version of NVRTC that gives its bits, if that is an old one.
    nvrtc: Option<String>,
}

/// The table's functions for the operators that the observed results are near to, and the
/// operators among those that need an old NVRTC.
pub(super) fn candidates(chunk: &Chunk, find: Finder) -> (Vec<Candidate>, Vec<String>) {
    let (function, ty) = (chunk.function, chunk.function.results[0].ty);
    let is_uniform =
        function.operands.iter().all(|port| port.ty == ty) && function.results.len() == 1;
    let Some(float) =
        ty.float().filter(|_| is_uniform && [Type::F32, Type::F16, Type::Bf16].contains(&ty))
    else {
        return Default::default();
    };
    let table: Table =
        serde_json::from_str(include_str!("origins.json")).expect("the table is valid");
    let mut origins = BTreeMap::<_, Vec<String>>::new();
    let mut need_old = Vec::new();
    for operator in table.operators.iter().filter(|operator| is_near(operator, chunk, float)) {
        for (framework, Run { text, flags, nvrtc }) in &operator.runs {
            let origin = format!("{} in {framework}", operator.name);
            need_old.extend(nvrtc.iter().map(|version| format!("{origin} (NVRTC {version})")));
            origins.entry((text, flags)).or_default().push(origin);
        }
    }
    let candidate = |((text, flags), origins): ((&String, &Vec<String>), _)| {
        let found =
            find(text, ty, flags).filter(|found| found.operands.len() == function.operands.len());
        Some(Candidate { function: found?, origins })
    };
    (origins.into_iter().filter_map(candidate).collect(), need_old)
}

fn is_near(operator: &Operator, chunk: &Chunk, float: Float) -> bool {
    let count = chunk.function.operands.len();
    let names: &[_] = if count == 1 { &["x"] } else { &["a", "b"] };
    let Ok(formula) = Formula::parse(&operator.formula, names) else { return false };
    let reference = Reference::new(formula, float);
    let verdict = |row: usize| {
        let operands: Vec<_> =
            chunk.operands(row).into_iter().map(|bits| float.value(bits)).collect();
        let truth = reference
            .at(&operands)
            .ok()
            .map(|truth| truth.value)
            .filter(|truth| truth.is_finite())?;
        let error = (float.value(chunk.columns[count][row]) - truth).abs();
        // A form that cancels, as GELU's does, is only near in absolute terms.
        Some(error <= NEAR * truth.abs().max(NEAR * NEAR))
    };
    let verdicts: Vec<_> =
        (0..chunk.rows()).step_by(chunk.rows().div_ceil(ROWS)).filter_map(verdict).collect();
    2 * verdicts.iter().filter(|&&is_near| is_near).count() > verdicts.len()
}
