//! The accuracy report: an overview, a page for each operation, and an audit of the documented
//! bounds.

mod audit_table;
mod figures;
mod function_page;
mod overview;
mod plots;
mod sine_plots;

use std::path::Path;

use anyhow::Result;
use figures::Figures;
use mufu::Simulator;
use mufu_analysis::Progress;
use mufu_analysis::accuracy::{Interval, Subject};
use mufu_function::{Evaluator, Function, Model};
use mufu_nvidia::Card;
use mufu_pages::Provenance;
use serde_json::json;

/// The version of `figures.json`.
const VERSION: u32 = 1;

/// One operation for each function and format, and every one that has a documented bound. The
/// others differ from these only at subnormals, or are exact.
pub const DEFAULT_OPERATIONS: [&str; 22] = [
    "sin.approx.f32",
    "cos.approx.f32",
    "__tanf",
    "tanh.approx.f32",
    "ex2.approx.f32",
    "__expf",
    "__exp10f",
    "lg2.approx.f32",
    "__logf",
    "__log10f",
    "rcp.approx.f32",
    "rsqrt.approx.f32",
    "sqrt.approx.f32",
    "div.approx.f32",
    "div.full.f32",
    "__powf",
    "ex2.approx.f16",
    "ex2.approx.ftz.bf16",
    "tanh.approx.f16",
    "tanh.approx.bf16",
    "rcp.approx.ftz.f64",
    "rsqrt.approx.ftz.f64",
];

/// A report that is being written.
pub struct Report<'a> {
    folder: &'a Path,
    simulator: Simulator<'a>,
    /// If there is one, the results are its own.
    card: Option<&'a Card>,
    provenance: Provenance,
    figures: Vec<Figures>,
}

impl<'a> Report<'a> {
    pub fn new(
        folder: &'a Path,
        simulator: Simulator<'a>,
        card: Option<&'a Card>,
        provenance: Provenance,
    ) -> Self {
        Self { folder, simulator, card, provenance, figures: Vec::new() }
    }

    /// Sweeps a function, and writes a page for each of its results.
    pub fn add(&mut self, function: &Function, range: Interval, progress: Progress) -> Result<()> {
        let model = Model { simulator: self.simulator, function };
        let on_card = self.card.map(|card| card.function(function)).transpose()?;
        let (evaluator, compared_with): (&dyn Evaluator, Option<&dyn Evaluator>) = match &on_card {
            Some(on_card) => (on_card, Some(&model)),
            None => (&model, None),
        };
        for result in 0..function.results.len() {
            let subject = Subject { compared_with, ..Subject::new(function, result, evaluator)? };
            let (mut page, figures) =
                function_page::build(subject, self.simulator, range, progress)?;
            page.sign(&self.provenance);
            page.save(self.folder)?;
            self.figures.push(figures);
        }
        Ok(())
    }

    /// Writes the overview, the audit and `figures.json`, and returns the figures.
    pub fn finish(self) -> Result<serde_json::Value> {
        for mut page in [overview::front_page(&self.figures), overview::audit_page(&self.figures)] {
            page.sign(&self.provenance);
            page.save(self.folder)?;
        }
        let figures =
            json!({"version": VERSION, "made_by": self.provenance, "operations": self.figures});
        mufu_files::write(
            &self.folder.join("figures.json"),
            serde_json::to_string_pretty(&figures)? + "\n",
        )?;
        Ok(figures)
    }
}
