//! From a host's pointers to slices that do not overlap.

use std::slice::{from_raw_parts, from_raw_parts_mut};

use mufu_function::{MAX_PORTS, Model, Port};

use crate::modes::with_default_modes;

/// The elements of an operand that are copied at once, when a result is to overwrite them.
const STRETCH: usize = 2048;

#[derive(Debug, thiserror::Error)]
pub enum MapError {
    #[error("a result overlaps another array, and is not exactly an operand")]
    Overlap,
    /// The function itself failed, as on an endless loop.
    #[error("{0:#}")]
    Failed(anyhow::Error),
}

/// Evaluates `len` elements in the default floating-point modes. The arrays need no alignment, and
/// a result may be exactly an operand's array.
///
/// # Safety
/// There must be an array of `len` elements for each operand and each result, and the results must
/// be writable.
pub unsafe fn map(
    model: Model,
    operands: &[*const u8],
    results: &[*mut u8],
    len: usize,
) -> Result<(), MapError> {
    let function = model.function;
    let span = |array: *const u8, port: &Port| array.addr()..array.addr() + len * port.ty.size();
    let mut in_place = false;
    for (index, (&result, port)) in results.iter().zip(&function.results).enumerate() {
        let own = span(result, port);
        let overlaps =
            |other: &std::ops::Range<usize>| own.start < other.end && other.start < own.end;
        let inputs =
            operands.iter().zip(&function.operands).map(|(&array, port)| span(array, port));
        let mut outputs =
            results[..index].iter().zip(&function.results).map(|(&a, port)| span(a, port));
        if outputs.any(|other| overlaps(&other))
            || inputs.clone().any(|other| other != own && overlaps(&other))
        {
            return Err(MapError::Overlap);
        }
        in_place |= inputs.clone().any(|other| other == own);
    }

    let step = if in_place { STRETCH } else { len.max(1) };
    let mut copies: [Vec<u8>; MAX_PORTS] = Default::default();
    for start in (0..len).step_by(step) {
        let count = step.min(len - start);
        let mut inputs: [&[u8]; MAX_PORTS] = Default::default();
        let ports = operands.iter().zip(&function.operands);
        for ((input, copy), (array, port)) in inputs.iter_mut().zip(&mut copies).zip(ports) {
            // SAFETY: the stretch is within the array, and no result's slice exists yet.
            *input = unsafe {
                from_raw_parts(array.add(start * port.ty.size()), count * port.ty.size())
            };
            if in_place {
                input.clone_into(copy);
                *input = copy;
            }
        }
        let mut outputs: [&mut [u8]; MAX_PORTS] = Default::default();
        for (output, (array, port)) in outputs.iter_mut().zip(results.iter().zip(&function.results))
        {
            // SAFETY: the stretch is within the array, and any operand that it overlaps was copied.
            *output = unsafe {
                from_raw_parts_mut(array.add(start * port.ty.size()), count * port.ty.size())
            };
        }
        let (inputs, outputs) = (&inputs[..operands.len()], &mut outputs[..results.len()]);
        with_default_modes(|| function.map(model.simulator, inputs, outputs))
            .map_err(MapError::Failed)?;
    }
    Ok(())
}
