//! From what a user types to a function.

mod compile;
mod declared;
mod kernel;
mod library;
mod lines;
mod scan;
mod source;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail, ensure};
use compile::Compilation;
pub use declared::Declared;
use declared::Probe;
pub use kernel::{CompiledKernel, CompiledModule, KernelSource, Loading};
use mufu::Layer;
use mufu_files::read_text;
use mufu_formula::Formula;
use mufu_function::{Function, PtxHeader, Replay, Truths};
use mufu_replay::{Entry, ErrorKind, Options, Reading, Type, instruction_ptx, limits};
use source::Source;

use crate::assembler::{Cubin, Subject};
use crate::compiler::{Compiler, asks_for_nvcc};
use crate::flags::{self, AssemblerOptions};
use crate::nvcc::Nvcc;
use crate::nvrtc::Nvrtc;

/// The types that a function's operands and result can be given.
pub const FLOAT_TYPES: [&str; 4] = ["f32", "f64", "f16", "bf16"];
const CUDA_LIMIT_MB: u64 = 4;

/// The choices that go with a function's text.
#[derive(Clone, Default)]
pub struct Naming {
    float: Option<Type>,
    flags: Vec<String>,
    reading: Reading,
    packages: Vec<PathBuf>,
    nvrtc: OnceLock<Nvrtc>,
    needs_nvcc: bool,
}

impl Naming {
    /// `float` is one of [`FLOAT_TYPES`], and `flags` are NVRTC's.
    pub fn new(float: Option<&str>, flags: &[String], reading: Option<&str>) -> Result<Self> {
        let named = |name: &str| {
            let float = Type::named(name).filter(|_| FLOAT_TYPES.contains(&name));
            float.with_context(|| {
                format!("{name:?} is not one of the types {}", FLOAT_TYPES.join(", "))
            })
        };
        flags::check_target(flags)?;
        Ok(Self {
            float: float.map(named).transpose()?,
            flags: flags::normalized(flags),
            reading: reading.unwrap_or_default().parse()?,
            ..Self::default()
        })
    }

    /// Looks for NVIDIA's tools in these folders of Python packages first.
    #[must_use]
    pub fn searching(self, packages: Vec<PathBuf>) -> Self {
        Self { packages, ..self }
    }

    /// Compiles with a card's NVRTC, if one is given, so that the model and the card run the same library.
    #[must_use]
    pub fn compiling_with(self, nvrtc: Option<&Nvrtc>) -> Self {
        Self { nvrtc: nvrtc.map_or(self.nvrtc, |nvrtc| nvrtc.clone().into()), ..self }
    }

    /// Compiles with nvcc, even where NVRTC could serve.
    #[must_use]
    pub fn by_nvcc(self, needs_nvcc: bool) -> Self {
        Self { needs_nvcc, ..self }
    }

    /// The same choices, with one more of NVRTC's flags.
    #[must_use]
    pub fn with_flag(&self, flag: &str) -> Self {
        Self { flags: [&self.flags[..], &[flag.into()]].concat(), ..self.clone() }
    }

    /// The function that a text names with this type and these flags, in place of its own choices.
    pub fn find_as(&self, text: &str, float: &str, flags: &[String]) -> Result<Arc<Function>> {
        let (packages, nvrtc) = (self.packages.clone(), self.nvrtc.clone());
        let other = Self { packages, nvrtc, ..Self::new(Some(float), flags, None)? };
        let function = other.find(text);
        // Looking for NVRTC is slow, so what was found is kept.
        if let Some(nvrtc) = other.nvrtc.into_inner() {
            self.nvrtc.get_or_init(|| nvrtc);
        }
        function
    }

    pub fn kernel(&self, source: &KernelSource) -> Result<CompiledKernel> {
        self.module(source, Loading::default())?.kernel(source.entry)
    }

    pub fn module(&self, source: &KernelSource, loading: Loading) -> Result<CompiledModule> {
        let compiler = || self.compiler_for(if source.is_on_disk { source.text } else { "" });
        source.compile(compiler, (&self.packages, &self.flags, &self.reading), loading)
    }

    /// A kernel's PTX, with the decisions in the machine code that another compiler built from it.
    pub fn decided_as(&self, source: &KernelSource, cubin: &Cubin) -> Result<String> {
        source.decided_as(cubin, &self.packages)
    }

    /// Loads a device function from PTX, with the assembler's decisions.
    pub fn replay(&self, mut replay: Replay) -> Result<Arc<Function>> {
        let header = PtxHeader::of(&replay.ptx)?;
        let own_flags = header.as_ref().map_or(&[][..], |header| &header.flags);
        let options = match self.flags.is_empty() {
            true => AssemblerOptions::in_a_file(own_flags),
            false => AssemblerOptions::for_ptx("it", &self.flags)?,
        };
        let name = replay.options.name.as_ref().or(header.as_ref().map(|header| &header.function));
        let entry = Entry::Function(name.map(String::as_str));
        let subject = Subject { ptx: &replay.ptx, entry, packages: &self.packages };
        replay.ptx = subject.by_ptxas(&options, !self.flags.is_empty())?.into();
        replay.load()
    }

    /// The function that a text names: an operation of the catalog, a function of CUDA's library, an
    /// instruction, a file, an expression or a body.
    pub fn find(&self, text: &str) -> Result<Arc<Function>> {
        let text = text.trim();
        if let Some((path, name)) = file_and_name(text) {
            return self.in_file(text, path, name);
        }
        match (mufu::find(text), library::find(text)) {
            (Ok(op), _) => self.in_catalog(op),
            (_, Some(entry)) => self.compiled(text, Source::library(&entry, self.float)),
            (Err(unknown), _) if is_bare_name(text) => self.instruction(text, &unknown.to_string()),
            _ => self.compiled(text, Source::inline(text, self.float)),
        }
    }

    /// Whether a text is a bare name that stands for nothing. This compiles and reads nothing.
    pub fn is_unknown_name(text: &str) -> bool {
        let is_known = mufu::find(text).is_ok()
            || library::find(text).is_some()
            || instruction_ptx(text).is_ok();
        is_bare_name(text) && file_and_name(text).is_none() && !is_known
    }

    fn in_catalog(&self, op: &mufu::Operation) -> Result<Arc<Function>> {
        let keeps_type = self.float.is_none_or(|float| float.to_string() == op.format.name());
        // Flags change an intrinsic, but no instruction.
        let intrinsic = library::find(op.name).filter(|_| op.layer == Layer::Cuda);
        if let Some(entry) = intrinsic.filter(|_| !keeps_type || !self.flags.is_empty()) {
            return self.compiled(op.name, Source::library(&entry, self.float));
        }
        let advice = op.aliases.iter().find(|alias| library::find(alias).is_some());
        let advice =
            advice.map(|alias| format!("; for CUDA's library function, write '{alias}(x)'"));
        ensure!(
            keeps_type,
            "{op} is an instruction on {}, so it takes no other type{}",
            op.format,
            advice.unwrap_or_default()
        );
        ensure!(
            self.reading == Reading::default(),
            "no rule decides anything in {op}, so it has no other reading"
        );
        Ok(mufu_function::find(op.name)?)
    }

    fn instruction(&self, opcode: &str, nearest: &str) -> Result<Arc<Function>> {
        let (ptx, signature) = instruction_ptx(opcode).map_err(|error| match error.kind {
            ErrorKind::NotModelled if !opcode.contains('.') => match library::usual_form(opcode) {
                Some(form) => anyhow!(
                    "`{opcode}` has several forms, with different bits; give one as a formula, such as '{form}'"
                ),
                None => anyhow!("`{opcode}`: {nearest}{}", library::advice(opcode)),
            },
            ErrorKind::NotModelled => anyhow!("{error}; {nearest}"),
            _ => error.into(),
        })?;
        if let Some(float) = self.float.filter(|float| {
            !signature.operands.contains(float) && !signature.results.contains(float)
        }) {
            bail!("{opcode} names its own types, so it cannot be given {float}");
        }
        let ports = |types: &[Type], names: &[&str]| {
            names.iter().zip(types).map(|(&name, ty)| (name.into(), ty.to_string())).collect()
        };
        let operands: &[_] =
            if signature.operands.len() == 1 { &["x"] } else { &["a", "b", "c", "d"] };
        let header = PtxHeader {
            version: PtxHeader::VERSION,
            function: "instruction".into(),
            operands: ports(&signature.operands, operands),
            results: ports(&signature.results, &["y"]),
            compiler: None,
            flags: Vec::new(),
        };
        let (ptx, options) = (header.before(&ptx)?.into(), self.options(None, None));
        let formula = Formula::of_name(opcode, signature.operands.len());
        let truths = formula.map_or_else(Truths::default, |formula| Truths::Known(vec![formula]));
        let (name, arguments) = (opcode.into(), opcode.into());
        // Flags change no instruction.
        let plain = Self { flags: Vec::new(), ..self.clone() };
        plain.replay(Replay { name, arguments, ptx, options, truths, ..Replay::default() })
    }

    fn in_file(&self, text: &str, path: &Path, name: Option<&str>) -> Result<Arc<Function>> {
        let named = || path.display().to_string();
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ptx")) {
            let code = read_text(path, CUDA_LIMIT_MB)?;
            let mut source = Source::file(path, &code, name, self.float).with_context(named)?;
            let flags = [flags::with_target(&self.flags), source.flags.clone()].concat();
            let probe = |compiler: &Compiler| {
                Probe { compiler, code: &source.prelude, flags: &flags, ptx: None }
                    .first_of(&source.pointers)
            };
            let mut compiler = self.compiler_for(&code)?;
            let mut declared = probe(&compiler);
            if declared.is_none() {
                let flags = [&flags[..], &["-w".into()]].concat();
                let request = (&*source.prelude, &flags[..], &[][..]);
                compiler = compiler.or_nvcc(&self.packages, "function", request)?.0;
                declared = probe(&compiler);
            }
            declared
                .iter()
                .try_for_each(|declared| source.take_types(declared, self.float))
                .with_context(named)?;
            // A mistake in the source leaves no answer either, so the compiler's message comes first.
            let function = self.compiled_by(compiler, text, source)?;
            ensure!(
                declared.is_some(),
                "{text}: the compiler cannot tell which types it takes; call it from a plain function, and name that"
            );
            return Ok(function);
        }
        let ptx = read_text(path, limits::TEXT_BYTES as u64 >> 20)?.into();
        let (arguments, options) =
            (flags::arguments(text, self.float, &self.flags), self.options(name, self.float));
        self.replay(Replay { name: text.into(), arguments, ptx, options, ..Replay::default() })
            .with_context(named)
    }

    fn options(&self, name: Option<&str>, float: Option<Type>) -> Options {
        let mut options = Options::default();
        (options.name, options.float, options.reading) =
            (name.map(Into::into), float, self.reading.clone());
        options
    }

    /// The one to try first, given the text of the user's file if there is one.
    fn compiler_for(&self, file: &str) -> Result<Compiler> {
        if self.needs_nvcc || asks_for_nvcc(file) {
            match Nvcc::find(&self.packages) {
                Err(_) if !self.needs_nvcc => (),
                found => return Ok(Compiler::Nvcc(found?)),
            }
        }
        let nvrtc = self.nvrtc.get().cloned().map_or_else(|| Nvrtc::find(&self.packages), Ok)?;
        Ok(self.nvrtc.get_or_init(|| nvrtc).clone().into())
    }

    fn compiled(&self, text: &str, source: Source) -> Result<Arc<Function>> {
        self.compiled_by(self.compiler_for("")?, text, source)
    }

    fn compiled_by(&self, compiler: Compiler, text: &str, source: Source) -> Result<Arc<Function>> {
        Arc::new(Compilation {
            compiler,
            packages: self.packages.clone(),
            text: text.into(),
            source,
        })
        .function(&self.flags, self.options(None, None))
    }
}

fn is_bare_name(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c)) && !scan::is_arithmetic(text)
}

/// The parts of `act.cu:gelu`, if the text names a file.
fn file_and_name(text: &str) -> Option<(&Path, Option<&str>)> {
    let lowered = text.to_ascii_lowercase();
    let ends =
        [".cu", ".cuh", ".ptx"].into_iter().flat_map(|extension| lowered.rmatch_indices(extension));
    ends.map(|(at, extension)| text.split_at(at + extension.len())).find_map(|(path, rest)| {
        let is_name =
            |name: &&str| name.chars().all(|c| c.is_alphanumeric() || "_$:<>, ".contains(c));
        let name =
            if rest.is_empty() { None } else { Some(rest.strip_prefix(':').filter(is_name)?) };
        Some((Path::new(path), name.filter(|name| !name.is_empty())))
    })
}
