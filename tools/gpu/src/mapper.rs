//! Taking batches to a kernel and back, from many threads at once.

use std::sync::{Arc, PoisonError};

use cudarc::driver::{
    CudaFunction, CudaSlice, CudaStream, LaunchConfig, PinnedHostSlice, PushKernelArg,
};
use mufu::{MAX_OPERANDS, MAX_RESULTS};
use mufu_sweep::{Batch, Evaluator};

use crate::{Card, GpuError};

/// The rows that go to the card at once.
const ROWS: usize = 1 << 18;

/// One thread's stream, with room for the columns on both sides.
pub(crate) struct Lane {
    stream: Arc<CudaStream>,
    host: PinnedHostSlice<u32>,
    device: CudaSlice<u32>,
}

impl Lane {
    fn new(card: &Card) -> Result<Self, GpuError> {
        let len = ROWS * (MAX_OPERANDS + MAX_RESULTS);
        let stream = card.context.new_stream()?;
        // SAFETY: the memory is written before it is read. Flags of 0 keep it cached, where the
        // default is write-combined and very slow to read.
        let host = unsafe { card.context.alloc_pinned_with_flags(len, 0) }?;
        Ok(Self { device: stream.alloc_zeros(len)?, host, stream })
    }
}

/// A kernel `map(unsigned *columns, unsigned rows)`. The columns lie one after another: first the
/// operands, which it reads, then the results, which it writes.
pub struct Mapper<'a> {
    pub(crate) card: &'a Card,
    pub(crate) kernel: CudaFunction,
    /// The numbers of operands and of results that the kernel was written for.
    pub(crate) columns: (usize, usize),
    /// More than 1 only for a kernel that loops over the rows.
    pub(crate) rows_per_thread: u32,
    pub(crate) shared_bytes: u32,
}

impl Mapper<'_> {
    fn run(&self, lane: &mut Lane, batch: &mut Batch) -> Result<(), GpuError> {
        assert_eq!((batch.operands.len(), batch.results.len()), self.columns);
        let Lane { stream, host, device } = lane;
        let host = host.as_mut_slice()?;
        for start in (0..batch.rows()).step_by(ROWS) {
            let rows = ROWS.min(batch.rows() - start);
            let split = rows * batch.operands.len();
            let end = split + rows * batch.results.len();
            for (to, column) in host.chunks_mut(rows).zip(&batch.operands) {
                to.copy_from_slice(&column[start..][..rows]);
            }
            stream.memcpy_htod(&host[..split], &mut device.slice_mut(..split))?;
            let count = rows as u32;
            let config = LaunchConfig {
                grid_dim: (count.div_ceil(256 * self.rows_per_thread), 1, 1),
                block_dim: (256, 1, 1),
                shared_mem_bytes: self.shared_bytes,
            };
            // SAFETY: the arguments are the kernel's, and it stays within its columns.
            unsafe {
                stream.launch_builder(&self.kernel).arg(&mut *device).arg(&count).launch(config)
            }?;
            stream.memcpy_dtoh(&device.slice(split..end), &mut host[split..end])?;
            stream.synchronize()?;
            for (from, column) in host[split..].chunks(rows).zip(&mut batch.results) {
                column[start..][..rows].copy_from_slice(from);
            }
        }
        Ok(())
    }
}

impl Evaluator for Mapper<'_> {
    fn evaluate(&self, batch: &mut Batch) -> anyhow::Result<()> {
        let lanes = || self.card.lanes.lock().unwrap_or_else(PoisonError::into_inner);
        let idle = lanes().pop();
        let mut lane = idle.map_or_else(|| Lane::new(self.card), Ok)?;
        self.run(&mut lane, batch)?;
        lanes().push(lane);
        Ok(())
    }
}
