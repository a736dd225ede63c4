//! A grid's blocks, on several threads, with the results of running them in order on one.
//!
//! Each thread takes a run of blocks, and keeps their writes in a [`Journal`]. The journals are
//! committed in order. From the first that may depend on an earlier one, or that met any error, the
//! blocks run one after another.

use std::ops::Range;
use std::sync::Mutex;
use std::thread;

use mufu::Simulator;

use super::global::{Global, InPlace};
use super::journal::{JOURNAL_BYTES, Journal, shares};
use super::machine::{Machine, Workspace};
use super::plan::Plan;
use super::threads::{Findings, Shape, coordinates};
use super::trace::{TraceStep, Tracer};
use crate::error::{Error, Result};
use crate::limits;

/// The blocks in a thread's first run, and the factor by which that may grow each time.
const GROWTH: u64 = 8;

pub(crate) struct Grid<'a> {
    pub plan: &'a Plan,
    pub simulator: Simulator<'a>,
    pub shape: &'a Shape<'a>,
}

/// What one thread works with. Sharing a cache line with another's would slow both.
#[derive(Default)]
#[repr(align(128))]
struct Worker {
    workspace: Workspace,
    journal: Journal,
}

impl Grid<'_> {
    /// Runs every block, and adds what they leave to `findings`, even after an error.
    pub fn run(&self, memory: &mut InPlace, threads: usize, findings: &mut Findings) -> Result<()> {
        let done = if threads > 1 { self.run_ahead(memory, threads, findings) } else { 0 };
        let mut workspace = Workspace::default();
        std::mem::swap(workspace.findings(), findings);
        let result = self.in_order(&mut workspace, memory, done..self.shape.blocks());
        std::mem::swap(workspace.findings(), findings);
        result
    }

    /// Runs the blocks up to one, and gives the steps of one of its threads.
    pub fn trace(&self, memory: &mut InPlace, block: u64, lane: usize) -> Result<Vec<TraceStep>> {
        let mut workspace = Workspace::default();
        self.in_order(&mut workspace, memory, 0..block)?;
        let mut machine =
            Machine::new(self.plan, self.simulator, self.shape, memory, &mut workspace);
        machine.tracer = Some(Tracer::of(lane));
        machine.run_block(block).map_err(|error| self.placed(error, block))?;
        Ok(machine.tracer.map(Tracer::through_watched_write).unwrap_or_default())
    }

    fn in_order(
        &self,
        workspace: &mut Workspace,
        memory: &mut dyn Global,
        mut blocks: Range<u64>,
    ) -> Result<()> {
        let mut machine = Machine::new(self.plan, self.simulator, self.shape, memory, workspace);
        blocks.try_for_each(|block| {
            machine.run_block(block).map_err(|error| self.placed(error, block))
        })
    }

    /// Runs blocks on several threads for as long as that is safe, and tells how many it has run.
    fn run_ahead(&self, memory: &mut InPlace, threads: usize, findings: &mut Findings) -> u64 {
        let (mut done, mut length, total) = (0, GROWTH, self.shape.blocks());
        let mut workers: Vec<_> =
            (0..total.min(threads as u64)).map(|_| Worker::default()).collect();
        while total - done > 1 && findings.printed.len() <= limits::PRINTED_BYTES {
            length = length.min((total - done).div_ceil(workers.len() as u64));
            let runs = (done..total)
                .step_by(length as usize)
                .map(|start| start..total.min(start + length));
            let before = &*memory;
            let ends = in_parallel(workers.iter_mut().zip(runs), |(worker, run)| {
                let Worker { workspace, journal } = worker;
                self.in_order(workspace, &mut journal.over(before), run.clone())
                    .ok()
                    .map(|()| run.end)
            });

            let mut journals: Vec<&Journal> = Vec::new();
            for (Worker { workspace, journal }, end) in workers.iter_mut().zip(&ends) {
                let Some(end) =
                    end.filter(|_| !journals.iter().any(|earlier| journal.depends_on(earlier)))
                else {
                    break;
                };
                done = end;
                findings.append(std::mem::take(workspace.findings()));
                journals.push(journal);
            }
            in_parallel(shares(memory, &journals), |mut share| {
                journals.iter().for_each(|journal| journal.commit(&mut share));
            });
            if journals.len() < ends.len() {
                break;
            }

            // The next runs should fill a quarter of a journal.
            let fullest = workers.iter().map(|worker| worker.journal.size()).max().unwrap_or(0);
            length = (length.saturating_mul(JOURNAL_BYTES as u64 / 4) / fullest.max(1) as u64)
                .clamp(1, length.saturating_mul(GROWTH));
        }
        done
    }

    /// Names the block and the thread in an error's message.
    fn placed(&self, mut error: Error, block: u64) -> Error {
        let words = |rank, extents| {
            let [x, y, z] = coordinates(rank, extents);
            format!("({x}, {y}, {z})")
        };
        let thread =
            error.lane.map(|lane| format!(", thread {}", words(lane as u64, self.shape.block)));
        error.message = format!(
            "block {}{}: {}",
            words(block, self.shape.grid),
            thread.unwrap_or_default(),
            error.message
        );
        error
    }
}

/// Does the jobs on as many threads, of which this is one. If some cannot start, the rest do more.
fn in_parallel<J: Send, R: Send>(
    jobs: impl IntoIterator<Item = J>,
    work: impl Fn(J) -> R + Sync,
) -> Vec<R> {
    let jobs: Vec<_> = jobs.into_iter().collect();
    let mut results: Vec<_> = jobs.iter().map(|_| None).collect();
    let (count, queue) = (jobs.len(), Mutex::new(jobs.into_iter().zip(&mut results)));
    let next = || queue.lock().ok()?.next();
    let worker = || std::iter::from_fn(next).for_each(|(job, result)| *result = Some(work(job)));
    thread::scope(|scope| {
        (1..count).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, worker)));
        worker();
    });
    results.into_iter().flatten().collect()
}
