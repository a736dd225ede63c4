//! Checking one function after another.

use std::collections::HashMap;

use anyhow::Result;
use mufu::Simulator;
use mufu_analysis::Progress;
use mufu_analysis::sweep::{compare_results, differing_blocks, digests};
use mufu_files::Record;
use mufu_function::{Function, Model};
use mufu_numbers::{Blocks, Digests};
use mufu_nvidia::{Card, GpuError};

use super::verdict::{Status, Verdict};

/// Who says what the results should be.
#[derive(Clone, Copy)]
pub enum Judge<'a> {
    Record,
    Card { card: &'a Card, full: bool },
}

pub struct Checker<'a> {
    simulator: Simulator<'a>,
    blocks: Blocks,
    judge: Judge<'a>,
    /// The digests to compare with, or the place for the card's.
    record: &'a mut Record,
    swept: Swept,
}

impl<'a> Checker<'a> {
    pub fn new(
        simulator: Simulator<'a>,
        blocks: Blocks,
        judge: Judge<'a>,
        record: &'a mut Record,
    ) -> Self {
        Self { simulator, blocks, judge, record, swept: Swept::default() }
    }

    pub fn check(&mut self, function: &Function, progress: Progress) -> Verdict {
        let verdict = match self.judge {
            Judge::Record => self.against_record(function, progress),
            Judge::Card { card, full } => self.against_card(function, card, full, progress),
        };
        verdict.unwrap_or_else(|error| match error.downcast_ref() {
            Some(GpuError::Unsupported(reason)) => {
                Verdict::undecided(function, Status::NotRun, reason)
            }
            _ => Verdict::undecided(function, Status::Failed, &format!("{error:#}")),
        })
    }

    fn against_record(&mut self, function: &Function, progress: Progress) -> Result<Verdict> {
        let Some(recorded) = self.record.digests(&function.record_name, self.blocks) else {
            let reason = if !function.identity.checked_on_a_card {
                "no record: it is not checked on a card".into()
            } else if self.record.blocks.contains(self.blocks) {
                "no record of it".into()
            } else {
                format!("no record beyond the blocks {}", self.record.blocks)
            };
            return Ok(Verdict::undecided(function, Status::NotRun, &reason));
        };
        Ok(Verdict::decided(function, &self.differing(function, &recorded, progress)?, None))
    }

    fn against_card(
        &mut self,
        function: &Function,
        card: &Card,
        full: bool,
        progress: Progress,
    ) -> Result<Verdict> {
        let model = Model { simulator: self.simulator, function };
        let run_on_card = || -> Result<_, GpuError> {
            let on_card = card.function(function)?;
            Ok((on_card.digests(self.blocks)?, on_card))
        };
        // Compiling takes one core a tenth of a second, which the others spend on the model.
        let sweeps = !full && function.card_code(card.architecture).is_ok();
        let (on_card, swept) = std::thread::scope(|scope| {
            let on_card = scope.spawn(run_on_card);
            let swept = sweeps.then(|| self.swept.digests(model, self.blocks, progress).map(drop));
            (on_card.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), swept)
        });
        swept.transpose()?;
        let (card_digests, on_card) = on_card?;
        self.record.insert(&function.record_name, card_digests.clone());
        if full {
            let found = compare_results(model, &on_card, &[self.blocks], progress)?;
            return Ok(Verdict::decided(function, &found.blocks, Some(found.differences)));
        }
        let differing = self.differing(function, &card_digests, progress)?;
        // The digests have decided; a fault now can only cost the details.
        Ok(match compare_results(model, &on_card, &differing, &|_| ()) {
            Ok(found) => Verdict::decided(function, &differing, Some(found.differences)),
            Err(error) => Verdict {
                reason: Some(format!("{error:#}")),
                ..Verdict::decided(function, &differing, None)
            },
        })
    }

    fn differing(
        &mut self,
        function: &Function,
        theirs: &[u64],
        progress: Progress,
    ) -> Result<Vec<Blocks>> {
        let model = Model { simulator: self.simulator, function };
        Ok(differing_blocks(self.blocks, self.swept.digests(model, self.blocks, progress)?, theirs))
    }
}

/// The model's digests so far: names that share a model are swept once.
#[derive(Default)]
struct Swept(HashMap<String, Digests>);

impl Swept {
    fn digests(&mut self, model: Model, blocks: Blocks, progress: Progress) -> Result<&Digests> {
        let key = &model.function.instructions_key;
        if !self.0.contains_key(key) {
            self.0.insert(key.clone(), digests(model, blocks, progress)?);
        }
        Ok(&self.0[key])
    }
}
