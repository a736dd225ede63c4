//! One launch: from its files to its results.

use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::mpsc::{RecvTimeoutError, channel};

use anyhow::{Context, Result, bail, ensure};
use mufu::Simulator;
use mufu_analysis::BufferComparison;
use mufu_analysis::explain::explain_element;
use mufu_files::array::{Layout, Writer};
use mufu_files::launch::{Buffer, LaunchFile};
use mufu_files::progress::LaunchBar;
use mufu_files::{read_text, say};
use mufu_numbers::Type;
use mufu_program::print_json;
use mufu_replay::{Launch, limits};
use mufu_toolkit::{CompiledKernel, CompiledModule, KernelSource, Loading, Naming};
use serde_json::json;

use super::options::Args;
use super::outcome::Outcome;
use super::{arguments, stored};
use crate::output::print_note;

/// A launch that is ready to run.
pub struct Job<'a> {
    file: &'a str,
    compiled: CompiledKernel,
    launch: Launch<'static>,
    buffers: Vec<Buffer>,
    /// The name and the layout of each buffer's file; `None` for an argument that is no array.
    outputs: Vec<Option<(String, Layout)>>,
    recorded: Vec<Buffer>,
    records_a_change: bool,
}

impl<'a> Job<'a> {
    pub fn recorded(file: &'a str, naming: &Naming) -> Result<Self> {
        let LaunchFile { ptx, call, mut before, after, records_a_change } =
            LaunchFile::read(Path::new(file))?;
        let source = KernelSource { file, text: &ptx, entry: Some(&call.entry), is_on_disk: false };
        ensure!(source.is_ptx(), "{file}: its tensor named ptx is not PTX");
        let address = |buffer: usize| Some((*call.addresses.get(buffer)?)?.0);
        let placed =
            call.variables.iter().filter_map(|(name, &buffer)| Some((&**name, address(buffer)?)));
        let loading = Loading { placed: &Vec::from_iter(placed), ..Loading::default() };
        let module = naming.module(&source, loading).with_context(|| file.to_owned())?;
        let compiled = module.kernel(source.entry).with_context(|| file.to_owned())?;
        let arguments = stored::arguments(&compiled.kernel, &call.args, &mut before)
            .with_context(|| file.to_owned())?;
        let mut launch = Launch::new(call.grid, call.block, arguments);
        (launch.shared_bytes, launch.cluster, launch.is_cooperative) =
            (call.shared, call.cluster, call.cooperative);
        launch.addresses = (0..before.len()).map(address).collect();
        for (name, &buffer) in &call.variables {
            let own = variable_address(&module, name, &before[buffer])
                .with_context(|| file.to_owned())?;
            let is_placed =
                launch.addresses[buffer].replace(own).is_none_or(|recorded| recorded == own);
            ensure!(is_placed, "{file}: the variable {name:.80} must have its name in the PTX");
        }
        let output = |(index, buffer): (usize, &Buffer)| {
            Some((format!("buffer{index}.npy"), Layout::flat(buffer.elements().len() as u64)))
        };
        let outputs = after.iter().enumerate().map(output).collect();
        Ok(Self {
            file,
            compiled,
            launch,
            buffers: before,
            outputs,
            recorded: after,
            records_a_change,
        })
    }

    pub fn typed(args: &'a Args, naming: &Naming) -> Result<Self> {
        let file = &args.words[0];
        let text = read_text(Path::new(file), limits::TEXT_BYTES as u64 >> 20)?;
        let grid =
            args.grid.context("a kernel needs --grid; a recorded launch is a .safetensors file")?;
        let source =
            KernelSource { file, text: &text, entry: args.entry.as_deref(), is_on_disk: true };
        // Source lines are worth their place in the PTX only when they will be shown.
        let with_lines =
            (args.explain.is_some() && !source.is_ptx()).then(|| naming.with_flag("-lineinfo"));
        let module = with_lines.as_ref().unwrap_or(naming).module(&source, Loading::default());
        let module = module.with_context(|| file.clone())?;
        let compiled = module.kernel(source.entry).with_context(|| file.clone())?;
        let block =
            args.block.or(compiled.kernel.required_block()).context("the kernel needs --block")?;
        let (arguments, arrays) = arguments::typed(&compiled, &args.words[1..])?;
        let mut launch = Launch::new(grid, block, arguments);
        (launch.shared_bytes, launch.cluster, launch.is_cooperative) =
            (args.shared.unwrap_or(0), args.cluster, args.cooperative);
        let (mut buffers, mut outputs): (Vec<_>, Vec<_>) = (arrays.into_iter().enumerate())
            .map(|(index, array)| match array {
                Some(array) => (array.buffer, Some((format!("arg{index}.npy"), array.layout))),
                None => (Buffer { ty: Type::F32, bytes: Vec::new() }, None),
            })
            .collect();
        launch.addresses = vec![None; buffers.len()];
        for (name, text) in &args.variable {
            let array = arguments::array(text)
                .and_then(|array| array.context("it needs an array, such as f32:FILE"));
            let array = array.with_context(|| format!("--variable {name}"))?;
            let address = Some(variable_address(&module, name, &array.buffer)?);
            ensure!(!launch.addresses.contains(&address), "--variable {name} is given twice");
            launch.addresses.push(address);
            buffers.push(array.buffer);
            let stem = name.replace(|c: char| !c.is_alphanumeric(), "_");
            outputs.push(Some((format!("{stem}.npy"), array.layout)));
        }
        Ok(Self {
            file,
            compiled,
            launch,
            buffers,
            outputs,
            recorded: Vec::new(),
            records_a_change: false,
        })
    }

    pub fn run(&mut self, simulator: Simulator, is_checked: bool, json: bool) -> Result<Outcome> {
        let (CompiledKernel { kernel, origin, .. }, mut printed) = (&self.compiled, String::new());
        (self.launch.threads, self.launch.is_checked) = (rayon::current_num_threads(), is_checked);
        let mut bytes: Vec<_> =
            self.buffers.iter_mut().map(|buffer| &mut buffer.bytes[..]).collect();
        let (done, mut launch) = (AtomicU64::new(0), self.launch.clone());
        launch.progress = Some(&done);
        let bar = LaunchBar::new(kernel.name(), launch.grid, &done);
        let report = showing(bar, || kernel.launch(simulator, &launch, &mut bytes, &mut printed));
        if report.is_err() && !json {
            printed.lines().try_for_each(|line| say!("{line}"))?;
        }
        let report = report?;
        let notes = report
            .notes
            .iter()
            .map(ToString::to_string)
            .chain(self.compiled.in_words(&report.hazards));
        let notes = origin.doubt.iter().cloned().chain(notes).collect();
        let pairs = self.buffers.iter().zip(&self.recorded).enumerate();
        let mut buffers: Vec<_> = pairs
            .map(|(index, (ours, theirs))| BufferComparison::of(index, ours, theirs))
            .collect();
        let is_equal = buffers.iter().all(|buffer| buffer.differences.count == 0);
        // A file with no results cannot be contradicted.
        let has_elements = buffers.iter().any(|buffer| buffer.elements > 0);
        let equal = (has_elements && (self.records_a_change || is_equal)).then_some(is_equal);
        buffers.retain(|_| equal.is_some());
        let (file, entry, origin) = (self.file.into(), kernel.name().into(), origin.clone());
        let checked_on_a_card = kernel.checked_on_a_card();
        Ok(Outcome {
            file,
            entry,
            checked_on_a_card,
            origin,
            printed,
            notes,
            equal,
            buffers,
            outputs: Vec::new(),
        })
    }

    pub fn explain(
        &self,
        simulator: Simulator,
        (buffer, index): (usize, usize),
        json: bool,
    ) -> Result<()> {
        let Some(array) = self.buffers.get(buffer).filter(|array| index < array.elements().len())
        else {
            bail!("there is no element {index} in a buffer {buffer}");
        };
        let CompiledKernel { kernel, origin, .. } = &self.compiled;
        origin.doubt.as_deref().inspect(|doubt| print_note(doubt));
        let bytes: Vec<_> = self.buffers.iter().map(|buffer| &buffer.bytes[..]).collect();
        let position = (buffer, index * array.ty.size());
        let explanation =
            explain_element(simulator, (kernel, origin), &self.launch, &bytes, position)?;
        match json {
            true => print_json(
                &json!({"entry": kernel.name(), "origin": origin, "assembler": origin.assembler, "explanation": explanation}),
            ),
            false => Ok(say!("{}", explanation.to_string().trim_end())?),
        }
    }

    /// Writes the arrays, and gives their paths.
    pub fn save(&self, folder: &Path) -> Result<Vec<String>> {
        let arrays = self.buffers.iter().zip(&self.outputs).filter_map(|(buffer, output)| {
            output.as_ref().map(|(name, layout)| (folder.join(name), name, buffer, layout))
        });
        let arrays: Vec<_> = arrays.collect();
        let files = arrays.iter().map(|(path, name, buffer, layout)| {
            (path.as_path(), name.as_str(), buffer.ty, *layout)
        });
        let mut writers = Writer::create_all(files, false)?;
        for (writer, (_, _, buffer, _)) in writers.iter_mut().zip(&arrays) {
            writer.write(buffer.elements())?;
        }
        Writer::finish_all(writers)?;
        Ok(arrays.iter().map(|(path, ..)| path.display().to_string()).collect())
    }
}

/// The address of the variable that a buffer is to stand in for.
fn variable_address(module: &CompiledModule, name: &str, buffer: &Buffer) -> Result<u64> {
    let (variable, given) = (module.variable(name)?, buffer.bytes.len());
    ensure!(
        given == variable.size,
        "the variable {name:.80} has {} bytes, not {given}",
        variable.size
    );
    Ok(variable.address)
}

/// Does some work, while another thread updates a bar.
fn showing<T>(mut bar: LaunchBar, work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (_until_the_end, receiver) = channel::<()>();
        // A bar that cannot be shown is no reason to fail.
        let _ = std::thread::Builder::new().spawn_scoped(scope, move || {
            while receiver.recv_timeout(LaunchBar::INTERVAL) == Err(RecvTimeoutError::Timeout) {
                bar.update();
            }
        });
        work()
    })
}
