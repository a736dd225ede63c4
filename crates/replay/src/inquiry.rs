//! The reading of the assembler's decisions. The caller runs NVIDIA's tools, since this crate does no I/O.

use std::fmt;

use crate::assemble::{
    Assembler, DECISIONS_MARK, Decisions, Listing, Stored, are_arranged_alike, contrast,
    needs_listing, read_decisions,
};
use crate::error::Result;
use crate::form::program::Program;
use crate::function::Function;
use crate::read::syntax::{self, Module};
use crate::read::{
    lower::{Placement, lower},
    parse,
};
use crate::signature::{Passing, kernel_ptx};

/// A kernel or a device function, by its name in PTX or in C++. That may be left out if the module has
/// only one.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each is named above")]
pub enum Entry<'a> {
    Kernel(Option<&'a str>),
    Function(Option<&'a str>),
}

/// A program about which the assembler is to be asked.
pub struct Inquiry<'a> {
    module: Module<'a>,
    entry: Entry<'a>,
    program: Program,
}

fn root<'m, 'a>(module: &'m Module<'a>, entry: Entry) -> Result<&'m syntax::Function<'a>> {
    match entry {
        Entry::Kernel(name) => module.choose(name, true),
        Entry::Function(name) => module.choose(name, false),
    }
}

impl<'a> Inquiry<'a> {
    /// Reads the program.
    ///
    /// # Errors
    /// If the text is not PTX, or the program uses anything that is not modelled.
    pub fn new(ptx: &'a str, entry: Entry<'a>) -> Result<Self> {
        let module = parse(ptx)?;
        let program = lower(&module, root(&module, entry)?, &Placement::alone(&module))?;
        Ok(Self { module, entry, program })
    }

    /// Whether some PTX already carries the decisions for its present code.
    ///
    /// # Errors
    /// If it has a comment with decisions, and either that or the PTX is damaged.
    pub fn is_answered(ptx: &str, entry: Entry) -> Result<bool> {
        if !ptx.contains(DECISIONS_MARK) {
            return Ok(false);
        }
        let module = parse(ptx)?;
        Ok(matches!(Decisions::stored(&module, root(&module, entry)?.name)?, Stored::Decided(..)))
    }

    /// Whether some PTX has just one such kernel or function.
    pub fn has(ptx: &str, entry: Entry) -> bool {
        parse(ptx).is_ok_and(|module| root(&module, entry).is_ok())
    }

    /// What some PTX names as its target, such as `sm_90`.
    pub fn target(ptx: &str) -> Option<&str> {
        let mut lists = ptx
            .split(['\n', '\r'])
            .filter_map(|line| line.split("//").next()?.split_once(".target"));
        lists
            .next()?
            .1
            .split(|c: char| c == ',' || c.is_whitespace())
            .find(|word| word.starts_with("sm_"))
    }

    /// The text for ptxas. It drops a device function that nothing calls, so that gets a kernel.
    ///
    /// # Errors
    /// If the function's parameters cannot be passed.
    pub fn assembler_input(&self) -> Result<String> {
        let root = root(&self.module, self.entry)?;
        let caller = match root.is_kernel {
            true => String::new(),
            false => kernel_ptx(root, &Passing::as_words(root)?, Function::KERNEL)?,
        };
        Ok(format!("{}\n{caller}", Self::plain_text(self.module.text)))
    }

    /// The same code on the same lines, in the plain ASCII that ptxas takes.
    pub fn plain_text(ptx: &str) -> String {
        let lines = ptx.replace("\r\n", "\n").replace('\r', "\n");
        lines.chars().map(|c| if c.is_ascii() && c != '\0' { c } else { ' ' }).collect()
    }

    /// Whether the assembler has anything to decide. If not, its listing need not be made.
    pub fn needs_listing(&self) -> bool {
        needs_listing(self.program.clone())
    }

    /// Whether another program has the same arithmetic in the same basic blocks.
    pub fn is_arranged_like(&self, other: &Inquiry) -> bool {
        are_arranged_alike(&self.program, &other.program)
    }

    /// Reads the decisions in a `listing`, which is what `nvdisasm -c -gp` prints for a cubin that was built
    /// with `-lineinfo`. It may be left out if it is [not needed](Self::needs_listing).
    ///
    /// # Errors
    /// If the listing is not understood.
    pub fn answer(self, assembler: &Assembler, listing: Option<&str>) -> Result<Answer<'a>> {
        let Self { module, entry, mut program } = self;
        let root = root(&module, entry)?;
        let parse = |text| Listing::parse(text, &module, root, Function::KERNEL, &assembler.target);
        let decisions = read_decisions(&mut program, listing.map(parse).transpose()?.as_ref());
        Ok(Answer { name: root.name, module, program, assembler: assembler.clone(), decisions })
    }
}

/// The assembler's decisions about a program. As text, it is the line to add to the end of the PTX, so
/// that the program loads with them.
pub struct Answer<'a> {
    module: Module<'a>,
    name: &'a str,
    program: Program,
    assembler: Assembler,
    decisions: Decisions,
}

impl Answer<'_> {
    /// Leaves open the arithmetic of this device function that is another in a `kernel` that calls it.
    pub fn contrast_with(&mut self, kernel: &Answer) {
        contrast(&mut self.decisions, &self.program, &kernel.program);
    }
}

impl fmt::Display for Answer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.decisions.comment(&self.module, self.name, &self.assembler))
    }
}
