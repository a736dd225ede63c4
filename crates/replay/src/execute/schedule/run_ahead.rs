//! A grid's clusters in gangs or on several threads, with the results of running them in order on one.
//!
//! Each thread takes the next *run* of clusters, and keeps their writes in a [`Journal`]. The journals
//! are committed in order, by whichever thread finishes the run whose turn it is. It all ends at the
//! first run that may depend on an earlier one, or race with one, or that met any error.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use mufu::Simulator;

use super::cluster::Workspace;
use crate::error::Result;
use crate::execute::checks::frontier::Frontier;
use crate::execute::effects::Ledger;
use crate::execute::memory::global::Global;
use crate::execute::memory::in_place::InPlace;
use crate::execute::memory::journal::{Common, Footprint, Journal};
use crate::execute::output::findings::Findings;
use crate::execute::shape::Shape;
use crate::limits;

/// The factor by which a run may be longer than the one before.
const GROWTH: u64 = 8;
/// What a run should write, so that its journal stays in the second-level cache.
const USUAL_JOURNAL_BYTES: usize = 256 << 10;
/// How long it should take, so that little is lost if it fails, and progress shows.
const USUAL_TIME: Duration = Duration::from_millis(20);
/// What a run's record of its accesses may take, however small the buffers are.
const LEAST_SHADOW_BYTES: usize = 1 << 20;
/// A launch that one thread ends in this time would take longer with more, which are slow to start.
const HEAD_START: Duration = Duration::from_micros(200);

/// Runs clusters for as long as that is safe, and gives the rank of the first that it has not run.
pub(crate) fn run_ahead(
    ranks: Range<u64>,
    threads: usize,
    (simulator, shape, memory): (Simulator, &Shape, &mut InPlace),
    ledger: &mut Ledger,
    run: impl Fn(&mut Workspace, &mut dyn Global, Range<u64>) -> Result<()> + Sync,
) -> u64 {
    let unit = shape.threads.gang.blocks as u64;
    let count = (ranks.end - ranks.start) / unit;
    if count < 2 {
        return ranks.start;
    }
    let (ranks, threads) =
        (ranks.start..ranks.start + count * unit, count.min(threads as u64) as usize);
    let memory = Common::of(memory);
    let shadow_bytes = (ledger.memo.global.budget() / (8 * threads)).max(LEAST_SHADOW_BYTES);
    let schedule = Mutex::new(Schedule::new(ranks, unit, threads, ledger));
    let has_moved = &Condvar::new();
    let lock = || schedule.lock().unwrap_or_else(PoisonError::into_inner);
    let take = || {
        let waited = has_moved.wait_while(lock(), |schedule| schedule.is_full());
        waited.unwrap_or_else(PoisonError::into_inner).take()
    };
    let work = || {
        let mut workspace = Workspace::default();
        while let Some((ranks, mut journal)) = take() {
            workspace.ledger.memo.global = Frontier::new(shadow_bytes, shape);
            let start = Instant::now();
            // A panic must not leave the others waiting. It comes again when the clusters run in turn.
            let ran = catch_unwind(AssertUnwindSafe(|| {
                run(&mut workspace, &mut journal.over(&memory), ranks.clone())
            }));
            let findings = std::mem::take(&mut workspace.ledger.findings);
            let accesses = std::mem::take(&mut workspace.ledger.memo.global);
            let has_failed = !matches!(ran, Ok(Ok(()))) || accesses.has_forgotten();
            let mut due = lock().finish(Finished {
                ranks,
                journal,
                findings,
                accesses,
                has_failed,
                time: start.elapsed(),
            });
            // The copy is made without the lock, so that the others can end and take runs meanwhile.
            while let Some(run) = due {
                run.journal.commit(simulator, &memory);
                shape.note_progress(run.ranks.end);
                due = lock().retire(run);
                has_moved.notify_all();
            }
            has_moved.notify_all();
        }
    };
    thread::scope(|scope| {
        // If some threads cannot start, the rest do more.
        let help = move || {
            let is_busy = |schedule: &mut Schedule| schedule.taken < schedule.end;
            let waited = has_moved.wait_timeout_while(lock(), HEAD_START, is_busy);
            if waited.is_ok_and(|(_, timeout)| timeout.timed_out()) {
                (2..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
                work();
            }
        };
        if threads > 1 {
            drop(thread::Builder::new().spawn_scoped(scope, help));
        }
        work();
    });
    lock().committed
}

struct Finished {
    ranks: Range<u64>,
    journal: Journal,
    findings: Findings,
    accesses: Frontier,
    has_failed: bool,
    time: Duration,
}

struct Schedule<'a> {
    /// The clusters before `committed` are done, and those from `taken` to `end` are yet to start.
    committed: u64,
    taken: u64,
    end: u64,
    /// The clusters in a tile, and the tiles in the next run.
    unit: u64,
    length: u64,
    /// The most runs that may be taken and not yet committed, and a journal for each that is not.
    window: usize,
    idle: Vec<Journal>,
    /// The runs that wait for their turn, by their first cluster.
    waiting: BTreeMap<u64, Finished>,
    /// What the last `window` runs wrote. Any before them were committed before the next one began.
    recent: VecDeque<Footprint>,
    ledger: &'a mut Ledger,
}

impl<'a> Schedule<'a> {
    fn new(ranks: Range<u64>, unit: u64, threads: usize, ledger: &'a mut Ledger) -> Self {
        let window = 2 * threads;
        Self {
            committed: ranks.start,
            taken: ranks.start,
            end: ranks.end,
            unit,
            length: 1,
            window,
            idle: (0..window).map(|_| Journal::default()).collect(),
            waiting: BTreeMap::new(),
            recent: VecDeque::new(),
            ledger,
        }
    }

    fn is_full(&self) -> bool {
        self.taken < self.end && self.idle.is_empty()
    }

    fn take(&mut self) -> Option<(Range<u64>, Journal)> {
        let (start, left) = (self.taken, self.end.checked_sub(self.taken).filter(|&n| n > 0)?);
        let journal = self.idle.pop()?;
        // The last runs get shorter, so that the threads end together.
        let share = if self.window > 2 {
            (left / self.unit).div_ceil(self.window as u64)
        } else {
            left / self.unit
        };
        self.taken += self.unit * self.length.min(share);
        Some((start..self.taken, journal))
    }

    /// Takes in a run that has ended, and gives the run that is now due to be committed.
    fn finish(&mut self, run: Finished) -> Option<Finished> {
        let (length, bytes) = (
            (run.ranks.end - run.ranks.start) / self.unit,
            run.journal.size() + run.accesses.list_bytes(),
        );
        // Each run pays for its marks anew, and scattered stores have many.
        let usual =
            (4 * run.accesses.marks_bytes()).clamp(USUAL_JOURNAL_BYTES, 8 * USUAL_JOURNAL_BYTES);
        let growth = (usual as f64 / bytes as f64).min(USUAL_TIME.div_duration_f64(run.time));
        self.length = ((length as f64 * growth.min(GROWTH as f64)) as u64).max(1);
        self.waiting.insert(run.ranks.start, run);
        self.next_due()
    }

    /// Takes back a run that has been committed, and gives the next that is due.
    fn retire(
        &mut self,
        Finished { ranks, mut journal, findings, accesses, .. }: Finished,
    ) -> Option<Finished> {
        self.ledger.findings.append(findings);
        self.ledger.memo.global.append(accesses);
        self.committed = ranks.end;
        self.recent.push_front(std::mem::take(&mut journal.written));
        self.recent.truncate(self.window);
        self.idle.push(journal);
        self.next_due()
    }

    /// No other run is due until this one is retired, so only one thread commits at a time.
    fn next_due(&mut self) -> Option<Finished> {
        let mut run = self.waiting.remove(&self.committed)?;
        let is_stale = self.recent.iter().any(|written| written.meets(&run.journal.read));
        // Whether that is a race can only be told in order, with the values at hand.
        let mut may_race =
            || self.ledger.memo.global.is_met_by(&mut run.accesses) || run.accesses.has_forgotten();
        if run.has_failed
            || is_stale
            || may_race()
            || self.ledger.findings.printed.len() > limits::PRINTED_BYTES
        {
            self.end = self.committed;
            return None;
        }
        Some(run)
    }
}
