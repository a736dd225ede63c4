//! The sine and cosine study: which recipe is accurate enough, and which is fast, on a real card.

mod error_page;
mod errors;
mod findings;
mod front_page;
mod on_cpu;
mod plan;
mod plots;
mod recipes;
mod source_page;
mod speed;

use std::path::Path;

use anyhow::Result;
pub use errors::MAX_RANGE;
pub use findings::Findings;
use mufu_analysis::Progress;
use mufu_nvidia::GpuError;
use mufu_pages::Provenance;
pub use plan::{Question, Study};
use rayon::prelude::*;
use recipes::{Recipe, recipes};

impl Study<'_> {
    /// The inputs that [`run`](Self::run) reports to its progress.
    pub fn inputs(&self) -> u64 {
        errors::domain(self.question.range).inputs()
    }

    pub fn run(&self, made_by: Provenance, progress: Progress) -> Result<Findings> {
        let recipes = recipes();
        // A recipe's kernels, or the reason why it does not run.
        let compile = |recipe: &Recipe| match (self.card, recipe.source()) {
            (None, _) => Ok(Err("no card".to_owned())),
            (_, None) => Ok(Err("it needs a card before Volta".to_owned())),
            (Some(card), Some(source)) => match card.sincos(source) {
                Err(GpuError::Unsupported(reason)) => Ok(Err(reason)),
                other => other.map(Ok),
            },
        };
        let kernels = recipes.par_iter().map(compile).collect::<Result<Vec<_>, _>>()?;
        let runnable: Vec<_> = kernels.iter().map(|kernels| kernels.as_ref().ok()).collect();
        let errors = errors::measure(self, &recipes, &runnable, progress)?;
        let speeds =
            self.card.map(|card| speed::measure(card, &runnable, self.sizes)).transpose()?;
        let reasons = kernels.iter().map(|kernels| kernels.as_ref().err().cloned()).collect();
        Ok(Findings::new(self, made_by, recipes, reasons, errors, speeds))
    }
}

impl Findings {
    /// Writes the report's pages, plots and `figures.json`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        for mut page in
            [front_page::build(self)?, error_page::build(self)?, source_page::build(self)]
        {
            page.sign(&self.made_by);
            page.save(folder)?;
        }
        mufu_files::write(&folder.join("figures.json"), serde_json::to_string_pretty(self)? + "\n")
    }
}
