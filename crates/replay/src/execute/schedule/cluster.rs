//! A cluster that has started, whose blocks take turns. In most kernels it is one block.

use mufu::Simulator;

use super::block::Block;
use super::frame::Frame;
use super::machine::Machine;
use super::pool::RegisterPool;
use super::spin::Hope;
use crate::error::{Error, Result};
use crate::execute::effects::{Ledger, Neighbourhood, World};
use crate::execute::implicit::memo::Memos;
use crate::execute::memory::global::Global;
use crate::execute::output::trace::Tracer;
use crate::execute::plan::steps::Plan;
use crate::execute::shape::{BlockPosition, Shape, in_words};
use crate::execute::tile::registers::Implicit;
use crate::limits;

/// The turns for which a cluster that polls keeps the others waiting, for as long as it changes memory.
const BUSY_TURNS: u32 = 64;

/// What one thread of the host keeps from one cluster to the next.
#[derive(Default)]
pub(super) struct Workspace {
    pub pool: RegisterPool,
    pub memos: Memos,
    pub ledger: Ledger,
    /// The block whose thread is traced.
    pub tracer: Option<(BlockPosition, Tracer)>,
}

/// All that a cluster runs on.
pub(super) struct Host<'a, 'p> {
    pub plan: &'p Plan,
    pub simulator: Simulator<'a>,
    pub shape: &'a Shape<'a>,
    pub global: &'a mut dyn Global,
    pub workspace: &'a mut Workspace,
}

pub(super) struct Cluster<'p> {
    pub blocks: Vec<(Block, Frame<'p>)>,
    neighbourhood: Neighbourhood,
    /// Its registers hold what the kernel's prologue computes.
    has_run: bool,
    is_starting: bool,
}

impl<'p> Cluster<'p> {
    /// It can serve as one cluster of the grid after another.
    pub fn new(host: &mut Host<'_, 'p>) -> Result<Self> {
        let block = |_| {
            let mut block = Block::default();
            block.local.reset(host.plan.chunks);
            Ok((block, host.workspace.pool.enter(host.plan, 0, None)?))
        };
        let blocks = (0..host.shape.cluster_size()).map(block).collect::<Result<_>>()?;
        Ok(Self {
            blocks,
            neighbourhood: Neighbourhood::default(),
            has_run: false,
            is_starting: false,
        })
    }

    pub fn start(&mut self, host: &mut Host, cluster: u64) {
        let shape = host.shape;
        host.workspace.ledger.layouts.lines.forget();
        if shape.checklist.is_some() {
            host.workspace.ledger.memo.start_block();
            self.neighbourhood.memo.start(shape, self.blocks.len());
            self.blocks.iter_mut().for_each(|(block, _)| block.memo.start(shape));
        }
        self.neighbourhood.shared.reset(self.blocks.len(), &shape.shared, shape.threads.gang);
        if shape.has_clusters {
            self.neighbourhood.phase.reset(self.blocks.len(), &shape.threads.all);
        }
        for (rank, (block, frame)) in self.blocks.iter_mut().enumerate() {
            block.start(BlockPosition { cluster, rank }, &shape.threads.all, limits::BLOCK_STEPS);
            frame.start();
        }
        self.is_starting = true;
    }

    /// Runs it until it ends, or should let other clusters run. Then it tells what it waits for.
    pub fn run(&mut self, host: &mut Host<'_, 'p>) -> Result<Option<Hope>> {
        let mut busy_turns = 0;
        self.begin_slices();
        loop {
            let (before, mut hope) = (host.workspace.ledger.changes, None);
            for rank in 0..self.blocks.len() {
                self.take_turn(host, rank)
                    .map_err(|error| placed(error, host.shape, self.blocks[rank].0.position))?;
                let (_, frame) = &self.blocks[rank];
                frame.each_stalled(&mut |stalled| {
                    hope = Some(stalled.hope.or(hope.unwrap_or_default()))
                });
            }
            (self.has_run, self.is_starting) = (true, false);
            let Some(hope) = hope else { return Ok(None) };
            let has_changed = host.workspace.ledger.changes != before;
            busy_turns += u32::from(hope.in_a_turn);
            let is_overdue = self
                .blocks
                .iter()
                .any(|(block, _)| block.spin.has_used_its_slice(block.steps_left));
            let should_yield = !has_changed || busy_turns >= BUSY_TURNS || is_overdue;
            match hope.in_a_turn {
                false if !has_changed => return Ok(Some(hope)),
                true if host.shape.blocks_interact && should_yield => {
                    return Ok(Some(Hope { in_other_clusters: true, ..hope }));
                }
                _ if is_overdue => self.begin_slices(),
                _ => (),
            }
        }
    }

    fn begin_slices(&mut self) {
        self.blocks.iter_mut().for_each(|(block, _)| block.spin.begin_slice(block.steps_left));
    }

    #[inline(always)]
    fn take_turn(&mut self, host: &mut Host<'_, 'p>, rank: usize) -> Result<()> {
        let (Host { plan, simulator, shape, global, workspace }, (block, frame)) =
            (host, &mut self.blocks[rank]);
        let (all, has_had_prologue) =
            (&shape.threads.all, self.has_run && frame.routine.has_prologue);
        if !self.is_starting {
            frame.begin_turn(workspace.ledger.changes);
        } else if !has_had_prologue {
            for (&slot, &word) in frame.routine.parameters.iter().zip(&shape.arguments) {
                match slot.may_be_implicit {
                    true => frame.registers.set_implicit(slot, Implicit::uniform(word)),
                    false => frame.registers.fill(simulator.backend, slot, all, word),
                }
            }
        }
        let Workspace { pool, memos, ledger, tracer } = &mut **workspace;
        let tracer = tracer
            .as_mut()
            .filter(|(position, _)| *position == block.position)
            .map(|(_, tracer)| tracer);
        let neighbourhood = &mut self.neighbourhood;
        let mut world = World {
            simulator: *simulator,
            shape,
            global: &mut **global,
            neighbourhood,
            block,
            ledger,
        };
        if shape.has_clusters {
            world.follow_cluster_barrier();
        }
        let start = self.is_starting.then_some((has_had_prologue.into(), all));
        Machine { plan, world, pool, memos, tracer }.run(frame, start)?;
        if !frame.is_divided() {
            self.neighbourhood.shared.release(rank);
        }
        Ok(())
    }

    pub fn retire(self, pool: &mut RegisterPool) {
        self.blocks.into_iter().for_each(|(_, frame)| pool.leave(frame));
    }
}

/// Names the block and the thread in an error's message.
#[cold]
fn placed(error: Error, shape: &Shape, position: BlockPosition) -> Error {
    let thread = error.lane.map(|lane| format!(", thread {}", in_words(shape.threads.at(lane))));
    let (block, thread) = (in_words(shape.block_at(position)), thread.unwrap_or_default());
    Error { message: format!("block {block}{thread}: {}", error.message), ..error }
}
