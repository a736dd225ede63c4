//! Taking batches to a kernel and back, from many threads at once.

use std::sync::PoisonError;

use cudarc::driver::{CudaFunction, CudaStream, DevicePtr, LaunchConfig, PushKernelArg};
use mufu_function::{Batch, Evaluator};

use crate::card::{Card, Channel};
use crate::error::GpuError;

/// The size of a channel's buffers.
const CHANNEL_BYTES: usize = 8 << 20;
pub(crate) const BLOCK_THREADS: u32 = 256;

/// A kernel that takes a pointer for each operand and each result, and then the number of rows.
pub(crate) struct Mapper<'a> {
    pub card: &'a Card,
    pub kernel: CudaFunction,
    /// The element sizes of the columns that the kernel was written for, the operands first.
    pub sizes: Vec<usize>,
    /// More than 1 only for a kernel that loops over the rows.
    pub rows_per_thread: u32,
    pub shared_bytes: u32,
}

impl Mapper<'_> {
    /// # Safety
    /// There must be a column for each of `sizes`, with room for `rows` elements of that size.
    pub unsafe fn launch(
        &self,
        stream: &CudaStream,
        columns: &[u64],
        rows: u32,
    ) -> Result<(), GpuError> {
        let config = LaunchConfig {
            grid_dim: (rows.div_ceil(BLOCK_THREADS * self.rows_per_thread), 1, 1),
            block_dim: (BLOCK_THREADS, 1, 1),
            shared_mem_bytes: self.shared_bytes,
        };
        let mut builder = stream.launch_builder(&self.kernel);
        for column in columns {
            builder.arg(column);
        }
        // SAFETY: the arguments are the kernel's, and the caller vouches for the columns.
        unsafe { builder.arg(&rows).launch(config) }?;
        Ok(())
    }

    fn new_channel(&self) -> Result<Channel, GpuError> {
        let stream = self.card.context.new_stream()?;
        // SAFETY: the memory is written before it is read. Flags of 0 keep it cached, where the
        // default is write-combined and very slow to read.
        let host = unsafe { self.card.context.alloc_pinned_with_flags(CHANNEL_BYTES, 0) }?;
        Ok(Channel { device: stream.alloc_zeros(CHANNEL_BYTES)?, host, stream })
    }

    fn run(&self, channel: &mut Channel, batch: &mut Batch) -> Result<(), GpuError> {
        let (total, operands) = (batch.rows(), batch.operands.len());
        let lengths =
            batch.operands.iter().chain(&batch.results).map(|column| column.bytes().len());
        assert!(lengths.eq(self.sizes.iter().map(|size| size * total)));

        let Channel { stream, host, device } = channel;
        let host = host.as_mut_slice()?;
        // Each column gets an equal share of the buffer, aligned for any element.
        let share = CHANNEL_BYTES / self.sizes.len() / 8 * 8;
        let base = device.device_ptr(stream).0;
        let addresses: Vec<_> = (0..self.sizes.len()).map(|i| base + (i * share) as u64).collect();
        let most_rows = share / self.sizes.iter().max().unwrap_or(&1);
        for start in (0..total).step_by(most_rows) {
            let rows = most_rows.min(total - start);
            let in_buffer = |i: usize| i * share..i * share + rows * self.sizes[i];
            let in_column = |i: usize| start * self.sizes[i]..(start + rows) * self.sizes[i];
            for (i, column) in batch.operands.iter().enumerate() {
                host[in_buffer(i)].copy_from_slice(&column.bytes()[in_column(i)]);
                stream.memcpy_htod(&host[in_buffer(i)], &mut device.slice_mut(in_buffer(i)))?;
            }
            // SAFETY: each column's share holds that many rows.
            unsafe { self.launch(stream, &addresses, rows as u32) }?;
            for i in operands..self.sizes.len() {
                stream.memcpy_dtoh(&device.slice(in_buffer(i)), &mut host[in_buffer(i)])?;
            }
            stream.synchronize()?;
            for (i, column) in (operands..).zip(&mut batch.results) {
                column.bytes_mut()[in_column(i)].copy_from_slice(&host[in_buffer(i)]);
            }
        }
        Ok(())
    }
}

impl Evaluator for Mapper<'_> {
    fn evaluate(&self, batch: &mut Batch) -> anyhow::Result<()> {
        let channels = || self.card.channels.lock().unwrap_or_else(PoisonError::into_inner);
        let idle = channels().pop();
        let mut channel = idle.map_or_else(|| self.new_channel(), Ok)?;
        self.run(&mut channel, batch)?;
        channels().push(channel);
        Ok(())
    }
}
