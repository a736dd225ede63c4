//! A device function over arrays.

use mufu::Simulator;

use crate::assemble::{Assembly, Place, Reading, assemble};
use crate::error::{Error, Result};
use crate::execute::{Arrays, Plan, TileWorkspace, TraceStep, Tracer, Workspaces, plan};
use crate::form::op::Op;
use crate::form::program::{Program, Variable};
use crate::form::types::Type;
use crate::optimize;
use crate::read::lower::{Placement, initialize, lower};
use crate::read::parse;
use crate::signature::{Signature, adapt, kernel_ptx};

/// The chunks in a tile: enough that dispatch costs little, and few enough that six values stay
/// in the first-level cache.
const TILE_CHUNKS: usize = 16;

/// How to load a [`Function`]. The default takes a module's only function, on floats.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The function's name, in PTX or in C++. It may be left out if the module has one function, or
    /// one that is visible.
    pub name: Option<String>,
    /// The type of every operand and result that is a float. By default each is the float of its
    /// parameter's size.
    pub float: Option<Type>,
    /// The type of each operand and result. It overrides `float`.
    pub signature: Option<Signature>,
    /// How to read the places at which the assembler decides the bits.
    pub reading: Reading,
}

/// A device function, ready to run on each element of some arrays.
pub struct Function {
    name: String,
    signature: Signature,
    assembly: Assembly,
    needs_blackwell: bool,
    kernel_ptx: Result<String>,
    plan: Plan,
    /// As the assembler leaves it, for a trace.
    program: Program,
    /// In the order of their addresses.
    variables: Vec<Variable>,
    workspaces: Workspaces,
}

impl Function {
    /// The name of the kernel in [`kernel_ptx`](Self::kernel_ptx).
    pub const KERNEL: &str = "mufu_map";

    /// Reads a function, and all that it calls, from a module of PTX.
    ///
    /// # Errors
    /// If the text is not PTX, or the function uses anything that is not modelled.
    pub fn load(ptx: &str, options: &Options) -> Result<Self> {
        let module = parse(ptx)?;
        let root = module.choose(options.name.as_deref(), false)?;
        let signature = options
            .signature
            .clone()
            .map_or_else(|| Signature::inferred(root, options.float), Ok)?;
        let passing = signature.passing(root)?;
        let placement = Placement::alone(&module);
        let (mut program, variables) =
            (lower(&module, root, &placement)?, initialize(&module, &placement));
        program.check_variables(&variables)?;
        let mut variables: Vec<_> = variables.into_iter().flatten().collect();
        variables.sort_by_key(|variable| variable.address);
        adapt(&mut program.routines[0], &passing, root.line);

        let mut instructions =
            program.routines.iter().flat_map(|r| &r.basic_blocks).flat_map(|bb| &bb.instructions);
        let needs_blackwell = instructions.any(|instruction| match instruction.op() {
            Some(Op::Convert { to, from, .. }) => to.needs_blackwell() || from.needs_blackwell(),
            op => op.is_some_and(|op| op.result().needs_blackwell()),
        });
        Ok(Self {
            name: root.name.into(),
            assembly: assemble(&mut program, &module, root.name, &options.reading)?,
            needs_blackwell,
            kernel_ptx: kernel_ptx(root, &passing, Self::KERNEL),
            plan: plan(optimize::function(&program, &variables), TILE_CHUNKS, false)?,
            program,
            variables,
            signature,
            workspaces: Workspaces::new(),
        })
    }

    /// Its name in the PTX.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The types of its operands and results.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Every place at which the assembler decides the bits, in the order of their lines.
    /// If there is none, the result rests on the PTX alone.
    pub fn places(&self) -> &[Place] {
        &self.assembly.places
    }

    /// Whether the assembler's decisions were read or are predicted, and which places are open.
    pub fn assembly(&self) -> &Assembly {
        &self.assembly
    }

    /// Whether its target, and the meaning of all its instructions, were compared with a real card.
    pub fn checked_on_a_card(&self) -> bool {
        self.assembly.has_checked_target && !self.needs_blackwell
    }

    /// Whether it has fp4, fp6 or `f32x2` instructions. Hopper lacks them, so their meaning rests on the
    /// PTX manual.
    pub fn needs_blackwell(&self) -> bool {
        self.needs_blackwell
    }

    /// A kernel to append to the module, so that a card can run the function. It takes a pointer for
    /// each operand and each result, and then their length in 32 bits.
    ///
    /// # Errors
    /// If a parameter is a predicate's register.
    pub fn kernel_ptx(&self) -> Result<&str> {
        self.kernel_ptx.as_deref().map_err(Clone::clone)
    }

    /// Evaluates each element on the calling thread. The arrays hold elements of the
    /// [signature](Self::signature)'s types in the host's byte order, at any alignment.
    ///
    /// # Errors
    /// If the arrays do not fit, or the function faults or goes beyond a limit. Some results may
    /// then have been written.
    pub fn map(
        &self,
        simulator: Simulator,
        operands: &[&[u8]],
        results: &mut [&mut [u8]],
    ) -> Result<()> {
        let Signature { operands: operand_types, results: result_types } = &self.signature;
        let count = operands.first().map_or(0, |bytes| bytes.len() / operand_types[0].size());
        let lengths =
            operands.iter().map(|bytes| bytes.len()).chain(results.iter().map(|bytes| bytes.len()));
        let wanted = operand_types.iter().chain(result_types).map(|ty| count * ty.size());
        if operands.len() != operand_types.len() || !lengths.eq(wanted) {
            return Err(Error::invalid(
                "the function needs one array for each operand and result, all of one length",
            ));
        }

        let operands = operands.iter().zip(operand_types).map(|(&bytes, ty)| (bytes, ty.size()));
        let results =
            results.iter_mut().zip(result_types).map(|(bytes, ty)| (&mut **bytes, ty.size()));
        let mut arrays = Arrays { operands: operands.collect(), results: results.collect(), count };
        self.workspaces
            .lend(|workspace| arrays.map(simulator, (&self.plan, &self.variables), workspace))
    }

    /// Every instruction that runs for one element of each operand, given as its bits.
    ///
    /// # Errors
    /// As for [`map`](Self::map), or if the trace is too long.
    pub fn trace(&self, simulator: Simulator, operands: &[u64]) -> Result<Vec<TraceStep>> {
        let types = &self.signature.operands;
        if operands.len() != types.len() {
            return Err(Error::invalid(format!("the function takes {} operand(s)", types.len())));
        }
        let element = |(&bits, ty): (&u64, &Type)| match ty.size() {
            1 => vec![bits as u8],
            2 => (bits as u16).to_ne_bytes().into(),
            4 => (bits as u32).to_ne_bytes().into(),
            _ => bits.to_ne_bytes().into(),
        };
        let elements: Vec<Vec<u8>> = operands.iter().zip(types).map(element).collect();
        let (plan, mut workspace) =
            (plan(self.program.routines.clone(), 1, false)?, TileWorkspace::default());
        workspace.tracer = Some(Tracer::of(0));
        let operands = elements.iter().map(|bytes| (&bytes[..], bytes.len())).collect();
        Arrays { operands, results: Vec::new(), count: 1 }.map(
            simulator,
            (&plan, &self.variables),
            &mut workspace,
        )?;
        Ok(workspace.tracer.map(|tracer| tracer.steps).unwrap_or_default())
    }
}
