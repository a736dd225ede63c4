//! Asking NVIDIA's assembler what it does to a program, and adding its decisions to the PTX.

mod cubin;

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
pub use cubin::Cubin;
use mufu_function::MAP_KERNEL;
use mufu_replay::{Answer, Assembler, Entry, ErrorKind, Inquiry};

use crate::cache::Key;
use crate::error::ToolError;
use crate::flags::{self, AssemblerOptions};
use crate::program::{Program, version_in};
use crate::ptxas::Ptxas;
use crate::unit::TranslationUnit;

/// It changes with the code that reads a listing, so that no build takes another's cached decisions.
const READER: &str = env!("MUFU_READER_DIGEST");

/// A kernel or a device function. Each method gives its PTX with the decisions of one assembler, or as it
/// is if the tools to read them are not installed.
pub(crate) struct Subject<'a> {
    pub ptx: &'a str,
    pub entry: Entry<'a>,
    /// Folders of Python packages, in which to look for the tools first.
    pub packages: &'a [PathBuf],
}

impl Subject<'_> {
    /// The `unit` is that from which the compiler made the PTX. For a device function, `in_a_kernel` is
    /// the source of a kernel that has it inlined, as a user's would.
    pub fn by_compiler(&self, unit: &TranslationUnit, in_a_kernel: Option<&str>) -> Result<String> {
        let TranslationUnit { compiler, flags: all_flags, .. } = unit;
        // The PTX names the compiler's own version.
        let key = self.key(&[
            compiler.to_string().as_bytes(),
            flags::without_paths(all_flags).join("\0").as_bytes(),
        ]);
        if let Some(comment) = key.load() {
            return Ok(self.with(&comment));
        }
        let (target, real_flags) = flags::for_machine_code(all_flags);
        let rejection = |log| anyhow!("{compiler}'s assembler rejects it:\n{log}");
        let compiled = unit.assemble().map_err(rejection)?;
        let assembler = Assembler {
            version: version_in(compiled.ptx.as_bytes()).unwrap_or_else(|| compiler.version()),
            target,
            options: AssemblerOptions::among(all_flags).options.join(" "),
        };
        // Names that the compiler makes up can differ from one run to the next.
        let again = Subject { ptx: &compiled.ptx, ..*self };
        let inquiry = Inquiry::new(again.ptx, self.entry)?;
        let in_a_kernel = in_a_kernel.filter(|_| inquiry.needs_listing());
        let kernel = in_a_kernel
            .map(|source| {
                compiler
                    .compile((source, &flags::for_a_kernel(&real_flags), &[]))
                    .map_err(rejection)
            })
            .transpose()?;
        let other = kernel
            .as_ref()
            .map(|kernel| Inquiry::new(&kernel.ptx, Entry::Kernel(Some(MAP_KERNEL))))
            .transpose()?;
        let other = other.filter(|other| !inquiry.is_arranged_like(other)).zip(kernel.as_ref());

        let mut answer = self.answer(inquiry, &compiled.cubin, &assembler)?;
        if let Some((answer, (other, kernel))) = answer.as_mut().zip(other) {
            self.answer(other, &kernel.cubin, &assembler)?
                .inspect(|other| answer.contrast_with(other));
        }
        let comment = comment(answer);
        if again.ptx == self.ptx {
            key.store(&comment);
        }
        Ok(again.with(&comment))
    }

    pub fn by_cubin(&self, cubin: &Cubin) -> Result<String> {
        let key = self.key(&[b"cubin", &cubin.bytes, cubin.options.join("\0").as_bytes()]);
        let comment = key.cached(|| {
            let (ptxas, inquiry) =
                (Ptxas(Program(cubin.ptxas.clone())), Inquiry::new(self.ptx, self.entry)?);
            let (target, options) = (cubin.target.clone(), cubin.options.join(" "));
            let assembler = Assembler { version: ptxas.0.version()?, target, options };
            if cubin::has_lines(&cubin.bytes) || !inquiry.needs_listing() {
                return self.read(inquiry, &cubin.bytes, &assembler);
            }
            let again = ptxas.assemble(self.ptx, &cubin.target, &cubin.options)?;
            let changed = || {
                ptxas.0.failed(
                    "the kernel was built without line information, and gets other code with it",
                )
            };
            ensure!(cubin::have_the_same_code(&again, &cubin.bytes), changed());
            self.read(inquiry, &again, &assembler)
        })?;
        Ok(self.with(&comment))
    }

    /// `is_asked` tells whether the options are the user's wish, and not only what the PTX was made with.
    pub fn by_ptxas(&self, options: &AssemblerOptions, is_asked: bool) -> Result<String> {
        if !is_asked && Inquiry::is_answered(self.ptx, self.entry)? {
            return Ok(self.ptx.into());
        }
        let mut lack = ToolError::NoAssembler;
        for ptxas in Program::installed("ptxas", self.packages).map(Ptxas) {
            let key = self.key(&[ptxas.0.stamp().as_bytes(), format!("{options:?}").as_bytes()]);
            match key.cached(|| self.ask(&ptxas, options)).map_err(anyhow::Error::downcast) {
                Ok(comment) if comment.is_empty() => break,
                Ok(comment) => return Ok(self.with(&comment)),
                Err(Ok(too_old @ ToolError::TooOld { .. })) => lack = too_old,
                Err(Ok(error)) => return Err(error.into()),
                Err(Err(error)) => return Err(error),
            }
        }
        ensure!(!is_asked, lack);
        Ok(self.ptx.into())
    }

    fn ask(&self, ptxas: &Ptxas, options: &AssemblerOptions) -> Result<String> {
        let target = options.target.clone().unwrap_or_else(|| flags::default_target(self.ptx));
        let assemble = |text: &str| ptxas.assemble(text, &target, &options.options);
        let inquiry = match Inquiry::new(self.ptx, self.entry) {
            // What is not modelled may not even be PTX, and then ptxas knows better why.
            Err(ours) if ours.kind == ErrorKind::NotModelled => {
                return Err(match assemble(&Inquiry::plain_text(self.ptx)) {
                    Err(theirs) if !theirs.is::<ToolError>() => anyhow!("{ours}; {theirs}"),
                    _ => ours.into(),
                });
            }
            inquiry => inquiry?,
        };
        let cubin = assemble(&inquiry.assembler_input()?)?;
        let assembler =
            Assembler { version: ptxas.0.version()?, target, options: options.options.join(" ") };
        self.read(inquiry, &cubin, &assembler)
    }

    /// The key of the decisions that these `parts` lead to.
    fn key(&self, parts: &[&[u8]]) -> Key {
        let lister =
            Program::installed("nvdisasm", self.packages).next().map(|program| program.stamp());
        let reader = format!("{READER} {:?} {lister:?}", self.entry);
        Key::of([reader.as_bytes(), self.ptx.as_bytes()].into_iter().chain(parts.iter().copied()))
    }

    fn with(&self, comment: &str) -> String {
        match comment {
            "" => self.ptx.into(),
            _ => format!("{}\n{comment}\n", self.ptx),
        }
    }

    fn read(&self, inquiry: Inquiry, cubin: &[u8], assembler: &Assembler) -> Result<String> {
        self.answer(inquiry, cubin, assembler).map(comment)
    }

    /// The decisions in some machine code; `None` if nothing can list that.
    fn answer<'a>(
        &self,
        inquiry: Inquiry<'a>,
        cubin: &[u8],
        assembler: &Assembler,
    ) -> Result<Option<Answer<'a>>> {
        let mut listers = Program::installed("nvdisasm", self.packages).peekable();
        if listers.peek().is_none() {
            return Ok(None);
        } else if !inquiry.needs_listing() {
            return Ok(Some(inquiry.answer(assembler, None)?));
        }
        // One that is older than the machine code cannot read it, but another may.
        let mut failure = None;
        for nvdisasm in listers {
            let ended = nvdisasm.run(&["-c", "-gp", "input.cubin"], &[("input.cubin", cubin)])?;
            if ended.succeeded {
                let answer =
                    inquiry.answer(assembler, Some(&String::from_utf8_lossy(&ended.output)));
                return Ok(Some(answer.map_err(|error| nvdisasm.failed(error))?));
            }
            failure.get_or_insert(nvdisasm.failed(ended.messages));
        }
        failure.map_or(Ok(None), |failure| Err(failure.into()))
    }
}

/// It is empty if the decisions could not be read.
fn comment(answer: Option<Answer>) -> String {
    answer.map(|answer| answer.to_string()).unwrap_or_default()
}
