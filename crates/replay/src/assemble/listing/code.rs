//! The machine code that belongs to one program.

use std::collections::HashSet;

use super::machine::{self, Step, Trace};
use super::text;
use crate::error::Result;
use crate::form::program::Routine;
use crate::read::lower::Layout;
use crate::read::syntax::{Function, Module, capability};

/// The machine code of one kernel or device function, and of all that it may call.
pub(crate) struct Listing<'a> {
    pub(super) steps: Vec<Step<'a>>,
    pub(super) trace: Trace,
    /// The address of each word of the parameters of the kernel or the function.
    pub(super) parameters: Vec<u32>,
    /// The lines of PTX that have any code.
    pub(super) lines: HashSet<u32>,
    /// The first line of each of the module's functions, in order.
    pub(super) function_lines: Vec<u32>,
    pub(super) root_line: u32,
    pub(super) last_line: u32,
}

impl<'a> Listing<'a> {
    /// `caller` is the kernel that was appended to the module so as to run a device function.
    pub fn parse(
        text: &'a str,
        module: &Module,
        root: &Function,
        caller: &str,
        target: &str,
    ) -> Result<Self> {
        let mut sections = text::sections(text)?;
        let is_other_kernel = |name: &str| {
            name != root.name
                && module.functions.iter().any(|each| each.is_kernel && each.name == name)
        };
        sections.retain(|section| !is_other_kernel(section.name));
        if !sections.iter().any(|section| [root.name, caller].contains(&section.name)) {
            return Err(text::not_understood(format!("it has no code for {}", root.name)));
        }
        let lines: HashSet<_> = sections
            .iter()
            .flat_map(|section| &section.instructions)
            .filter_map(|each| each.line)
            .collect();
        if lines.is_empty() {
            return Err(text::not_understood("it gives no lines of PTX"));
        }
        let defined = module.functions.iter().filter(|function| function.body.is_some());
        let (steps, trace) = machine::steps(&sections)?;
        Ok(Self {
            steps,
            trace,
            parameters: parameter_addresses(root, target)?,
            lines,
            function_lines: defined.map(|function| function.line).collect(),
            root_line: root.line,
            last_line: module.last_line,
        })
    }

    pub(super) fn parameters_of(&self, routine: &Routine) -> &[u32] {
        if routine.line == self.root_line { &self.parameters } else { &[] }
    }

    /// The indices of the steps that came from the function which starts at a line.
    pub(super) fn steps_of(&self, function_line: u32) -> Vec<usize> {
        let owner = |line: u32| match self.function_lines.partition_point(|&start| start <= line) {
            _ if line > self.last_line => self.root_line,
            0 => self.root_line,
            after => self.function_lines[after - 1],
        };
        (0..self.steps.len())
            .filter(|&step| self.steps[step].line.map(owner) == Some(function_line))
            .collect()
    }
}

/// Where each word of the parameters lies: in constant memory for a kernel, and from R4 on for a function.
fn parameter_addresses(root: &Function, target: &str) -> Result<Vec<u32>> {
    let first = match capability(target) {
        _ if !root.is_kernel => 4 * 4,
        ..90 => 0x160,
        90..100 => 0x210,
        _ => 0x380,
    };
    let (mut addresses, mut offset) = (Vec::new(), 0_u64);
    for parameter in &root.parameters {
        let layout = Layout::of(parameter)?;
        let word = layout.words().0.size();
        let start =
            offset.next_multiple_of(if root.is_kernel { layout.alignment } else { word as u64 });
        addresses.extend((start..start + layout.size).step_by(word).map(|at| (first + at) as u32));
        offset = start + layout.size;
    }
    Ok(addresses)
}
