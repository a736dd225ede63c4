//! A function on a real card.

use std::sync::{Arc, PoisonError};

use cudarc::driver::{CudaModule, DevicePtr, LaunchConfig, PushKernelArg};
use mufu::unit::RADIANS_TO_TURNS;
use mufu_function::{Batch, CardCode, Evaluator, Function, MAP_KERNEL};
use mufu_numbers::{BLOCK_INPUTS, Digests, InputBlocks};

use crate::card::Card;
use crate::error::GpuError;
use crate::mapper::{BLOCK_THREADS, Mapper};

/// Enough blocks of threads to fill any card, and few enough that their sums seldom collide.
const DIGEST_BLOCKS: u32 = 1024;

/// One function, compiled for a card.
pub struct CardFunction<'a> {
    function: &'a Function,
    mapper: Mapper<'a>,
}

impl Card {
    /// Compiles the function's own code.
    ///
    /// # Errors
    /// [`GpuError::Unsupported`] if this card, or the compiler, lacks it.
    pub fn function<'a>(&'a self, function: &'a Function) -> Result<CardFunction<'a>, GpuError> {
        let module = match function.card_code(self.architecture).map_err(GpuError::Unsupported)? {
            CardCode::Ptx(text) => self.load_ptx(text)?,
            CardCode::Cuda { source, flags, in_turns } => {
                let mut cubin = self.compile(&source, &flags).map_err(|error| match error {
                    GpuError::Compile(log) if log.contains("\"__tanhf\" is undefined") => {
                        let compiler = &self.info.compiler;
                        GpuError::Unsupported(format!(
                            "it needs NVRTC 12.8, and this is {compiler}"
                        ))
                    }
                    // An older NVRTC does not know the newest intrinsics.
                    GpuError::Compile(log) if log.contains("is undefined") => {
                        GpuError::Unsupported(format!("{} lacks it", self.info.compiler))
                    }
                    other => other,
                })?;
                if in_turns {
                    drop_factor(&mut cubin)?;
                }
                self.load(cubin)?
            }
        };
        let ports = function.operands.iter().chain(&function.results);
        let mapper = Mapper {
            card: self,
            kernel: module.load_function(MAP_KERNEL)?,
            sizes: ports.map(|port| port.ty.size()).collect(),
            rows_per_thread: 1,
            shared_bytes: 0,
        };
        Ok(CardFunction { function, mapper })
    }

    fn sweep_kernels(&self) -> Result<Arc<CudaModule>, GpuError> {
        let mut loaded = self.sweep_kernels.lock().unwrap_or_else(PoisonError::into_inner);
        let module = match loaded.take() {
            Some(module) => module,
            None => self.load(self.compile(include_str!("sweep.cu"), &[])?)?,
        };
        Ok(loaded.insert(module).clone())
    }
}

impl CardFunction<'_> {
    /// The digests of these blocks, computed wholly on the card.
    pub fn digests(&self, blocks: InputBlocks) -> Result<Digests, GpuError> {
        let Self { function, mapper } = self;
        let (stream, kernels) =
            (mapper.card.context.default_stream(), mapper.card.sweep_kernels()?);
        let (fill, digest) = (kernels.load_function("fill")?, kernels.load_function("digest")?);
        let allocate = |size: &usize| stream.alloc_zeros::<u8>(size * BLOCK_INPUTS as usize);
        let columns = mapper.sizes.iter().map(allocate).collect::<Result<Vec<_>, _>>()?;
        let addresses: Vec<_> = columns.iter().map(|column| column.device_ptr(&stream).0).collect();
        let (operands, results) = addresses.split_at(function.operands.len());
        let sums = stream.alloc_zeros::<u64>(blocks.count() * results.len())?;
        let grid = |blocks| LaunchConfig {
            grid_dim: (blocks, 1, 1),
            block_dim: (BLOCK_THREADS, 1, 1),
            shared_mem_bytes: 0,
        };

        for (index, first) in blocks.range().map(|block| block * BLOCK_INPUTS).enumerate() {
            for (operand, (column, port)) in (0_u32..).zip(operands.iter().zip(&function.operands))
            {
                let size = port.ty.size() as u32;
                let mut launch = stream.launch_builder(&fill);
                launch.arg(column).arg(&size).arg(&operand).arg(&first);
                // SAFETY: the arguments are the kernel's, and the column holds a block.
                unsafe { launch.launch(grid(BLOCK_INPUTS / BLOCK_THREADS)) }?;
            }
            // SAFETY: each column holds a block.
            unsafe { mapper.launch(&stream, &addresses, BLOCK_INPUTS) }?;
            for (result, (column, port)) in results.iter().zip(&function.results).enumerate() {
                let (size, lane_bits) = (port.ty.size() as u32, port.ty.lane_bits());
                let with_one_nan = port.ty.float().filter(|_| function.identity.nans_compare_equal);
                let greatest = with_one_nan.map_or(u64::MAX, |float| float.infinity());
                let sum = sums.slice(result * blocks.count() + index..);
                let mut launch = stream.launch_builder(&digest);
                launch.arg(column).arg(&size).arg(&lane_bits).arg(&greatest).arg(&first).arg(&sum);
                // SAFETY: the arguments are the kernel's, and it reads a block and writes one sum.
                unsafe { launch.launch(grid(DIGEST_BLOCKS)) }?;
            }
        }
        let digests = stream.clone_dtoh(&sums)?;
        stream.synchronize()?;
        Ok(digests)
    }
}

impl Evaluator for CardFunction<'_> {
    fn evaluate(&self, batch: &mut Batch) -> anyhow::Result<()> {
        self.mapper.evaluate(batch)
    }
}

/// Turns the factor 1 / 2π into 1 in the machine code, where it is an aligned 32-bit literal.
fn drop_factor(cubin: &mut [u8]) -> Result<(), GpuError> {
    let mut found = false;
    for word in cubin.chunks_exact_mut(4).filter(|word| **word == RADIANS_TO_TURNS.to_le_bytes()) {
        word.copy_from_slice(&1.0_f32.to_le_bytes());
        found = true;
    }
    let reason = "this card's machine code has no factor 1/2π to take out";
    if found { Ok(()) } else { Err(GpuError::Unsupported(reason.into())) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_factor_is_replaced_or_its_absence_reported() {
        let mut code = [7, RADIANS_TO_TURNS].map(u32::to_le_bytes).concat();
        drop_factor(&mut code).unwrap();
        assert_eq!(code, [7, 0x3f80_0000].map(u32::to_le_bytes).concat());
        assert!(drop_factor(&mut code).is_err());
    }
}
