//! The sine and cosine study: which recipe is accurate enough, and which is fast, on a real card.

mod error_page;
mod errors;
mod findings;
mod front_page;
mod glossary;
mod on_cpu;
mod plan;
mod plots;
mod recipes;
mod replayed;
mod source_page;
mod speed;

use std::path::Path;

use anyhow::Result;
pub use errors::MAX_RANGE;
use errors::Runner;
use findings::Entry;
pub use findings::Findings;
use mufu_analysis::Progress;
use mufu_card::GpuError;
use mufu_pages::Provenance;
use mufu_toolkit::{Naming, ToolError};
pub use plan::{Question, Study};
use rayon::prelude::*;
use recipes::{Recipe, recipes};
use replayed::Replayed;

use crate::stored;

impl Study<'_> {
    /// The inputs that [`run`](Self::run) reports to its progress.
    pub fn inputs(&self) -> u64 {
        errors::domain(self.question.range).inputs()
    }

    pub fn run(&self, made_by: Provenance, progress: Progress) -> Result<Findings> {
        if self.card.is_some_and(|card| card.architecture < mufu_function::VOLTA) {
            let reason =
                "the study needs Volta or a later card, whose sine its recipes are made for";
            return Err(GpuError::Unsupported(reason.into()).into());
        }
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

        // With no card, the library's recipes are replayed; with no NVRTC either, they are left out.
        let naming = Naming::default();
        let replay = |recipe| match self
            .card
            .is_none()
            .then(|| Replayed::compile(recipe, &naming))
            .flatten()
        {
            Some(Err(error)) if matches!(error.downcast_ref(), Some(ToolError::NoNvrtc)) => {
                Ok(None)
            }
            other => other.transpose(),
        };
        let replayed = recipes.iter().map(replay).collect::<Result<Vec<_>>>()?;
        let runners = runnable.iter().zip(&replayed).map(|pair| match pair {
            (Some(kernels), _) => Runner::Card(kernels),
            (_, Some(replayed)) => Runner::Replay(replayed),
            _ => Runner::Nothing,
        });
        let errors = errors::measure(self, &recipes, &runners.collect::<Vec<_>>(), progress)?;
        let (setting, speeds) =
            self.card.map(|card| speed::measure(card, &runnable, self.sizes)).transpose()?.unzip();

        let mut speeds = speeds.into_iter().flatten();
        let entry = |(index, (recipe, errors)): (usize, _)| {
            let (errors, replayed_errors) =
                if replayed[index].is_some() { (None, errors) } else { (errors, None) };
            let not_run = kernels[index].as_ref().err().cloned();
            Entry { recipe, not_run, errors, replayed_errors, speed: speeds.next().flatten() }
        };
        let entries = recipes.into_iter().zip(errors).enumerate().map(entry).collect();
        Ok(Findings::new(self, made_by, setting, entries))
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
        stored::write(folder, self)
    }
}
