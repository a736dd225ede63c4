//! The sine and cosine study: which recipe is accurate enough, and which is fast, on a real card.

mod errors;
mod findings;
mod pages;
mod plots;
mod recipes;
mod speed;
mod twins;

use std::path::Path;

use anyhow::Result;
pub use errors::MAX_RANGE;
pub use findings::{Findings, Question};
use mufu::Simulator;
use mufu_gpu::{Card, GpuError};
use mufu_pages::Provenance;
use mufu_sweep::Progress;
use rayon::prelude::*;
pub use recipes::{Recipe, recipes};

/// What to measure.
pub struct Study<'a> {
    pub simulator: Simulator<'a>,
    pub card: Option<&'a Card>,
    pub question: Question,
    /// The errors are measured on every this-many-th input.
    pub stride: u32,
    /// The numbers of phases to stream.
    pub sizes: &'a [u64],
}

impl Study<'_> {
    /// The inputs that [`run`](Self::run) reports to its progress.
    pub fn inputs(&self) -> u64 {
        errors::domain(self.question.range).inputs()
    }

    pub fn run(&self, made_by: Provenance, progress: Progress) -> Result<Findings> {
        let recipes = recipes();
        let compile = |recipe: &Recipe| match self.card.zip(recipe.source()) {
            None => Ok(Err(if self.card.is_some() {
                "it needs a card before Volta"
            } else {
                "no card"
            }
            .to_owned())),
            Some((card, source)) => match card.sincos(source) {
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
            [pages::front_page(self)?, pages::accuracy_page(self)?, pages::recipes_page(self)]
        {
            page.sign(&self.made_by);
            page.save(folder)?;
        }
        mufu_files::write(&folder.join("figures.json"), serde_json::to_string_pretty(self)? + "\n")
    }
}
