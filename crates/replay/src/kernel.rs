//! A kernel over a grid.

use std::sync::{Mutex, OnceLock, PoisonError};

use mufu::Simulator;

use crate::assemble::{Assembly, Place, Reading, assemble};
use crate::error::{Error, Result};
use crate::execute::{
    Allocation, CHUNK, Findings, Grid, InPlace, Plan, Shape, TraceStep, coordinates,
};
use crate::form::address::{FIRST_GLOBAL, start_of};
use crate::form::program::{Program, Variable};
use crate::launch::{Argument, Launch, Note, Parameter, Report, Thread};
use crate::read::lower::{Layout, lower};
use crate::read::parse;
use crate::read::syntax::SourceLines;
use crate::view::View;
use crate::{limits, optimize};

/// A kernel, ready to launch. As on a card, its module's variables keep their values from one launch
/// to the next.
pub struct Kernel {
    name: String,
    parameters: Vec<Parameter>,
    layouts: Vec<Layout>,
    required_block: Option<[u32; 3]>,
    most_threads: Option<u32>,
    assembly: Assembly,
    source_lines: SourceLines,
    program: Program,
    variables: Mutex<Vec<Variable>>,
    /// For each number of chunks in a block.
    plans: [OnceLock<Result<Plan>>; limits::BLOCK_THREADS / CHUNK],
}

impl Kernel {
    /// Reads a kernel, and all that it calls. Its name, in PTX or in C++, may be left out if the
    /// module has one kernel.
    ///
    /// # Errors
    /// If the text is not PTX, or the kernel uses anything that is not modelled.
    pub fn load(ptx: &str, name: Option<&str>, reading: &Reading) -> Result<Self> {
        let module = parse(ptx)?;
        let root = module.choose(name, true)?;
        if root.has_clusters {
            return Err(Error::not_modelled("a kernel with clusters").at(root.line));
        }
        let layouts = root.parameters.iter().map(Layout::of).collect::<Result<Vec<_>>>()?;
        let parameters = (root.parameters.iter().zip(&layouts))
            .map(|(declared, layout)| Parameter {
                name: declared.name.into(),
                ty: Some(layout.element)
                    .filter(|_| declared.extents.is_empty() && !declared.ty.starts_with('b')),
                is_structure: !declared.extents.is_empty(),
                size: layout.size as usize,
            })
            .collect();
        let mut program = lower(&module, root)?;
        let (declared, most) = (program.shared_bytes, limits::STATIC_SHARED_BYTES);
        if declared > most && !module.target.ends_with('a') {
            let problem = format!(
                "{declared} bytes of static shared memory are over the card's limit of {most}"
            );
            return Err(Error::invalid(problem).at(root.line));
        }
        Ok(Self {
            name: root.name.into(),
            parameters,
            layouts,
            required_block: root.required_block,
            most_threads: root.most_threads,
            assembly: assemble(&mut program, &module, root.name, reading)?,
            source_lines: module.source_lines.clone(),
            variables: Mutex::new(std::mem::take(&mut program.variables)),
            program,
            plans: Default::default(),
        })
    }

    /// Its name in the PTX.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it takes.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The extents of its blocks, if the PTX fixes them, as Triton's does.
    pub fn required_block(&self) -> Option<[u32; 3]> {
        self.required_block
    }

    /// Every place at which the assembler decides the bits.
    pub fn places(&self) -> &[Place] {
        &self.assembly.places
    }

    /// Whether the assembler's decisions were read or are predicted, and which places are open.
    pub fn assembly(&self) -> &Assembly {
        &self.assembly
    }

    /// Whether it is for a target that was compared with a real card.
    pub fn checked_on_a_card(&self) -> bool {
        self.assembly.has_checked_target
    }

    /// The file and the line of source that a line of the PTX came from, if the PTX says.
    pub fn source_line(&self, ptx_line: u32) -> Option<(&str, u32)> {
        self.source_lines.of(ptx_line)
    }

    /// Runs every block, and writes the buffers in place. The results are those of running the blocks
    /// in order, on any number of threads. What the kernel prints is added to `printed`.
    ///
    /// # Errors
    /// If the launch does not fit the kernel, or a thread faults or goes beyond a limit. The blocks
    /// before that one have then run.
    pub fn launch(
        &self,
        simulator: Simulator,
        launch: &Launch,
        buffers: &mut [&mut [u8]],
        printed: &mut String,
    ) -> Result<Report> {
        let threads = if self.program.blocks_interact { 1 } else { launch.threads };
        let mut findings = Findings::default();
        let mut variables = self.variables.lock().unwrap_or_else(PoisonError::into_inner);
        let ran =
            self.with_grid(simulator, launch, &mut variables, buffers, None, |grid, memory| {
                grid.run(memory, threads, &mut findings)
            });
        *printed += &findings.printed;
        let notes = findings.notes.into_iter().map(|(text, line)| Note { line, text });
        ran.map(|()| Report { notes: notes.collect() }).map_err(|error| self.with_source(error))
    }

    fn with_source(&self, mut error: Error) -> Error {
        if let Some((file, line)) = error.line.and_then(|line| self.source_line(line)) {
            error.message = format!("{file}:{line}: {}", error.message);
        }
        error
    }

    /// The thread of a launch that would last write a byte of a buffer, and its instructions up to that
    /// write; `None` if no thread would. It works on copies, and changes nothing.
    ///
    /// # Errors
    /// As for [`launch`](Self::launch), or if the trace is too long.
    pub fn trace(
        &self,
        simulator: Simulator,
        launch: &Launch,
        buffers: &[&[u8]],
        (buffer, byte): (usize, usize),
    ) -> Result<Option<(Thread, Vec<TraceStep>)>> {
        let on_copies = |work: &mut dyn FnMut(&Grid, &mut InPlace) -> Result<()>| {
            let mut variables =
                self.variables.lock().unwrap_or_else(PoisonError::into_inner).clone();
            let mut copies: Vec<_> = buffers.iter().map(|bytes| bytes.to_vec()).collect();
            let mut copies: Vec<_> = copies.iter_mut().map(Vec::as_mut_slice).collect();
            self.with_grid(
                simulator,
                launch,
                &mut variables,
                &mut copies,
                Some((buffer, byte)),
                work,
            )
        };
        let (mut findings, mut steps) = (Findings::default(), Vec::new());
        on_copies(&mut |grid, memory| grid.run(memory, 1, &mut findings))?;
        let Some((block, lane)) = findings.writer else { return Ok(None) };
        on_copies(&mut |grid, memory| grid.trace(memory, block, lane).map(|found| steps = found))?;
        let (block, thread) =
            (coordinates(block, launch.grid), coordinates(lane as u64, launch.block));
        Ok(Some((Thread { block, thread }, steps)))
    }

    fn with_grid(
        &self,
        simulator: Simulator,
        launch: &Launch,
        variables: &mut [Variable],
        buffers: &mut [&mut [u8]],
        watched: Option<(usize, usize)>,
        work: impl FnOnce(&Grid, &mut InPlace) -> Result<()>,
    ) -> Result<()> {
        launch.check(
            (self.required_block, self.most_threads),
            self.program.shared_bytes,
            buffers,
        )?;
        let first_buffer = FIRST_GLOBAL + variables.len();
        let address =
            |buffer: usize, offset: usize| start_of(first_buffer + buffer) + offset as u64;
        let has_gaps = launch.views.iter().any(|view| !view.axes.is_empty());
        let is_guarded =
            |view: &View| !view.is_writable && !launch.read_only.contains(&view.buffer);
        let needs_checks = has_gaps || launch.views.iter().any(is_guarded);
        let shape = Shape {
            grid: launch.grid,
            block: launch.block,
            dynamic_shared_bytes: launch.shared_bytes,
            shared_bytes: self.program.shared_bytes as usize + launch.shared_bytes as usize,
            arguments: self.words(&launch.arguments, address)?,
            first_buffer,
            views: if needs_checks { &launch.views } else { &[] },
            stop: launch.stop,
            watched: watched.map(|(buffer, byte)| address(buffer, byte)),
        };
        let chunks = shape.threads().div_ceil(CHUNK);
        let plan = match watched {
            // A trace shows the instructions as the assembler leaves them.
            Some(_) => &Plan::new(self.program.routines.clone(), chunks),
            None => self.plans[chunks - 1]
                .get_or_init(|| Plan::new(optimize::kernel(&self.program), chunks)),
        };
        let plan = plan.as_ref().map_err(Clone::clone)?;

        let variables = variables.iter_mut().map(|Variable { name, bytes }| Allocation {
            name: name.clone(),
            bytes,
            is_writable: true,
        });
        let buffers = buffers.iter_mut().enumerate().map(|(index, bytes)| Allocation {
            name: launch.buffer_name(index),
            bytes,
            is_writable: !launch.read_only.contains(&index),
        });
        work(
            &Grid { plan, simulator, shape: &shape },
            &mut InPlace(variables.chain(buffers).collect()),
        )
    }

    /// The words in which the kernel takes its arguments.
    fn words(
        &self,
        arguments: &[Argument],
        address: impl Fn(usize, usize) -> u64,
    ) -> Result<Vec<u64>> {
        if arguments.len() != self.parameters.len() {
            let (name, wanted, given) = (&self.name, self.parameters.len(), arguments.len());
            return Err(Error::invalid(format!("{name} takes {wanted} argument(s), not {given}")));
        }
        let mut words = Vec::new();
        for (index, (argument, layout)) in arguments.iter().zip(&self.layouts).enumerate() {
            let (bytes, what) = match argument {
                Argument::Bytes(bytes) => (bytes.clone(), "a value"),
                &Argument::Buffer { index, offset } => {
                    (address(index, offset).to_le_bytes().into(), "an array's address")
                }
            };
            if bytes.len() as u64 != layout.size {
                let (given, wanted) = (bytes.len(), layout.size);
                return Err(Error::invalid(format!(
                    "argument {index} is {what} of {given} bytes, but the kernel takes {wanted} there"
                )));
            }
            let word =
                |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            words.extend(bytes.chunks(layout.words().0.size()).map(word));
        }
        Ok(words)
    }
}
