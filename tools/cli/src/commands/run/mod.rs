//! `mufu run`.

mod arguments;
mod outcome;
mod values;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use mufu::Simulator;
use mufu_analysis::BufferComparison;
use mufu_analysis::explain::explain_element;
use mufu_files::array::{Layout, Writer};
use mufu_files::launch::{Buffer, LaunchFile};
use mufu_files::{read_text, say};
use mufu_numbers::Type;
use mufu_program::{Exit, print_json};
use mufu_replay::{Launch, limits};
use mufu_toolkit::{CompiledKernel, KernelSource, Naming};
use outcome::Outcome;
use serde_json::json;

use crate::options::{CompilerOptions, RomOption, make_folder};
use crate::output::print_note;

#[derive(clap::Args)]
pub struct Args {
    /// Recorded launches (.safetensors), or one kernel (.cu or .ptx) and then its arguments. Those are
    /// array files, numbers, zeros:TYPE:COUNT or null; write TYPE: before one to state its type
    #[arg(required = true, value_name = "FILE|ARG")]
    words: Vec<String>,
    /// The kernel's name, if the file has several
    #[arg(long, value_name = "NAME", requires = "grid")]
    entry: Option<String>,
    /// The blocks along each axis
    #[arg(long, value_name = "X[,Y,Z]", value_parser = extents)]
    grid: Option<[u32; 3]>,
    /// The threads of a block along each axis [default: what the PTX requires]
    #[arg(long, value_name = "X[,Y,Z]", value_parser = extents, requires = "grid")]
    block: Option<[u32; 3]>,
    /// The bytes of dynamic shared memory
    #[arg(long, value_name = "BYTES", requires = "grid")]
    shared: Option<u32>,
    /// Write each array here afterwards, as argN.npy, or bufferN.npy for a recorded launch
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Show how the thread that stores this element computes it. A kernel's arrays have their
    /// arguments' numbers, from 0
    #[arg(long, value_name = "BUFFER:INDEX", value_parser = element, conflicts_with = "out")]
    explain: Option<(usize, usize)>,
    #[command(flatten)]
    rom: RomOption,
    #[command(flatten)]
    compiler: CompilerOptions,
}

fn extents(text: &str) -> Result<[u32; 3]> {
    let given: Vec<u32> =
        text.split(',').map(|extent| extent.trim().parse()).collect::<Result<_, _>>()?;
    ensure!(given.len() <= 3, "there are only three axes");
    Ok([0, 1, 2].map(|axis| *given.get(axis).unwrap_or(&1)))
}

fn element(text: &str) -> Result<(usize, usize)> {
    let (buffer, index) = text.split_once(':').context("write two numbers, such as 1:40")?;
    Ok((buffer.parse()?, index.parse()?))
}

/// A launch that is ready to run.
struct Job<'a> {
    file: &'a str,
    compiled: CompiledKernel,
    launch: Launch<'static>,
    buffers: Vec<Buffer>,
    /// The name and the layout of each buffer's file; `None` for an argument that is no array.
    outputs: Vec<Option<(String, Layout)>>,
    recorded: Vec<Buffer>,
    records_a_change: bool,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let (setup, naming) = (args.rom.setup()?, args.compiler.naming(None)?);
    let is_recorded = args.words[0].to_ascii_lowercase().ends_with(".safetensors");
    let files = if is_recorded { &args.words[..] } else { &args.words[..1] };
    ensure!(!is_recorded || args.grid.is_none(), "a recorded launch has its own --grid");
    ensure!(
        files.len() == 1 || args.out.is_none() && args.explain.is_none(),
        "--out and --explain take one launch"
    );

    let mut outcomes = Vec::new();
    for file in files {
        let mut job =
            if is_recorded { Job::recorded(file, &naming)? } else { Job::typed(args, &naming)? };
        if let Some(element) = args.explain {
            return job.explain(setup.simulator(), element, json).map(|()| Exit::Done);
        }
        args.out.as_deref().map(make_folder).transpose()?;
        let mut outcome = match job.run(setup.simulator(), json).with_context(|| file.clone()) {
            Err(fault) if files.len() > 1 && !json => {
                print_note(&format!("{fault:#}"));
                continue;
            }
            result => result?,
        };
        if let Some(folder) = &args.out {
            outcome.outputs = job.save(folder)?;
        }
        if !json {
            outcome.print()?;
        }
        outcomes.push(outcome);
    }
    let stopped = files.len() - outcomes.len();
    ensure!(stopped == 0, "{stopped} of the {} launches stopped before their end", files.len());
    if json {
        print_json(
            &json!({"rom": setup.rom_name, "nans_compare_equal": true, "launches": outcomes}),
        )?;
    }
    let differs = outcomes.iter().any(|outcome| outcome.equal == Some(false));
    // With --out, the run itself is what was asked for.
    let is_check = is_recorded && args.out.is_none();
    let unchecked =
        Vec::from_iter(outcomes.iter().filter(|outcome| is_check && outcome.equal.is_none()));
    for Outcome { file, .. } in &unchecked {
        print_note(&format!(
            "{file} holds no results, so nothing was compared; give --out DIR just to run it"
        ));
    }
    Ok(match (differs, unchecked.is_empty()) {
        (true, _) => Exit::Different,
        (false, true) => Exit::Done,
        (false, false) => Exit::CouldNotRun,
    })
}

impl<'a> Job<'a> {
    fn recorded(file: &'a str, naming: &Naming) -> Result<Self> {
        let LaunchFile { ptx, call, before, after, records_a_change } =
            LaunchFile::read(Path::new(file))?;
        let source = KernelSource { file, text: &ptx, entry: Some(&call.entry) };
        ensure!(source.is_ptx(), "{file}: its tensor named ptx is not PTX");
        let compiled = naming.kernel(&source).with_context(|| file.to_owned())?;
        let arguments =
            arguments::recorded(&compiled.kernel, &call.args).with_context(|| file.to_owned())?;
        let mut launch = Launch::new(call.grid, call.block, arguments);
        launch.shared_bytes = call.shared;
        let output = |(index, buffer): (usize, &Buffer)| {
            Some((format!("buffer{index}.npy"), Layout::flat(buffer.elements().len() as u64)))
        };
        let outputs = before.iter().enumerate().map(output).collect();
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

    fn typed(args: &'a Args, naming: &Naming) -> Result<Self> {
        let file = &args.words[0];
        let text = read_text(Path::new(file), limits::TEXT_BYTES as u64 >> 20)?;
        let grid =
            args.grid.context("a kernel needs --grid; a recorded launch is a .safetensors file")?;
        let source = KernelSource { file, text: &text, entry: args.entry.as_deref() };
        // Source lines are worth their place in the PTX only when they will be shown.
        let compiled = match args.explain.is_some() && !source.is_ptx() {
            true => naming.with_flag("-lineinfo").kernel(&source),
            false => naming.kernel(&source),
        };
        let compiled = compiled.with_context(|| file.clone())?;
        let block =
            args.block.or(compiled.kernel.required_block()).context("the kernel needs --block")?;
        let (arguments, arrays) = arguments::typed(&compiled, &args.words[1..])?;
        let mut launch = Launch::new(grid, block, arguments);
        launch.shared_bytes = args.shared.unwrap_or(0);
        let (buffers, outputs) = (arrays.into_iter().enumerate())
            .map(|(index, array)| match array {
                Some(array) => (array.buffer, Some((format!("arg{index}.npy"), array.layout))),
                None => (Buffer { ty: Type::F32, bytes: Vec::new() }, None),
            })
            .collect();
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

    fn run(&mut self, simulator: Simulator, json: bool) -> Result<Outcome> {
        let (CompiledKernel { kernel, origin, .. }, mut printed) = (&self.compiled, String::new());
        self.launch.threads = rayon::current_num_threads();
        let mut bytes: Vec<_> =
            self.buffers.iter_mut().map(|buffer| &mut buffer.bytes[..]).collect();
        let report = kernel.launch(simulator, &self.launch, &mut bytes, &mut printed);
        if report.is_err() && !json {
            printed.lines().try_for_each(|line| say!("{line}"))?;
        }
        let notes = report?.notes.into_iter().map(|note| note.to_string());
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

    fn explain(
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
        let place = (buffer, index * array.ty.size());
        let explanation =
            explain_element(simulator, (kernel, origin), &self.launch, &bytes, place)?;
        match json {
            true => print_json(
                &json!({"entry": kernel.name(), "origin": origin, "assembler": origin.assembler, "explanation": explanation}),
            ),
            false => Ok(say!("{}", explanation.to_string().trim_end())?),
        }
    }

    /// Writes the arrays, and gives their paths.
    fn save(&self, folder: &Path) -> Result<Vec<String>> {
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
