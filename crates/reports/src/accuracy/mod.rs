//! The accuracy report: an overview, a page for each operation, and an audit of the documented
//! bounds.

mod audit_table;
mod figures;
mod function_page;
mod overview;
mod sine_plots;
mod table_plot;

use std::path::Path;

use anyhow::{Result, ensure};
pub(crate) use audit_table::verdict_text;
use figures::Figures;
use mufu::Simulator;
use mufu_analysis::Progress;
use mufu_analysis::accuracy::{Domain, Region, Subject};
use mufu_card::Card;
use mufu_formula::Reference;
use mufu_function::{Function, Model};
use mufu_pages::Provenance;
use serde_json::json;

use crate::stored::{self, CardFigures};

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
    /// An earlier report from a card, whose comparison with the model is repeated.
    stored: Option<&'a CardFigures>,
    provenance: Provenance,
    figures: Vec<Figures>,
}

impl<'a> Report<'a> {
    pub fn new(
        folder: &'a Path,
        simulator: Simulator<'a>,
        card: Option<&'a Card>,
        stored: Option<&'a CardFigures>,
        provenance: Provenance,
    ) -> Self {
        Self { folder, simulator, card, stored, provenance, figures: Vec::new() }
    }

    /// Sweeps a function, and writes a page for each of its results.
    pub fn add(
        &mut self,
        function: &Function,
        references: &[Reference],
        domain: &Domain,
        progress: Progress,
    ) -> Result<()> {
        let model = Model { simulator: self.simulator, function };
        let on_card = self.card.map(|card| card.function(function)).transpose()?;
        for (result, reference) in references.iter().enumerate() {
            let mut subject = Subject::new(&model, result, reference);
            if let Some(on_card) = &on_card {
                subject = Subject { evaluator: on_card, compared_with: Some(&model), ..subject };
            }
            let name = self.page_name(function, result);
            let (mut page, mut figures) =
                function_page::build(name, subject, self.simulator, domain, progress)?;
            if let Some(stored) = self.stored {
                figures.card_differs = Some(stored_comparison(stored, &figures)?);
            }
            if figures.card_differs.as_ref().is_some_and(|region| region.count == 0) {
                page.paragraph(
                    "The card and the model gave the same bits on every one of these inputs.",
                );
            }
            page.sign(&self.provenance);
            page.save(self.folder)?;
            self.figures.push(figures);
        }
        Ok(())
    }

    /// Formulas that differ only in their signs have the same identifier, so a number tells them apart.
    fn page_name(&self, function: &Function, result: usize) -> String {
        let name = match &function.results[..] {
            [_] => function.identifier.clone(),
            several => format!("{}_{}", function.identifier, several[result].name),
        };
        let is_free = |name: &String| {
            let taken = self.figures.iter().map(|figures| figures.page.as_str());
            !taken.chain(["README", "index", "bounds"]).any(|page| page.eq_ignore_ascii_case(name))
        };
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        [name.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
    }

    /// Writes the overview, the audit and `figures.json`, and returns the figures.
    pub fn finish(self) -> Result<serde_json::Value> {
        for mut page in [overview::front_page(&self.figures), overview::audit_page(&self.figures)] {
            page.sign(&self.provenance);
            page.save(self.folder)?;
        }
        let figures = json!({"version": stored::VERSION, "made_by": self.provenance, "operations": self.figures});
        stored::write(self.folder, &figures)?;
        Ok(figures)
    }
}

/// The model can stand in for a card only where that card agreed with it, on the same inputs.
fn stored_comparison(stored: &CardFigures, figures: &Figures) -> Result<Region> {
    let now = json!(figures.whole);
    let is_same = |then: &serde_json::Value| {
        let keys = ["operation", "result", "flags", "range", "inputs", "ulps_from_rounded"];
        then["card_differs"]["count"] == 0 && keys.iter().all(|&key| then["whole"][key] == now[key])
    };
    ensure!(
        stored.figures["operations"].as_array().is_some_and(|all| all.iter().any(is_same)),
        "the stored figures do not show that the card gave these results on these inputs"
    );
    Ok(Region { count: 0, within: Vec::new() })
}
