//! Checking one operation after another.

use anyhow::Result;
use mufu::Simulator;
use mufu_gpu::{Card, GpuError};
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
    /// The model's digests so far: names that share a model are swept once.
    swept: Vec<(Op, Digests)>,
}

impl<'a> Checker<'a> {
    pub fn new(
        simulator: Simulator<'a>,
        blocks: Blocks,
        judge: Judge<'a>,
        record: &'a mut Record,
    ) -> Self {
        Self { simulator, blocks, judge, record, swept: Vec::new() }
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
        let on_card = card.operation(op)?;
        let card_digests = on_card.digests(self.blocks)?;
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
        let twin = self.swept.iter().position(|(other, _)| other.same_results_as(op));
        if twin.is_none() {
            let model = Model { simulator: self.simulator, op };
            self.swept.push((op, digests(model, self.blocks, progress)?));
        }
        let (_, ours) = &self.swept[twin.unwrap_or(self.swept.len() - 1)];
        Ok(differing_blocks(self.blocks, ours, theirs))
    }
}
