//! From a kernel's source, in CUDA C++ or in PTX, to a kernel that is replayed.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use mufu_function::Origin;
use mufu_replay::{Entry, Kernel, Reading};

use super::declared::{Declared, Probe};
use crate::assembler::{Cubin, Subject};
use crate::flags::{self, AssemblerOptions};
use crate::nvrtc::Nvrtc;

/// A kernel, with what made it.
pub struct CompiledKernel {
    pub kernel: Kernel,
    /// What each of its parameters is.
    pub declared: Vec<Declared>,
    /// With the assembler's decisions, if those were read.
    pub ptx: String,
    pub origin: Origin,
}

pub struct KernelSource<'a> {
    /// What the compiler's messages call it.
    pub file: &'a str,
    pub text: &'a str,
    /// It may be left out if the source has one kernel.
    pub entry: Option<&'a str>,
}

impl KernelSource<'_> {
    /// Every module of PTX starts with this directive, and no line of C++ does.
    pub fn is_ptx(&self) -> bool {
        self.text.lines().any(|line| line.trim_start().starts_with(".version"))
    }

    fn subject<'a>(&'a self, ptx: &'a str, packages: &'a [PathBuf]) -> Subject<'a> {
        Subject { ptx, entry: Entry::Kernel(self.entry), packages }
    }

    /// Its PTX, with the decisions in the machine code that another compiler built from it.
    pub(super) fn decided_as(&self, cubin: &Cubin, packages: &[PathBuf]) -> Result<String> {
        self.subject(self.text, packages).by_cubin(cubin)
    }

    pub(super) fn compile(
        &self,
        nvrtc: impl FnOnce() -> Result<Nvrtc>,
        packages: &[PathBuf],
        users_flags: &[String],
        reading: &Reading,
    ) -> Result<CompiledKernel> {
        let (ptx, compilation) = if self.is_ptx() {
            let options = AssemblerOptions::for_ptx("PTX", users_flags)?;
            (self.subject(self.text, packages).by_ptxas(&options, !users_flags.is_empty())?, None)
        } else {
            let (nvrtc, code) = (nvrtc()?, format!("#line 1 {:?}\n{}\n", self.file, self.text));
            // Warnings would crowd an error's message.
            let all_flags = [flags::with_target(users_flags), vec!["-w".into()]].concat();
            let compiled = nvrtc.compile(&code, &all_flags);
            let compiled =
                compiled.map_err(|log| anyhow!("{nvrtc} could not compile the kernel:\n{log}"))?;
            let ptx =
                self.subject(&compiled.ptx, packages).by_nvrtc(&nvrtc, &code, &all_flags, None)?;
            (ptx, Some((nvrtc, code, all_flags)))
        };
        let kernel = Kernel::load(&ptx, self.entry, reading)?;
        let compiler = compilation.as_ref().map(|(nvrtc, ..)| nvrtc.to_string());
        let in_source = compilation.as_ref().and_then(|(nvrtc, code, flags)| {
            Probe { nvrtc, code, flags, ptx: Some(&ptx) }.kernel(kernel.name())
        });
        let declared = in_source
            .filter(|declared| declared.len() == kernel.parameters().len())
            .unwrap_or_else(|| kernel.parameters().iter().map(Declared::in_ptx).collect());
        let origin = Origin::new(compiler, users_flags.into(), reading, kernel.assembly());
        Ok(CompiledKernel { kernel, declared, ptx, origin })
    }
}
