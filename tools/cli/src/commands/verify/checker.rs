//! Checking one operation after another.

use anyhow::Result;
use mufu::Simulator;
use mufu_gpu::{Card, GpuError, kernel_source};
use mufu_sweep::{
    Blocks, Digests, Model, Progress, Record, compare_results, differing_blocks, digests,
};

use super::verdict::{Status, Verdict};
use crate::options::Op;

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

    pub fn check(&mut self, op: Op, progress: Progress) -> Verdict {
        let verdict = match self.judge {
            Judge::Record => self.against_record(op, progress),
            Judge::Card { card, full } => self.against_card(op, card, full, progress),
        };
        verdict.unwrap_or_else(|error| match error.downcast_ref() {
            Some(GpuError::Unsupported(reason)) => Verdict::undecided(op, Status::NotRun, reason),
            _ => Verdict::undecided(op, Status::Failed, &format!("{error:#}")),
        })
    }

    fn against_record(&mut self, op: Op, progress: Progress) -> Result<Verdict> {
        let Some(recorded) = self.record.digests(op, self.blocks) else {
            let reason = if !op.checked_on_a_card() {
                "no record: it is not checked on a card".into()
            } else if self.record.blocks.contains(self.blocks) {
                "no record of it".into()
            } else {
                format!("no record beyond the blocks {}", self.record.blocks)
            };
            return Ok(Verdict::undecided(op, Status::NotRun, &reason));
        };
        Ok(Verdict::decided(op, &self.differing(op, &recorded, progress)?, None))
    }

    fn against_card(
        &mut self,
        op: Op,
        card: &Card,
        full: bool,
        progress: Progress,
    ) -> Result<Verdict> {
        let model = Model { simulator: self.simulator, op };
        let run_on_card = || -> Result<_, GpuError> {
            let on_card = card.operation(op)?;
            Ok((on_card.digests(self.blocks)?, on_card))
        };
        // Compiling takes one core a tenth of a second, which the others spend on the model.
        let sweeps = !full && kernel_source(op, card.architecture).is_ok();
        let (on_card, swept) = std::thread::scope(|scope| {
            let on_card = scope.spawn(run_on_card);
            let swept = sweeps.then(|| self.swept.digests(model, self.blocks, progress).map(drop));
            (on_card.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), swept)
        });
        swept.transpose()?;
        let (card_digests, on_card) = on_card?;
        self.record.insert(op, card_digests.clone());
        if full {
            let found = compare_results(model, &on_card.mapper, &[self.blocks], progress)?;
            return Ok(Verdict::decided(op, &found.blocks, Some(found.differences)));
        }
        let differing = self.differing(op, &card_digests, progress)?;
        // The digests have decided; a fault now can only cost the details.
        Ok(match compare_results(model, &on_card.mapper, &differing, &|_| ()) {
            Ok(found) => Verdict::decided(op, &differing, Some(found.differences)),
            Err(error) => Verdict {
                reason: Some(format!("{error:#}")),
                ..Verdict::decided(op, &differing, None)
            },
        })
    }

    fn differing(&mut self, op: Op, theirs: &[u64], progress: Progress) -> Result<Vec<Blocks>> {
        let model = Model { simulator: self.simulator, op };
        Ok(differing_blocks(self.blocks, self.swept.digests(model, self.blocks, progress)?, theirs))
    }
}

/// The model's digests so far: names that share a model are swept once.
#[derive(Default)]
struct Swept(Vec<(Op, Digests)>);

impl Swept {
    fn digests(&mut self, model: Model, blocks: Blocks, progress: Progress) -> Result<&Digests> {
        let twin = self.0.iter().position(|(other, _)| other.same_results_as(model.op));
        if twin.is_none() {
            self.0.push((model.op, digests(model, blocks, progress)?));
        }
        Ok(&self.0[twin.unwrap_or(self.0.len() - 1)].1)
    }
}
