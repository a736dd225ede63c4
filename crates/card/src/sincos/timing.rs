//! Timing a recipe with device events, in its best launch shape, and checking what it wrote.

use anyhow::Result;
use cudarc::driver::sys::{CUdevice_attribute as Attribute, CUevent_flags};
use cudarc::driver::{CudaFunction, CudaSlice, DriverError, LaunchConfig, PushKernelArg};
use serde::{Deserialize, Serialize};

use super::kernels::Kernels;
use crate::card::Card;
use crate::error::GpuError;

/// How recipes are timed. The report describes its method from this.
pub struct Method {
    /// The threads in a block, in the launch shapes that are tried.
    pub block_threads: [u32; 2],
    /// The phases that a thread has in flight, likewise. The harness has a kernel for each.
    pub phases_in_flight: [u32; 3],
    /// The timed runs of the best shape.
    pub runs: usize,
    /// Fewer phases than this are timed in a burst, behind a pause that lets the host queue it.
    pub burst_below: u64,
    /// The launches in a burst.
    pub burst: u32,
    /// The phases that a thread makes in registers.
    pub register_phases: u32,
    /// How far each of those moves in a round. It keeps every phase exact in an f32.
    pub register_step: f32,
}

pub const METHOD: Method = Method {
    block_threads: [256, 1024],
    phases_in_flight: [4, 8, 16],
    runs: 15,
    burst_below: 1 << 24,
    burst: 32,
    register_phases: 4096,
    register_step: 1.0 / 512.0,
};

/// The timed runs of each launch shape, to find the best.
const TUNING_RUNS: usize = 3;
const PAUSE_CYCLES: i64 = 600_000;
/// The phases that are checked at each of the start, the middle and the end of an array.
const CHECKED: usize = 4096;

/// A recipe's median time in its best launch shape.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Timing {
    pub phases: u64,
    pub seconds: f64,
    pub block_threads: u32,
    pub blocks: u32,
    /// The phases that a thread has in flight.
    pub phases_in_flight: u32,
}

/// What bounds any recipe on a card.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    pub multiprocessors: u32,
    pub clock_hertz: f64,
    /// Bytes read and written a second, in a copy from the card's memory to itself.
    pub copy_bandwidth: f64,
}

/// Room for phases, sines and cosines, as doubles.
pub struct Arrays {
    phases: CudaSlice<u32>,
    results: [CudaSlice<u32>; 2],
}

/// `phase` in the harness.
fn phase(i: u32) -> f32 {
    let i = (i ^ i >> 16).wrapping_mul(0x7feb_352d);
    let i = (i ^ i >> 15).wrapping_mul(0x846c_a68b);
    (i >> 8) as f32 / (1 << 21) as f32 - 4.0
}

impl Card {
    /// The most phases that [`Arrays`] can hold, with a tenth of the free memory to spare.
    pub fn room_for_phases(&self) -> Result<u64, GpuError> {
        Ok(self.context.mem_get_info()?.0 as u64 / 10 * 9 / (3 * 8))
    }

    pub fn arrays(&self, phases: u64) -> Result<Arrays, GpuError> {
        let array = || self.context.default_stream().alloc_zeros(2 * phases as usize);
        Ok(Arrays { phases: array()?, results: [array()?, array()?] })
    }

    pub fn limits(&self) -> Result<Limits, GpuError> {
        // Far more than any cache, where the memory allows.
        let Arrays { phases: from, results: [mut to, _] } =
            self.arrays(self.room_for_phases()?.min(1 << 27))?;
        let stream = self.context.default_stream();
        let seconds =
            self.median(METHOD.runs, &|| Ok(()), &mut || Ok(stream.memcpy_dtod(&from, &mut to)?))?;
        Ok(Limits {
            multiprocessors: self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            clock_hertz: 1e3
                * f64::from(self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_CLOCK_RATE)?),
            copy_bandwidth: 2.0 * from.num_bytes() as f64 / seconds,
        })
    }

    /// The median seconds of `work`, after a run to warm up. `before` is queued ahead of the clock.
    fn median(
        &self,
        runs: usize,
        before: &dyn Fn() -> Result<(), GpuError>,
        work: &mut dyn FnMut() -> Result<(), GpuError>,
    ) -> Result<f64, GpuError> {
        let stream = self.context.default_stream();
        let event = || stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
        let run = |_| {
            before()?;
            let start = event()?;
            work()?;
            Ok(f64::from(start.elapsed_ms(&event()?)?) / 1e3)
        };
        let mut times = (0..=runs).map(run).collect::<Result<Vec<_>, GpuError>>()?.split_off(1);
        times.sort_by(f64::total_cmp);
        Ok(times[runs / 2])
    }
}

/// One way to launch a kernel. Its timing has no seconds yet.
struct Shape {
    kernel: CudaFunction,
    timing: Timing,
}

impl Kernels<'_> {
    /// The time for `phases`, a multiple of four, that are read from memory, with both results
    /// written there.
    pub fn time_streaming(&self, arrays: &mut Arrays, phases: u64) -> Result<Timing> {
        assert!(
            phases.is_multiple_of(4)
                && phases < 1 << 31
                && 2 * phases as usize <= arrays.phases.len()
        );
        let (stream, groups) = (self.mapper.card.context.default_stream(), (phases / 4) as u32);
        let fill = self.function("fill")?;
        let config =
            LaunchConfig { grid_dim: (1024, 1, 1), block_dim: (256, 1, 1), shared_mem_bytes: 0 };
        // SAFETY: the arguments are the kernel's, and the array has room for that many doubles.
        unsafe { stream.launch_builder(&fill).arg(&mut arrays.phases).arg(&groups).launch(config) }
            .map_err(GpuError::from)?;

        // Either just the blocks that are resident at once, so that each loads its tables once, or
        // a block for every stretch of the array.
        let shapes = self.shapes("stream", |resident, block_threads, in_flight| {
            let enough = phases.div_ceil((block_threads * in_flight).into()) as u32;
            let all = (enough > resident && self.source.shared_bytes == 0).then_some(enough);
            [resident.min(enough)].into_iter().chain(all).map(|blocks| (blocks, phases)).collect()
        })?;
        let launch = |Arrays { phases: x, results: [s, c] }: &mut Arrays, shape: &Shape| {
            // SAFETY: as above, for all three arrays.
            Ok(unsafe {
                stream
                    .launch_builder(&shape.kernel)
                    .arg(x)
                    .arg(s)
                    .arg(c)
                    .arg(&groups)
                    .launch(self.config(shape))
            }
            .map(drop)?)
        };
        let (words, len) = (1 + usize::from(self.source.doubles), phases as usize);
        let clear = |arrays: &mut Arrays| {
            arrays
                .results
                .iter_mut()
                .try_for_each(|array| stream.memset_zeros(&mut array.slice_mut(..len * words)))
        };
        let timing = self.tune(
            shapes,
            arrays,
            if phases < METHOD.burst_below { METHOD.burst } else { 1 },
            &clear,
            &launch,
        )?;

        let count = CHECKED.min(len);
        for start in [0, (len - count) / 8 * 4, len - count] {
            let expected =
                self.words(&(start..start + count).map(|i| phase(i as u32)).collect::<Vec<_>>())?;
            for (array, expected) in arrays.results.iter().zip(expected) {
                let written = stream
                    .clone_dtoh(&array.slice(start * words..(start + count) * words))
                    .map_err(GpuError::from)?;
                check(written.into_iter().skip(words - 1).step_by(words).eq(expected))?;
            }
        }
        Ok(timing)
    }

    /// The time for phases that are made in registers, where arithmetic is the limit.
    pub fn time_spinning(&self) -> Result<Timing> {
        let stream = self.mapper.card.context.default_stream();
        let shapes = self.shapes("spin", |resident, block_threads, _| {
            vec![(
                4 * resident,
                u64::from(4 * resident * block_threads) * u64::from(METHOD.register_phases),
            )]
        })?;
        let threads = |timing: Timing| timing.blocks * timing.block_threads;
        let most = shapes.iter().map(|shape| threads(shape.timing)).max().unwrap_or(1);
        let mut checksums = stream.alloc_zeros::<u32>(most as usize).map_err(GpuError::from)?;
        let launch = |checksums: &mut CudaSlice<u32>, shape: &Shape| {
            let rounds = METHOD.register_phases / shape.timing.phases_in_flight;
            let mut builder = stream.launch_builder(&shape.kernel);
            // SAFETY: the arguments are the kernel's, and there is a checksum for every thread.
            Ok(unsafe {
                builder
                    .arg(checksums)
                    .arg(&rounds)
                    .arg(&METHOD.register_step)
                    .launch(self.config(shape))
            }
            .map(drop)?)
        };
        let timing = self.tune(
            shapes,
            &mut checksums,
            1,
            &|checksums| stream.memset_zeros(checksums),
            &launch,
        )?;

        let (written, width) =
            (stream.clone_dtoh(&checksums).map_err(GpuError::from)?, timing.phases_in_flight);
        for thread in [0, threads(timing) / 2 + 7, threads(timing) - 1] {
            let nth = |i: u32| {
                phase(thread * width + i % width) + (i / width) as f32 * METHOD.register_step
            };
            let words = self.words(&(0..METHOD.register_phases).map(nth).collect::<Vec<_>>())?;
            check(
                words.iter().flatten().fold(0, |sum, word| sum ^ word) == written[thread as usize],
            )?;
        }
        Ok(timing)
    }

    /// Every launch shape of a family of kernels. `grids` gives the numbers of blocks to try, each
    /// with its phases, from the blocks that the card holds at once, a block's threads, and a
    /// thread's phases in flight.
    fn shapes(
        &self,
        family: &str,
        grids: impl Fn(u32, u32, u32) -> Vec<(u32, u64)>,
    ) -> Result<Vec<Shape>, GpuError> {
        let multiprocessors =
            self.mapper.card.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        let mut shapes = Vec::new();
        let with_threads = |phases: u32| METHOD.block_threads.map(|threads| (phases / 4, threads));
        for (groups, block_threads) in METHOD.phases_in_flight.into_iter().flat_map(with_threads) {
            let kernel = self.function(&format!("{family}{groups}"))?;
            if block_threads > kernel.max_threads_per_block()? as u32 {
                continue;
            }
            let shared = self.source.shared_bytes as usize;
            let resident = multiprocessors
                * kernel.occupancy_max_active_blocks_per_multiprocessor(
                    block_threads,
                    shared,
                    None,
                )?;
            for (blocks, phases) in grids(resident.max(1), block_threads, 4 * groups) {
                let timing = Timing {
                    phases,
                    seconds: 0.0,
                    block_threads,
                    blocks,
                    phases_in_flight: 4 * groups,
                };
                shapes.push(Shape { kernel: kernel.clone(), timing });
            }
        }
        Ok(shapes)
    }

    fn config(&self, Shape { timing, .. }: &Shape) -> LaunchConfig {
        let (grid_dim, block_dim) = ((timing.blocks, 1, 1), (timing.block_threads, 1, 1));
        LaunchConfig { grid_dim, block_dim, shared_mem_bytes: self.source.shared_bytes }
    }

    /// Finds the shape with the least time for each phase, clears the `outputs`, and times it anew.
    fn tune<T>(
        &self,
        shapes: Vec<Shape>,
        outputs: &mut T,
        burst: u32,
        clear: &dyn Fn(&mut T) -> Result<(), DriverError>,
        launch: &dyn Fn(&mut T, &Shape) -> Result<(), GpuError>,
    ) -> Result<Timing, GpuError> {
        let (card, pause_kernel) = (self.mapper.card, self.function("pause")?);
        let stream = card.context.default_stream();
        let pause = || {
            let config =
                LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };
            // SAFETY: the argument is the kernel's, and it touches no memory.
            Ok(unsafe { stream.launch_builder(&pause_kernel).arg(&PAUSE_CYCLES).launch(config) }
                .map(drop)?)
        };
        let time = |outputs: &mut T, shape: &Shape, runs| -> Result<_, GpuError> {
            let seconds = card.median(runs, &pause, &mut || {
                (0..burst).try_for_each(|_| launch(outputs, shape))
            })?;
            Ok(Timing { seconds: seconds / f64::from(burst), ..shape.timing })
        };
        let mut timed = Vec::new();
        for shape in &shapes {
            let timing = time(outputs, shape, TUNING_RUNS)?;
            timed.push((timing.seconds / timing.phases as f64, shape));
        }
        let best = timed.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        let (_, best) =
            best.ok_or(GpuError::Unsupported("no launch shape fits the card".into()))?;
        clear(outputs)?;
        time(outputs, best, METHOD.runs)
    }
}

fn check(agrees: bool) -> Result<(), GpuError> {
    let reason = "a timed kernel's results are not the recipe's, so its time means nothing";
    if agrees { Ok(()) } else { Err(GpuError::Unusable(reason.into())) }
}
