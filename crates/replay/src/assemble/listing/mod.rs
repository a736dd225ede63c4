//! What the assembler really did, from the listing of its machine code.
//!
//! Nothing here runs that code. Its arithmetic is matched with the PTX's, and whatever is left over on
//! either side is an open place.

mod flow;
mod machine;
mod matching;
mod needed;
mod operand;
mod text;
mod verdicts;
mod written;

use std::collections::HashSet;

use machine::Step;
pub(super) use verdicts::Verdicts;
pub(super) use written::moved_operand;

use crate::error::Result;
use crate::read::syntax::{Function, Module};

/// The machine code of one kernel or device function, and of all that it may call.
pub(crate) struct Listing<'a> {
    steps: Vec<Step<'a>>,
    /// The lines of PTX that have any code.
    lines: HashSet<u32>,
    /// The first line of each of the module's functions, in order.
    function_lines: Vec<u32>,
    root_line: u32,
    last_line: u32,
}

impl<'a> Listing<'a> {
    /// `caller` is the kernel that was appended to the module so as to run a device function.
    pub fn parse(text: &'a str, module: &Module, root: &Function, caller: &str) -> Result<Self> {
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
        Ok(Self {
            steps: machine::steps(&sections)?,
            lines,
            function_lines: defined.map(|function| function.line).collect(),
            root_line: root.line,
            last_line: module.last_line,
        })
    }

    /// The indices of the steps that came from the function which starts at a line.
    fn steps_of(&self, function_line: u32) -> Vec<usize> {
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
