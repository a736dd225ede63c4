//! A routine's flow graph: the order of its basic blocks, and where its values are live.

use std::collections::BTreeSet;

use super::address::{LOCAL, Space};
use super::program::{Action, Edge, Effect, Instruction, Operand, Routine, Value};
use crate::error::{Error, Result};
use crate::limits;

/// The most basic blocks between a branch and its quiet join.
const QUIET_BLOCKS: usize = 64;

impl Routine {
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        self.basic_blocks.iter().flat_map(|bb| bb.exit.edges())
    }

    /// Each parameter that an edge sets, with its argument.
    pub fn passed(&self, edge: &Edge) -> impl Iterator<Item = (Value, Operand)> {
        self.basic_blocks[edge.to].parameters.iter().copied().zip(edge.arguments.iter().copied())
    }

    /// The same, less the constants.
    pub fn passed_values(&self, edge: &Edge) -> impl Iterator<Item = (Value, Value)> {
        self.passed(edge).filter_map(|(parameter, argument)| Some((parameter, argument.value()?)))
    }

    /// For each basic block, the basic block that each edge into it comes from.
    pub fn predecessors(&self) -> Vec<Vec<usize>> {
        let mut predecessors = vec![Vec::new(); self.basic_blocks.len()];
        for (from, bb) in self.basic_blocks.iter().enumerate() {
            bb.exit.edges().iter().for_each(|edge| predecessors[edge.to].push(from));
        }
        predecessors
    }

    /// For each basic block, whether an edge leads back to it.
    pub fn loop_heads(&self) -> Vec<bool> {
        let predecessors = self.predecessors().into_iter().enumerate();
        predecessors.map(|(bb, from)| from.iter().any(|&from| from >= bb)).collect()
    }

    /// For each basic block, the last one before it that every path to it passes. The entry has itself.
    pub fn immediate_dominators(&self) -> Vec<usize> {
        let mut dominators = vec![0; self.basic_blocks.len()];
        for (bb, predecessors) in self.predecessors().into_iter().enumerate() {
            let common = |mut a: usize, mut b: usize| {
                while a != b {
                    (a, b) = (a.min(b), dominators[a.max(b)]);
                }
                a
            };
            dominators[bb] =
                predecessors.into_iter().filter(|&from| from < bb).reduce(common).unwrap_or(0);
        }
        dominators
    }

    /// Where the two sides of a basic block's branch meet, if all that they do until then is compute that
    /// basic block's parameters, as the slow path of a library function does.
    pub fn quiet_join(&self, branch: usize) -> Option<usize> {
        let is_quiet = |each: &Instruction| match each.action {
            Action::Effect(Effect::Store(access)) => access.space == Space::Window(LOCAL),
            Action::Effect(Effect::Load(_) | Effect::Special(_) | Effect::Frame) => true,
            Action::Effect(_) => false,
            _ => true,
        };
        let (mut ahead, mut bb) = (BTreeSet::new(), branch);
        for _ in 0..QUIET_BLOCKS {
            let edges = self.basic_blocks[bb].exit.edges();
            if edges.is_empty() || edges.iter().any(|edge| edge.to <= branch) {
                return None;
            }
            ahead.extend(edges.iter().map(|edge| edge.to).filter(|&to| to > bb));
            bb = ahead.pop_first()?;
            if ahead.is_empty() {
                return Some(bb);
            } else if !self.basic_blocks[bb].instructions.iter().all(is_quiet) {
                return None;
            }
        }
        None
    }

    /// For each basic block, which edge of its branch alone leads to long work: a loop, a call, or a
    /// store, as in a loop that was written out. Only a basic block before all such work can have one,
    /// so a lane that takes it has nothing in memory.
    pub fn detours(&self) -> Vec<[bool; 2]> {
        let mut is_long = self.loop_heads();
        for (is_long, bb) in is_long.iter_mut().zip(&self.basic_blocks) {
            *is_long |= bb.instructions.iter().any(|each| {
                matches!(
                    each.action,
                    Action::Effect(Effect::Call | Effect::Store(_) | Effect::Stack)
                )
            });
        }
        let first_long = is_long.iter().position(|&is_long| is_long).unwrap_or(0);
        let mut detours = vec![[false; 2]; self.basic_blocks.len()];
        for (index, bb) in self.basic_blocks.iter().enumerate().rev() {
            let edges = bb.exit.edges();
            if let [yes, no] = edges
                && index < first_long
            {
                detours[index] =
                    [is_long[yes.to] && !is_long[no.to], is_long[no.to] && !is_long[yes.to]];
            }
            is_long[index] |= edges.iter().any(|edge| is_long[edge.to]);
        }
        detours
    }

    /// Drops the basic blocks that cannot be reached, and puts the rest in reverse postorder, so that
    /// only a loop's edges lead backward. Where that leaves a choice, they keep their order.
    pub fn sort_basic_blocks(&mut self) {
        let mut seen = vec![false; self.basic_blocks.len()];
        let (mut path, mut order) = (vec![0], Vec::new());
        seen[0] = true;
        while let Some(&bb) = path.last() {
            let successors = self.basic_blocks[bb].exit.edges().iter().map(|edge| edge.to);
            match successors.filter(|&next| !seen[next]).max() {
                Some(next) => {
                    seen[next] = true;
                    path.push(next);
                }
                None => order.extend(path.pop()),
            }
        }
        order.reverse();
        let mut new_index = vec![0; self.basic_blocks.len()];
        order.iter().enumerate().for_each(|(new, &old)| new_index[old] = new);
        self.basic_blocks =
            order.iter().map(|&old| std::mem::take(&mut self.basic_blocks[old])).collect();
        for edge in self.basic_blocks.iter_mut().flat_map(|bb| bb.exit.edges_mut()) {
            edge.to = new_index[edge.to];
        }
    }

    /// For each basic block, the values that it or a later basic block may read before they are written. This
    /// works before single assignment too.
    pub fn live_in(&self) -> Result<Vec<Vec<Value>>> {
        const NOWHERE: usize = usize::MAX;
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        let mut written_in = vec![NOWHERE; self.types.len()];
        for (index, bb) in self.basic_blocks.iter().enumerate() {
            let steps = bb
                .instructions
                .iter()
                .map(|step| (step.operands.iter().collect(), &step.results[..]));
            let entry = (Vec::new(), &bb.parameters[..]);
            for (operands, results) in
                [entry].into_iter().chain(steps).chain([(bb.exit.operands().collect(), &[][..])])
            {
                let values = operands.iter().filter_map(|operand| operand.value());
                reads.extend(
                    values.filter(|&value| written_in[value] != index).map(|value| (value, index)),
                );
                for &result in results {
                    written_in[result] = index;
                    writes.push((result, index));
                }
            }
        }
        reads.sort_unstable();
        writes.sort_unstable();

        // Each value is live from its reads back to its writes.
        let predecessors = self.predecessors();
        let mut live_in: Vec<Vec<Value>> = vec![Vec::new(); self.basic_blocks.len()];
        let mut work = 0;
        for reads in reads.chunk_by(|a, b| a.0 == b.0) {
            let value = reads[0].0;
            let mut pending: Vec<_> = reads.iter().map(|read| read.1).collect();
            while let Some(bb) = pending.pop() {
                if live_in[bb].last() != Some(&value) {
                    live_in[bb].push(value);
                    work += 1 + predecessors[bb].len();
                    let passes_through =
                        |&&from: &&usize| writes.binary_search(&(value, from)).is_err();
                    pending.extend(predecessors[bb].iter().filter(passes_through));
                }
            }
            if work > limits::LIVE_RANGES {
                return Err(Error::limit(
                    "the function keeps too many values across too many branches",
                ));
            }
        }
        Ok(live_in)
    }
}
