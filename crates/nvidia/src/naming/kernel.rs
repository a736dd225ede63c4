//! From a kernel's source, in CUDA C++ or in PTX, to a kernel that is replayed.

use anyhow::{Result, anyhow, ensure};
use mufu_function::Origin;
use mufu_replay::{Kernel, Reading};

use super::flags;
use crate::nvrtc::{Nvrtc, Product};

/// A kernel, with what made it.
pub struct CompiledKernel {
    pub kernel: Kernel,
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

    pub(super) fn compile(
        &self,
        nvrtc: impl FnOnce() -> Result<Nvrtc>,
        users_flags: &[String],
        reading: &Reading,
    ) -> Result<CompiledKernel> {
        let (ptx, compiler) = if self.is_ptx() {
            ensure!(
                users_flags.is_empty(),
                "PTX is compiled already, so NVRTC's flags cannot change it"
            );
            (self.text.into(), None)
        } else {
            let (nvrtc, code) = (nvrtc()?, format!("#line 1 {:?}\n{}\n", self.file, self.text));
            // Warnings would crowd an error's message.
            let all_flags = [flags::with_target(users_flags), vec!["-w".into()]].concat();
            let ptx = nvrtc.compile(&code, &all_flags, Product::Ptx);
            let ptx = ptx.map_err(|log| anyhow!("{nvrtc} could not compile the kernel:\n{log}"))?;
            (
                String::from_utf8_lossy(&ptx).trim_end_matches('\0').to_owned(),
                Some(nvrtc.to_string()),
            )
        };
        let kernel = Kernel::load(&ptx, self.entry, reading)?;
        let origin = Origin::new(compiler, users_flags.into(), reading, kernel.places());
        Ok(CompiledKernel { kernel, ptx, origin })
    }
}
