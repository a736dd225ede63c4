//! From a module's source, in CUDA C++ or in PTX, to kernels that are replayed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use mufu_function::Origin;
use mufu_replay::{CppName, Device, Entry, Hazard, Inquiry, Kernel, Module, Reading, Variable};

use super::declared::{Declared, Probe};
use super::lines;
use crate::assembler::{Cubin, Subject};
use crate::compiler::Compiler;
use crate::flags::{self, AssemblerOptions};
use crate::unit::TranslationUnit;

/// A kernel, with what made it.
pub struct CompiledKernel {
    pub kernel: Kernel,
    /// What each of its parameters is.
    pub declared: Vec<Declared>,
    /// With the assembler's decisions, if those were read.
    pub ptx: String,
    pub origin: Origin,
    unit: Option<Arc<TranslationUnit>>,
}

impl CompiledKernel {
    /// A sentence for each of a launch's hazards, with its lines of source. Those at the same lines are one.
    pub fn in_words(&self, hazards: &[Hazard]) -> Vec<String> {
        lines::in_words(hazards, (&self.kernel, &self.ptx), self.unit.as_deref())
    }
}

/// A module on a device, whose kernels are loaded as they are asked for.
pub struct CompiledModule {
    pub module: Module,
    pub ptx: String,
    /// `None` if the source was PTX.
    unit: Option<Arc<TranslationUnit>>,
    /// What each of its name expressions became.
    lowered: Vec<String>,
    packages: Vec<PathBuf>,
    users_flags: Vec<String>,
    reading: Reading,
}

/// Where a module goes, and what it must have.
#[derive(Default)]
pub struct Loading<'a> {
    pub device: Device,
    /// C++ expressions for kernels and variables, such as `scale<float>`.
    pub name_expressions: Vec<String>,
    /// The addresses that some variables had on a card.
    pub placed: &'a [(&'a str, u64)],
}

pub struct KernelSource<'a> {
    /// What the compiler's messages call it.
    pub file: &'a str,
    pub text: &'a str,
    /// It may be left out if the source has one kernel.
    pub entry: Option<&'a str>,
    /// Whether `file` is the text's path, so that it can include the files beside it.
    pub is_on_disk: bool,
}

impl KernelSource<'_> {
    /// Every module of PTX starts with this directive, and no line of C++ does.
    pub fn is_ptx(&self) -> bool {
        let mut rests =
            self.text.lines().filter_map(|line| line.trim_start().strip_prefix(".version"));
        // A structure's initializer may have `.version = 3`.
        rests.any(|rest| {
            !rest.contains(['=', '{', '(']) || rest.trim_start().starts_with(char::is_numeric)
        })
    }

    /// Its PTX, with the decisions in the machine code that another compiler built from it.
    pub(super) fn decided_as(&self, cubin: &Cubin, packages: &[PathBuf]) -> Result<String> {
        Subject { ptx: self.text, entry: Entry::Kernel(self.entry), packages }.by_cubin(cubin)
    }

    pub(super) fn compile(
        &self,
        compiler: impl FnOnce() -> Result<Compiler>,
        (packages, users_flags, reading): (&[PathBuf], &[String], &Reading),
        Loading { device, name_expressions, placed }: Loading,
    ) -> Result<CompiledModule> {
        let (ptx, lowered, unit) = if self.is_ptx() {
            ensure!(
                name_expressions.is_empty(),
                "PTX is compiled already, so it takes no name expressions"
            );
            AssemblerOptions::for_ptx("PTX", users_flags)?;
            (self.text.into(), Vec::new(), None)
        } else {
            let code = format!("#line 1 {:?}\n{}\n", self.file, self.text);
            // Warnings would crowd an error's message.
            let mut all_flags =
                [flags::with_target(&flags::with_absolute_folders(users_flags)), vec!["-w".into()]]
                    .concat();
            if self.is_on_disk {
                all_flags.insert(0, flags::including_beside(Path::new(self.file))?);
            }
            let request = (code, all_flags, name_expressions);
            let (unit, compiled) =
                TranslationUnit::compile((compiler()?, packages), "kernel", request)?;
            (compiled.ptx, compiled.lowered, Some(Arc::new(unit)))
        };
        let module = Module::load(&device, &ptx, placed)?;
        let (packages, users_flags, reading) =
            (packages.into(), users_flags.into(), reading.clone());
        let whole = CompiledModule { module, ptx, unit, lowered, packages, users_flags, reading };
        match self.entry {
            Some(entry) => Ok(whole.with_instance(entry)?.unwrap_or(whole)),
            None => Ok(whole),
        }
    }
}

impl CompiledModule {
    /// The kernel with a name, which may be one of the name expressions. It may be left out if there is one kernel.
    pub fn kernel(&self, name: Option<&str>) -> Result<CompiledKernel> {
        if let Some(name) = name
            && let Some(other) = self.with_instance(name)?
        {
            ensure!(
                self.own_variables().next().is_none(),
                "{name:.80} is not compiled yet, and would not share the module's variables; \
                 put it among the name expressions"
            );
            return other.kernel(Some(name));
        }
        let Self { module, unit, packages, users_flags, reading, .. } = self;
        let name = name.map(|name| self.name_in_ptx(name));
        let subject = Subject { ptx: &self.ptx, entry: Entry::Kernel(name), packages };
        let ptx = match unit {
            Some(unit) => subject.by_compiler(unit, None)?,
            None => subject.by_ptxas(
                &AssemblerOptions::for_ptx("PTX", users_flags)?,
                !users_flags.is_empty(),
            )?,
        };
        let kernel = Kernel::load_in(module, &ptx, name, reading)?;
        let in_source =
            unit.as_deref().and_then(|TranslationUnit { compiler, source, flags, .. }| {
                Probe { compiler, code: source, flags, ptx: Some(&ptx) }.kernel(kernel.name())
            });
        let declared = in_source
            .filter(|declared| declared.len() == kernel.parameters().len())
            .unwrap_or_else(|| kernel.parameters().iter().map(Declared::in_ptx).collect());
        let compiler = unit.as_ref().map(|unit| unit.compiler.to_string());
        let origin = Origin::new(compiler, users_flags.clone(), reading, kernel.assembly());
        Ok(CompiledKernel { kernel, declared, ptx, origin, unit: unit.clone() })
    }

    /// The variable with a name in PTX or in C++, which may be one of the name expressions.
    pub fn variable(&self, name: &str) -> Result<&Variable> {
        let (name, all) = (self.name_in_ptx(name), || self.module.variables());
        let found = all()
            .find(|each| each.name == name)
            .or_else(|| all().find(|each| CppName::of(&each.name).name == name));
        found.with_context(|| {
            let own = Vec::from_iter(self.own_variables().take(20));
            let listed = if own.is_empty() {
                "it has none".into()
            } else {
                format!("it has {}", own.join(", "))
            };
            format!("the module has no variable named {name:.80}; {listed}")
        })
    }

    /// Without those of the compiler and of its headers.
    fn own_variables(&self) -> impl Iterator<Item = String> {
        let names = self.module.variables().map(|each| CppName::of(&each.name).name);
        names.filter(|name| !name.starts_with(['$', '_']) && !name.contains("cuda::"))
    }

    fn has_kernel(&self, name: &str) -> bool {
        self.name_in_ptx(name) != name || Inquiry::has(&self.ptx, Entry::Kernel(Some(name)))
    }

    /// The same source with one more name expression, if that names no kernel yet, and has a template's arguments or parameters.
    /// Nothing may have needed that instance yet, or the types may be spelled in another way.
    fn with_instance(&self, name: &str) -> Result<Option<Self>> {
        let Some(unit) =
            self.unit.as_ref().filter(|_| name.contains(['<', '(']) && !self.has_kernel(name))
        else {
            return Ok(None);
        };
        let expressions = [&unit.name_expressions[..], &[as_expression(name)]].concat();
        let request = (unit.source.clone(), unit.flags.clone(), expressions);
        let tools = (unit.compiler.clone(), &self.packages[..]);
        let (unit, compiled) =
            TranslationUnit::compile(tools, "kernel", request).map_err(|why| {
                let listed = Inquiry::new(&self.ptx, Entry::Kernel(Some(name))).err();
                anyhow!("{}\n{why}", listed.map(|error| error.to_string()).unwrap_or_default())
            })?;
        Ok(Some(Self {
            module: Module::load(self.module.device(), &compiled.ptx, &[])?,
            ptx: compiled.ptx,
            unit: Some(Arc::new(unit)),
            lowered: compiled.lowered,
            packages: self.packages.clone(),
            users_flags: self.users_flags.clone(),
            reading: self.reading.clone(),
        }))
    }

    fn name_in_ptx<'a>(&'a self, name: &'a str) -> &'a str {
        let expressions = self.unit.iter().flat_map(|unit| &unit.name_expressions);
        expressions
            .zip(&self.lowered)
            .find(|(expression, _)| **expression == name || **expression == as_expression(name))
            .map_or(name, |(_, lowered)| lowered)
    }
}

/// `add(float *)` becomes a cast, which is how C++ picks an overload.
fn as_expression(name: &str) -> String {
    match name.trim_end().strip_suffix(')').and_then(|rest| rest.split_once('(')) {
        Some((function, parameters)) => format!("(void (*)({parameters})){function}"),
        None => name.into(),
    }
}
