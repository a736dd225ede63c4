//! A routine's flow graph: the order of its blocks, and where its values are live.

use std::collections::BTreeSet;

use super::address::{LOCAL, Space};
use super::program::{Action, Effect, Instruction, Routine, Value};
use crate::error::{Error, Result};
use crate::limits;

/// The most blocks between a branch and its quiet join.
const QUIET_BLOCKS: usize = 64;

impl Routine {
    /// For each block, the block that each edge into it comes from.
    pub fn predecessors(&self) -> Vec<Vec<usize>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (from, block) in self.blocks.iter().enumerate() {
            block.exit.edges().iter().for_each(|edge| predecessors[edge.to].push(from));
        }
        predecessors
    }

    /// For each block, whether an edge leads back to it.
    pub fn loop_heads(&self) -> Vec<bool> {
        let predecessors = self.predecessors().into_iter().enumerate();
        predecessors.map(|(block, from)| from.iter().any(|&from| from >= block)).collect()
    }

    /// For each block, the last one before it that every path to it passes. The entry has itself.
    pub fn immediate_dominators(&self) -> Vec<usize> {
        let mut dominators = vec![0; self.blocks.len()];
        for (block, predecessors) in self.predecessors().into_iter().enumerate() {
            let common = |mut a: usize, mut b: usize| {
                while a != b {
                    (a, b) = (a.min(b), dominators[a.max(b)]);
                }
                a
            };
            dominators[block] =
                predecessors.into_iter().filter(|&from| from < block).reduce(common).unwrap_or(0);
        }
        dominators
    }

    /// Where the two sides of a block's branch meet, if all that they do until then is compute that
    /// block's parameters, as the slow path of a library function does.
    pub fn quiet_join(&self, branch: usize) -> Option<usize> {
        let is_quiet = |each: &Instruction| match each.action {
            Action::Effect(Effect::Store(access)) => access.space == Space::Window(LOCAL),
            Action::Effect(Effect::Load(_) | Effect::Special(_) | Effect::Frame) => true,
            Action::Effect(_) => false,
            _ => true,
        };
        let (mut ahead, mut block) = (BTreeSet::new(), branch);
        for _ in 0..QUIET_BLOCKS {
            let edges = self.blocks[block].exit.edges();
            if edges.is_empty() || edges.iter().any(|edge| edge.to <= branch) {
                return None;
            }
            ahead.extend(edges.iter().map(|edge| edge.to).filter(|&to| to > block));
            block = ahead.pop_first()?;
            if ahead.is_empty() {
                return Some(block);
            } else if !self.blocks[block].instructions.iter().all(is_quiet) {
                return None;
            }
        }
        None
    }

    /// For each block, which edge of its branch alone leads to long work: a loop, a call, or a
    /// store, as in a loop that was written out. Only a block before all such work can have one,
    /// so a lane that takes it has nothing in memory.
    pub fn detours(&self) -> Vec<[bool; 2]> {
        let mut is_long = self.loop_heads();
        for (is_long, block) in is_long.iter_mut().zip(&self.blocks) {
            *is_long |= block.instructions.iter().any(|each| {
                matches!(
                    each.action,
                    Action::Effect(Effect::Call | Effect::Store(_) | Effect::Stack)
                )
            });
        }
        let first_long = is_long.iter().position(|&is_long| is_long).unwrap_or(0);
        let mut detours = vec![[false; 2]; self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate().rev() {
            let edges = block.exit.edges();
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

    /// Drops the blocks that cannot be reached, and puts the rest in reverse postorder, so that
    /// only a loop's edges lead backward. Where that leaves a choice, they keep their order.
    pub fn sort_blocks(&mut self) {
        let mut seen = vec![false; self.blocks.len()];
        let (mut path, mut order) = (vec![0], Vec::new());
        seen[0] = true;
        while let Some(&block) = path.last() {
            let successors = self.blocks[block].exit.edges().iter().map(|edge| edge.to);
            match successors.filter(|&next| !seen[next]).max() {
                Some(next) => {
                    seen[next] = true;
                    path.push(next);
                }
                None => order.extend(path.pop()),
            }
        }
        order.reverse();
        let mut new_index = vec![0; self.blocks.len()];
        order.iter().enumerate().for_each(|(new, &old)| new_index[old] = new);
        self.blocks = order.iter().map(|&old| std::mem::take(&mut self.blocks[old])).collect();
        for edge in self.blocks.iter_mut().flat_map(|block| block.exit.edges_mut()) {
            edge.to = new_index[edge.to];
        }
    }

    /// For each block, the values that it or a later block may read before they are written. This
    /// works before single assignment too.
    pub fn live_in(&self) -> Result<Vec<Vec<Value>>> {
        const NOWHERE: usize = usize::MAX;
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        let mut written_in = vec![NOWHERE; self.types.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            let steps = block
                .instructions
                .iter()
                .map(|step| (step.operands.iter().collect(), &step.results[..]));
            let entry = (Vec::new(), &block.parameters[..]);
            for (operands, results) in
                [entry].into_iter().chain(steps).chain([(block.exit.operands().collect(), &[][..])])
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
        let mut live_in: Vec<Vec<Value>> = vec![Vec::new(); self.blocks.len()];
        let mut work = 0;
        for reads in reads.chunk_by(|a, b| a.0 == b.0) {
            let value = reads[0].0;
            let mut pending: Vec<_> = reads.iter().map(|read| read.1).collect();
            while let Some(block) = pending.pop() {
                if live_in[block].last() != Some(&value) {
                    live_in[block].push(value);
                    work += 1 + predecessors[block].len();
                    let passes_through =
                        |&&from: &&usize| writes.binary_search(&(value, from)).is_err();
                    pending.extend(predecessors[block].iter().filter(passes_through));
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
