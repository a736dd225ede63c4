//! The report on CUDA's library: each one-operand f32 function, with and without fast math.

mod page;
mod sweep;

use std::path::Path;

use anyhow::{Context, Result};
use mufu::Simulator;
use mufu_analysis::Progress;
use mufu_analysis::accuracy::LIBRARY;
use mufu_function::Model;
use mufu_pages::Provenance;
use mufu_toolkit::{FAST_MATH, Naming};
use serde::Deserialize;
use serde_json::{Value, json};
use sweep::Sweep;

use crate::stored;

pub struct Library<'a> {
    simulator: Simulator<'a>,
    names: Vec<&'static str>,
    every: u64,
    resumes: bool,
}

impl<'a> Library<'a> {
    /// With no `names`, it covers every function. If it `resumes`, it keeps each sweep in its folder
    /// that has the same compiler and at least as many inputs.
    pub fn new(
        simulator: Simulator<'a>,
        names: &[String],
        every: u64,
        resumes: bool,
    ) -> Result<Self> {
        let all = LIBRARY.map(|entry| entry.0);
        let known = |name: &String| {
            let found = all.into_iter().find(|known| known == name);
            found.with_context(|| format!("the report has no `{name}`; it has {}", all.join(", ")))
        };
        let names = if names.is_empty() {
            all.into()
        } else {
            names.iter().map(known).collect::<Result<_>>()?
        };
        Ok(Self { simulator, names, every, resumes })
    }

    /// The inputs that [`write`](Self::write) reports to its progress.
    pub fn inputs(&self) -> u64 {
        2 * self.names.len() as u64 * sweep::domain(self.every).inputs()
    }

    /// Writes the page after each sweep, so that a run that is stopped loses little, and returns
    /// the figures. The sweeps with fast math come last.
    pub fn write(&self, folder: &Path, made_by: &Provenance, progress: Progress) -> Result<Value> {
        let earlier = if self.resumes { stored::read_folder(folder)? } else { None };
        let earlier =
            earlier.map(|figures| Vec::<Sweep>::deserialize(&figures["sweeps"])).transpose();
        let mut sweeps = earlier
            .context("the folder's figures are not those of the library")?
            .unwrap_or_default();
        let (naming, mut figures) = (Naming::default(), Value::Null);
        for (fast_math, name) in [false, true]
            .into_iter()
            .flat_map(|fast| self.names.iter().map(move |name| (fast, *name)))
        {
            let flags = Vec::from_iter(fast_math.then(|| FAST_MATH.to_owned()));
            // Alone, a name such as exp2f would be an operation of the catalog.
            let function = &*naming.find_as(&format!("{name}(x)"), "f32", &flags)?;
            let compiler =
                function.identity.origin.as_ref().and_then(|origin| origin.compiler.as_ref());
            let is_same = |sweep: &Sweep| sweep.function == name && sweep.fast_math == fast_math;
            let serves = |sweep: &Sweep| {
                is_same(sweep)
                    && sweep.every <= self.every
                    && Some(&sweep.compiler) == compiler
                    && sweep.rom == made_by.rom
            };
            if sweeps.iter().any(serves) {
                progress(sweep::domain(self.every).inputs());
            } else {
                let model = Model { simulator: self.simulator, function };
                let sweep =
                    Sweep::run(model, name, &made_by.rom, self.every, progress).context(name)?;
                sweeps.retain(|sweep| !is_same(sweep));
                sweeps.push(sweep);
            }
            sweeps.sort_by_key(|sweep| {
                (LIBRARY.iter().position(|entry| entry.0 == sweep.function), sweep.fast_math)
            });
            let mut page = page::build(&sweeps)?;
            page.sign(made_by);
            page.save(folder)?;
            figures = json!({"version": stored::VERSION, "made_by": made_by, "sweeps": sweeps});
            stored::write(folder, &figures)?;
        }
        Ok(figures)
    }
}
