//! A kernel over a grid.

use std::sync::OnceLock;

use mufu::Simulator;

use crate::assemble::{Assembly, Place, Reading, assemble};
use crate::device::{Device, Reservation};
use crate::error::{Error, ErrorKind, Result};
use crate::execute::{
    Allocation, Bytes, CHUNK, Checklist, Gang, Ganging, Grid, InPlace, Plan, Shape, Threads,
    TraceStep, plan,
};
use crate::form::address::{RESERVED_SHARED, Space};
use crate::form::program::{Effect, Program, Routine};
use crate::form::special::Special;
use crate::hazard::Names;
use crate::launch::{Argument, Demands, Launch, Note, Parameter, Thread};
use crate::module::Module;
use crate::read::lower::{Layout, declarations, lower};
use crate::read::parse;
use crate::read::source_lines::SourceLines;
use crate::read::syntax;
use crate::report::Report;
use crate::view::View;
use crate::{early_uses, limits, optimize, roles};

/// The bytes that `grid.sync()` needs.
const GRID_BARRIER_BYTES: usize = 8;

/// A kernel, ready to launch. As on a card, its module's variables keep their values from one launch
/// to the next.
pub struct Kernel {
    name: String,
    parameters: Vec<Parameter>,
    layouts: Vec<Layout>,
    demands: Demands,
    assembly: Assembly,
    source_lines: SourceLines,
    program: Program,
    module: Module,
    ganging: Ganging,
    /// Whether it has atomics that may reach global memory, and whether it reads what one of those gives.
    global_atomics: Option<bool>,
    optimized: OnceLock<Vec<Routine>>,
    /// For each number of chunks in a tile.
    plans: [OnceLock<Result<Plan>>; limits::BLOCK_THREADS / CHUNK],
}

impl Kernel {
    /// Reads a kernel, and all that it calls. Its name, in PTX or in C++, may be left out if the
    /// module has one kernel. It gets a module and a device of its own.
    ///
    /// # Errors
    /// If the text is not PTX, or the kernel uses anything that is not modelled.
    pub fn load(ptx: &str, name: Option<&str>, reading: &Reading) -> Result<Self> {
        let text = parse(ptx)?;
        Self::of(Module::of(&Device::default(), &text, &[])?, &text, name, reading)
    }

    /// The same for a kernel of a module that is loaded. `ptx` is that module's, and may end with the
    /// assembler's decisions for this kernel.
    ///
    /// # Errors
    /// As for [`load`](Self::load), or if the text has other variables than the module.
    pub fn load_in(
        module: &Module,
        ptx: &str,
        name: Option<&str>,
        reading: &Reading,
    ) -> Result<Self> {
        let text = parse(ptx)?;
        match declarations(&text).len() == module.0.variables.len() {
            true => Self::of(module.clone(), &text, name, reading),
            false => Err(Error::invalid("the PTX is not that of the module")),
        }
    }

    fn of(
        module: Module,
        text: &syntax::Module,
        name: Option<&str>,
        reading: &Reading,
    ) -> Result<Self> {
        let root = text.choose(name, true)?;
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
        let mut program = lower(text, root, &module.0.placement)?;
        program.check_variables(&module.0.variables)?;
        let (declared, most) = (program.shared_bytes, limits::STATIC_SHARED_BYTES);
        if declared > most && !text.target.ends_with('a') {
            let problem = format!(
                "{declared} bytes of static shared memory are over the card's limit of {most}"
            );
            return Err(Error::invalid(problem).at(root.line));
        }
        let assembly = assemble(&mut program, text, root.name, reading)?;
        roles::assign(&mut program);
        early_uses::mark(&mut program.routines[0], text.text);
        let atomics = program.effects_and_uses().filter_map(|(effect, is_read)| {
            matches!(effect, Effect::Atomic(access, _) if access.space == Space::Generic)
                .then_some(is_read)
        });
        Ok(Self {
            global_atomics: atomics.max(),
            ganging: Ganging::of(&program),
            optimized: OnceLock::new(),
            name: root.name.into(),
            parameters,
            layouts,
            demands: Demands {
                block: root.required_block,
                most_threads: root.most_threads,
                cluster: root.cluster,
                needs_clusters: root.needs_clusters,
                largest_cluster: root.largest_cluster,
                static_shared_bytes: program.shared_bytes,
            },
            assembly,
            source_lines: text.source_lines.clone(),
            module,
            program,
            plans: Default::default(),
        })
    }

    /// Its name in the PTX.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The module that it is in.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// What it takes.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The extents of its blocks, if the PTX fixes them, as Triton's does.
    pub fn required_block(&self) -> Option<[u32; 3]> {
        self.demands.block
    }

    /// The most instructions that a thread can run, if the kernel has neither a loop nor a call.
    pub fn most_instructions(&self) -> Option<usize> {
        let [routine] = &self.program.routines[..] else { return None };
        let has_loop = routine.loop_heads().contains(&true);
        (!has_loop).then(|| routine.basic_blocks.iter().map(|bb| bb.instructions.len()).sum())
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

    /// The same as a report gives it, such as `scan.cu:12`. In an inlined function of another file, it has
    /// the line of the call too.
    pub fn position_in_source(&self, ptx_line: u32) -> Option<String> {
        self.source_lines.in_words(ptx_line)
    }

    /// Runs every block, and writes the buffers in place. The results are those of running the blocks
    /// in order, each until it ends or waits for another, on any number of threads. It waits for any other
    /// launch on its device. What the kernel prints is added to `printed`.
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
        let device = self.module.device();
        let _turn = device.borrow();
        let ran =
            self.with_grid(simulator, (device, launch), buffers, None, |grid, ganged, memory| {
                let (ran, findings) = grid.run(ganged, memory, launch.threads);
                *printed += &findings.printed;
                let names = Names {
                    program: &self.program,
                    module: &self.module,
                    launch,
                    shape: grid.shape,
                };
                let hazards = findings.hazards.found.iter();
                let hazards = hazards.map(|found| {
                    names.describe(found, |address| Some(memory.near(address)?.start))
                });
                let notes = findings.notes.into_iter().map(|(text, line)| Note { line, text });
                ran.map(|()| Report { notes: notes.collect(), hazards: hazards.collect() })
            });
        ran.map_err(|error| self.explained(error, launch))
    }

    fn explained(&self, mut error: Error, launch: &Launch) -> Error {
        let finds_the_grid =
            |(effect, _)| matches!(effect, &Effect::Special(Special::Environment(1)));
        if error.kind == ErrorKind::Fault
            && !launch.is_cooperative
            && self.program.effects().any(finds_the_grid)
        {
            error.message +=
                "; a kernel that calls grid.sync() needs a cooperative launch, and this is none";
        }
        if let Some((file, line)) = error.line.and_then(|line| self.source_line(line)) {
            error.message = format!("{file}:{line}: {}", error.message);
        }
        error
    }

    /// The thread of a launch that would last write a byte of a buffer, and its instructions up to that
    /// write; `None` if no thread would. It works on copies, changes nothing, and asks no lender.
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
        let (device, launch) =
            (self.module.device(), &Launch { lender: None, is_checked: false, ..launch.clone() });
        let _turn = device.borrow();
        let on_copies = |work: &mut dyn FnMut(&Grid, &mut InPlace) -> Result<()>| {
            let mut copies: Vec<_> = buffers.iter().map(|bytes| bytes.to_vec()).collect();
            let mut copies: Vec<_> = copies.iter_mut().map(Vec::as_mut_slice).collect();
            self.with_grid(
                simulator,
                (&device.duplicate(), launch),
                &mut copies,
                Some((buffer, byte)),
                |grid, _, memory| work(grid, memory),
            )
        };
        let (mut writer, mut traced) = (None, None);
        on_copies(&mut |grid, memory| {
            let (ran, findings) = grid.run(None, memory, 1);
            ran.map(|()| writer = findings.writer)
        })?;
        let Some((block, lane)) = writer else { return Ok(None) };
        on_copies(&mut |grid, memory| {
            let thread =
                Thread { block: grid.shape.block_at(block), thread: grid.shape.threads.at(lane) };
            grid.trace(memory, block, lane).map(|steps| traced = Some((thread, steps)))
        })?;
        Ok(traced)
    }

    fn with_grid<T>(
        &self,
        simulator: Simulator,
        (device, launch): (&Device, &Launch),
        buffers: &mut [&mut [u8]],
        watched: Option<(usize, usize)>,
        work: impl FnOnce(&Grid, Option<Grid>, &mut InPlace) -> Result<T>,
    ) -> Result<T> {
        launch.check(&self.demands, buffers)?;
        let (addresses, _reservations) = device.place(&launch.addresses, buffers)?;
        let grid_barrier =
            launch.is_cooperative.then(|| device.reserve(GRID_BARRIER_BYTES)).transpose()?;
        let mut shape = Shape {
            grid_barrier: grid_barrier.as_ref().map_or(0, Reservation::address),
            watched: watched.and_then(|(buffer, byte)| Some(addresses.get(buffer)? + byte as u64)),
            ..self.shape(launch, &addresses, Gang::default())?
        };
        if launch.is_cooperative && shape.clusters() > shape.resident_clusters() {
            let most = shape.resident_clusters() * shape.cluster_size() as u64;
            return Err(Error::invalid(format!(
                "a card holds at most {most} of these blocks at once, as a cooperative launch needs"
            )));
        }
        // A trace shows the instructions as the assembler leaves them.
        let is_optimized = watched.is_none() && launch.is_optimized;
        let plan = match is_optimized {
            true => self.plan_for(&shape.threads)?,
            false => &plan(self.program.routines.clone(), shape.threads.all.chunks_in_use(), true)?,
        };

        let bytes = buffers.iter().map(|bytes| bytes.len()).sum();
        let mut memory = InPlace::new(&device.heap, launch.lender, launch.malloc_bytes);
        for (index, (bytes, &address)) in buffers.iter_mut().zip(&addresses).enumerate() {
            let (name, is_writable) =
                (launch.buffer_name(index), !launch.read_only.contains(&index));
            memory.add(Allocation { address, name, bytes: Bytes::Lent(bytes), is_writable });
        }
        if let Some(address) = grid_barrier.as_ref().map(Reservation::address) {
            let (name, bytes) =
                ("the grid's barrier".into(), Bytes::Owned([0; GRID_BARRIER_BYTES].into()));
            memory.add(Allocation { address, name, bytes, is_writable: true });
        }
        // Blocks that run ahead on other threads cannot borrow, so they get what the code names first.
        self.program
            .variables
            .iter()
            .for_each(|&index| _ = memory.borrow(self.module.0.placement.variables[index]));
        let checklist = |shape: &Shape| {
            Some(Checklist::new(&self.program, &shape.arguments, bytes, |address| {
                memory.near(address)
            }))
        };
        if launch.is_checked {
            shape.checklist = checklist(&shape);
        }
        let (shared_bytes, share) =
            (shape.shared.end - shape.shared.start, shape.blocks() / launch.threads.max(1) as u64);
        let gang = Gang::of(self.ganging, shape.threads.count(), shared_bytes as usize, share);
        let ganged = match gang.filter(|_| is_optimized) {
            Some(gang) => Some(Shape {
                checklist: checklist(&shape),
                ..self.shape(launch, &addresses, gang)?
            }),
            None => None,
        };
        // A kernel may have too many values for a larger tile.
        let ganged = ganged.as_ref().and_then(|shape| {
            Some(Grid { plan: self.plan_for(&shape.threads).ok()?, simulator, shape })
        });
        work(&Grid { plan, simulator, shape: &shape }, ganged, &mut memory)
    }

    fn plan_for(&self, threads: &Threads) -> Result<&Plan> {
        let (routines, chunks) = (
            || self.optimized.get_or_init(|| optimize::kernel(&self.program)),
            threads.all.chunks_in_use(),
        );
        let planned = self.plans[chunks - 1].get_or_init(|| plan(routines().clone(), chunks, true));
        planned.as_ref().map_err(Clone::clone)
    }

    fn shape<'a>(&self, launch: &'a Launch, addresses: &'a [u64], gang: Gang) -> Result<Shape<'a>> {
        let Program { shared_bytes, blocks_interact, has_clusters, uses_reserved_shared, .. } =
            self.program;
        let needs_checks = |view: &View| {
            !view.axes.is_empty() || !view.is_writable && !launch.read_only.contains(&view.buffer)
        };
        let cluster = launch.cluster.or(self.demands.cluster).filter(|_| has_clusters);
        let first_shared = if uses_reserved_shared { 0 } else { RESERVED_SHARED };
        Ok(Shape {
            grid: launch.grid,
            cluster: cluster.unwrap_or([1; 3]),
            is_explicit_cluster: cluster.is_some(),
            threads: Threads::new(launch.block, gang),
            dynamic_shared_bytes: launch.shared_bytes,
            shared: first_shared..RESERVED_SHARED + shared_bytes + u64::from(launch.shared_bytes),
            arguments: self.words(&launch.arguments, addresses)?,
            buffers: addresses,
            views: if launch.views.iter().any(needs_checks) { &launch.views } else { &[] },
            blocks_interact: blocks_interact || self.global_atomics.is_some(),
            blocks_listen: blocks_interact || self.global_atomics == Some(true),
            has_clusters,
            stop: launch.stop,
            progress: launch.progress,
            ..Shape::default()
        })
    }

    /// The words in which the kernel takes its arguments.
    fn words(&self, arguments: &[Argument], addresses: &[u64]) -> Result<Vec<u64>> {
        if arguments.len() != self.parameters.len() {
            let (name, wanted, given) = (&self.name, self.parameters.len(), arguments.len());
            return Err(Error::invalid(format!("{name} takes {wanted} argument(s), not {given}")));
        }
        let mut words = Vec::new();
        for (index, (argument, layout)) in arguments.iter().zip(&self.layouts).enumerate() {
            let (bytes, what) = match argument {
                Argument::Bytes(bytes) => (bytes.clone(), "a value"),
                &Argument::Buffer { index, offset } => {
                    ((addresses[index] + offset as u64).to_le_bytes().into(), "an array's address")
                }
                Argument::TensorMap { index, offset, map } => {
                    (map.to_bytes(addresses[*index] + *offset as u64)?.into(), "a tensor map")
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
