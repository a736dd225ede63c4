//! A ROM and a back end, as one value.

use crate::backend::Backend;
use crate::machine::trace::Trace;
use crate::machine::{MAX_OPERANDS, MAX_RESULTS};
use crate::operation::Operation;
use crate::rom::Rom;

/// Evaluates operations with a chosen ROM and back end. The default is the silicon's ROM on the
/// best back end.
///
/// ```
/// use mufu::{Backend, Rom, Simulator, rom::Table};
///
/// let mut rows = Rom::silicon().table(Table::Sin).to_vec();
/// rows[40].a0 += 1 << 20;
/// let rom = Rom::silicon().with_table(Table::Sin, &rows)?;
///
/// let mut x = [1.0_f32];
/// let simulator = Simulator { rom: &rom, backend: Backend::best() };
/// simulator.map_in_place(mufu::find("sin")?, &mut x, &[])?;
/// assert!(x[0] > mufu::ptx::sin_approx_f32(1.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Simulator<'a> {
    /// The coefficients.
    pub rom: &'a Rom,
    /// The code that evaluates slices.
    pub backend: Backend,
}

impl Default for Simulator<'_> {
    fn default() -> Self {
        Self { rom: Rom::silicon(), backend: Backend::best() }
    }
}

impl Simulator<'_> {
    /// One evaluation by the scalar code, on [words](crate::Element). Operands and results beyond
    /// the operation's own counts mean nothing.
    pub fn evaluate(&self, op: &Operation, operands: [u32; MAX_OPERANDS]) -> [u32; MAX_RESULTS] {
        (op.model.evaluate)(self.rom, operands)
    }

    /// Like [`evaluate`](Self::evaluate), with a record of every step.
    pub fn trace(&self, op: &Operation, operands: [u32; MAX_OPERANDS]) -> Trace {
        (op.model.trace)(self.rom, operands)
    }
}
