//! A kernel's arguments, as a launch file stores them.

use anyhow::{Context, Result, ensure};
use mufu_files::launch::{Buffer, StoredArgument, StoredTensorMap};
use mufu_numbers::Type;
use mufu_replay::{Argument, Kernel, Parameter, TensorMap};

pub fn check_count(kernel: &Kernel, given: usize) -> Result<()> {
    let (name, wanted) = (kernel.name(), kernel.parameters().len());
    ensure!(given == wanted, "{name} takes {wanted} argument(s), not {given}");
    Ok(())
}

/// Any scratch memory is added to the `buffers`.
pub fn arguments(
    kernel: &Kernel,
    stored: &[StoredArgument],
    buffers: &mut Vec<Buffer>,
) -> Result<Vec<Argument>> {
    check_count(kernel, stored.len())?;
    let argument =
        |(index, (stored, parameter)): (usize, (&StoredArgument, &Parameter))| match stored {
            &StoredArgument::Buffer { buffer, offset, tensor_map: None } => {
                Ok(Argument::Buffer { index: buffer, offset })
            }
            &StoredArgument::Buffer { buffer, offset, tensor_map: Some(ref stored) } => {
                let StoredTensorMap {
                    element,
                    shape,
                    strides,
                    box_shape,
                    steps,
                    swizzle,
                    fill,
                    corners,
                } = *stored.clone();
                let map =
                    TensorMap { element, shape, strides, box_shape, steps, swizzle, fill, corners };
                Ok(Argument::TensorMap { index: buffer, offset, map: map.into() })
            }
            &StoredArgument::Scratch { scratch } => {
                buffers.push(Buffer {
                    ty: Type::Unsigned { bits: 8 },
                    bytes: vec![0; scratch as usize],
                });
                Ok(Argument::Buffer { index: buffers.len() - 1, offset: 0 })
            }
            StoredArgument::Bits { bits } => {
                hex_bytes(bits, parameter.size).with_context(|| format!("argument {index}"))
            }
        };
    stored.iter().zip(kernel.parameters()).enumerate().map(argument).collect()
}

pub fn hex_bytes(text: &str, size: usize) -> Result<Argument> {
    let digits = text.strip_prefix("0x").filter(|digits| !digits.is_empty());
    let digits: Option<Vec<_>> =
        digits.and_then(|digits| digits.chars().rev().map(|c| c.to_digit(16)).collect());
    let digits =
        digits.with_context(|| format!("`{text:.40}` is not bits in hex, such as 0x0300"))?;
    let mut bytes: Vec<_> =
        digits.chunks(2).map(|pair| (pair[0] + 16 * pair.get(1).unwrap_or(&0)) as u8).collect();
    ensure!(
        bytes.iter().skip(size).all(|&byte| byte == 0),
        "{text:.40} does not fit the {size} bytes that the kernel takes"
    );
    bytes.resize(size, 0);
    Ok(Argument::Bytes(bytes))
}
