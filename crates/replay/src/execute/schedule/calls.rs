//! Calls. Each has a frame of its own, which stays for as long as any of its lanes wait inside.

use super::frame::{Frame, Position};
use super::machine::Machine;
use crate::error::{Error, Result};
use crate::execute::plan::steps::Act;
use crate::execute::tile::mask::Mask;

impl<'p> Machine<'_, 'p> {
    /// Makes a call, or one for each routine that the lanes point to, and goes on with the calls that
    /// are parked at this step. It gives the lanes that have returned.
    pub(super) fn call_each(
        &mut self,
        caller: &mut Frame<'p>,
        position: Position,
        step: &'p Act,
        mut lanes: Mask,
    ) -> Result<Mask> {
        if let Some(tracer) = &mut self.tracer {
            tracer.note_effect((&caller.registers, &lanes), step, None)?;
        }
        let (backend, pointer, mut returned) =
            (self.world.simulator.backend, step.operands[0], Mask::NONE);
        while let Some(first) = lanes.first_lane() {
            let (address, mut together) = (caller.registers.get(pointer, first), lanes);
            if caller.registers.uniform(backend, pointer, &lanes).is_none() {
                together = lanes
                    .lanes()
                    .filter(|&lane| caller.registers.get(pointer, lane) == address)
                    .collect();
            }
            let mut callee = self
                .enter(caller, address, step, &together)
                .map_err(|error| error.in_lane(Some(first)))?;
            self.run(&mut callee, Some((0, &together)))?;
            returned = returned.union(&self.collect(caller, (position, step), callee, &together));
            lanes = lanes.without(&together);
        }
        if caller.has_parked() {
            self.make_explicit_within_blocks(caller);
        }
        while returned.is_empty()
            && let Some((mut callee, lanes)) = caller.unpark_call(position, self.now())
        {
            self.run(&mut callee, None)?;
            returned = self.collect(caller, (position, step), *callee, &lanes);
        }
        self.world.block.local.set_top(caller.stack.end);
        Ok(returned)
    }

    fn enter(
        &mut self,
        caller: &Frame,
        address: u64,
        step: &Act,
        lanes: &Mask,
    ) -> Result<Frame<'p>> {
        let arguments = &step.operands[1..];
        let index = self.plan.routine_at(address, [arguments.len(), step.results.len()]);
        let index = index
            .ok_or_else(|| Error::fault("a call goes to no function that takes its arguments"))?;
        let mut callee = self.pool.enter(self.plan, index, Some(caller))?;
        callee.start();
        for (&to, &from) in callee.routine.parameters.iter().zip(arguments) {
            callee.registers.pass(self.world.simulator.backend, to, &caller.registers, from, lanes);
        }
        self.world.check(|checker| checker.enter(callee.stack.start, lanes));
        Ok(callee)
    }

    /// Takes the results of those lanes of a call that have returned, and gives those lanes. The call
    /// is parked with any others, so that a lock's holder can go on while its rivals spin inside.
    fn collect(
        &mut self,
        caller: &mut Frame<'p>,
        (position, step): (Position, &'p Act),
        callee: Frame<'p>,
        lanes: &Mask,
    ) -> Mask {
        let mut inside = Mask::NONE;
        callee.each_stalled(&mut |stalled| inside = inside.union(stalled.lanes));
        let returned = lanes.without(&inside).intersection(&self.world.block.live);
        for (&to, &from) in step.results.iter().zip(&callee.routine.results) {
            caller.registers.pass(
                self.world.simulator.backend,
                to,
                &callee.registers,
                from,
                &returned,
            );
        }
        if inside.is_empty() {
            self.pool.leave(callee);
        } else {
            self.world.block.local.keep_all_frames();
            self.make_explicit_within_blocks(caller);
            caller.park(position, step, inside, Some(callee.into()));
        }
        returned
    }
}
