//! What a kernel is launched with, and what a launch tells.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::error::{Error, Result};
use crate::execute::Lender;
use crate::form::types::Type;
use crate::limits;
use crate::tensor_map::TensorMap;
use crate::view::View;

/// The card's limits on a grid's extents, and on a block's.
const LARGEST_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
const LARGEST_BLOCK: [u32; 3] = [1024, 1024, 64];

/// One launch of a [`Kernel`](crate::Kernel).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// The blocks along x, y and z.
    pub grid: [u32; 3],
    /// The threads of a block along x, y and z.
    pub block: [u32; 3],
    /// The blocks of a cluster along x, y and z. At first it is `None`, which leaves that to the kernel.
    pub cluster: Option<[u32; 3]>,
    /// All the blocks must fit the card at once, and can then call `grid.sync()`; not so at first.
    pub is_cooperative: bool,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// The address of each buffer: that of a [`Reservation`](crate::Reservation), of a variable that the
    /// buffer stands in for, or the one that it had on a card. A buffer with none here, as at
    /// first, has an address for this launch alone.
    pub addresses: Vec<Option<u64>>,
    /// It lends the host's other arrays, where a pointer leads to one; none at first.
    pub lender: Option<&'a dyn Lender>,
    /// The arrays in the buffers; none at first. An access between the elements of one gets a note.
    pub views: Vec<View>,
    /// The indices of the buffers in which any write stops the launch; none at first.
    pub read_only: Vec<usize>,
    /// The bytes of dynamic shared memory; none at first.
    pub shared_bytes: u32,
    /// The most that `malloc` may have given on the device; at first, [a card's default](limits::MALLOC_BYTES).
    pub malloc_bytes: u64,
    /// The most threads of the host to use; one at first.
    pub threads: usize,
    /// It looks for [hazards](crate::Hazard), as it does at first.
    pub is_checked: bool,
    /// If not, it runs without the rewrites that only gain speed. No bit changes. It is set at first.
    pub is_optimized: bool,
    /// When another thread sets it, the launch soon ends with an error.
    pub stop: Option<&'a AtomicBool>,
    /// The launch keeps the number of blocks that are done there, for another thread to show; none at first.
    pub progress: Option<&'a AtomicU64>,
}

/// The value of a kernel's parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// A number or a structure, in little-endian bytes.
    Bytes(Vec<u8>),
    /// An address in a buffer. As on a card, a buffer starts at an address with any alignment that a
    /// kernel can ask for.
    Buffer {
        /// Which of the launch's buffers it is.
        index: usize,
        /// In bytes.
        offset: usize,
    },
    /// A `CUtensorMap` by value, of the tensor at an address in a buffer.
    TensorMap {
        /// Which of the launch's buffers it is.
        index: usize,
        /// In bytes.
        offset: usize,
        /// All else that it says.
        map: Box<TensorMap>,
    },
}

impl Argument {
    /// The buffer that it points into, and its offset there.
    pub(crate) fn location(&self) -> Option<(usize, usize)> {
        match *self {
            Self::Buffer { index, offset } | Self::TensorMap { index, offset, .. } => {
                Some((index, offset))
            }
            Self::Bytes(_) => None,
        }
    }
}

/// A kernel's parameter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the PTX.
    pub name: String,
    /// `None` for a structure, or if the PTX gives only its size. A pointer is a `u64`.
    pub ty: Option<Type>,
    /// The PTX declares an array of bytes, as it does for a `__half` too.
    pub is_structure: bool,
    /// In bytes.
    pub size: usize,
}

/// Something that a kernel did whose outcome the card leaves open, or that is often a mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// The line of the PTX.
    pub line: u32,
    /// What happened, and what was made of it.
    pub text: &'static str,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PTX line {}: {}", self.line, self.text)
    }
}

/// A thread's position in a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread {
    /// Its block's x, y and z in the grid.
    pub block: [u32; 3],
    /// Its own in the block.
    pub thread: [u32; 3],
}

/// What a kernel's PTX asks of its launches.
#[derive(Clone, Copy)]
pub(crate) struct Demands {
    pub block: Option<[u32; 3]>,
    pub most_threads: Option<u32>,
    pub cluster: Option<[u32; 3]>,
    pub needs_clusters: bool,
    pub largest_cluster: Option<u32>,
    pub static_shared_bytes: u64,
}

impl Launch<'_> {
    /// A launch with no dynamic shared memory, on one thread of the host.
    pub fn new(grid: [u32; 3], block: [u32; 3], arguments: Vec<Argument>) -> Self {
        Self {
            grid,
            block,
            cluster: None,
            is_cooperative: false,
            arguments,
            addresses: Vec::new(),
            lender: None,
            malloc_bytes: limits::MALLOC_BYTES,
            views: Vec::new(),
            read_only: Vec::new(),
            shared_bytes: 0,
            threads: 1,
            is_checked: true,
            is_optimized: true,
            stop: None,
            progress: None,
        }
    }

    /// Refuses what a card would.
    pub(crate) fn check(&self, demands: &Demands, buffers: &[&mut [u8]]) -> Result<()> {
        let (
            Self { grid, block, .. },
            Demands { block: required_block, most_threads, static_shared_bytes, .. },
        ) = (self, *demands);
        let (grid, block) = (*grid, *block);
        let fits =
            |extents: [u32; 3], most: [u32; 3]| (0..3).all(|i| (1..=most[i]).contains(&extents[i]));
        let is_in_buffer = |argument: &Argument| {
            argument.location().is_none_or(|(index, offset)| {
                buffers.get(index).is_some_and(|bytes| offset <= bytes.len())
            })
        };
        let most_threads =
            most_threads.map_or(usize::MAX, |most| most as usize).min(limits::BLOCK_THREADS);
        let most_shared = limits::SHARED_BYTES;
        Err(Error::invalid(if !fits(grid, LARGEST_GRID) {
            format!("the grid {grid:?} is empty, or beyond {LARGEST_GRID:?}")
        } else if !fits(block, LARGEST_BLOCK)
            || block.iter().product::<u32>() as usize > most_threads
        {
            format!(
                "the block {block:?} is empty, or beyond {LARGEST_BLOCK:?}, or has over the {most_threads} threads that the kernel allows"
            )
        } else if let Some(required) = required_block.filter(|&required| required != block) {
            format!("the kernel needs a block of {required:?}, not {block:?}")
        } else if static_shared_bytes + u64::from(self.shared_bytes) > most_shared {
            format!("a block has at most {most_shared} bytes of shared memory")
        } else if let Some(index) = self.arguments.iter().position(|x| !is_in_buffer(x)) {
            format!("argument {index} is in no buffer")
        } else {
            return self.check_cluster(demands);
        }))
    }

    fn check_cluster(&self, demands: &Demands) -> Result<()> {
        let most = demands.largest_cluster.unwrap_or(u32::MAX).min(limits::CLUSTER_BLOCKS);
        Err(Error::invalid(match (self.cluster.or(demands.cluster), demands.cluster) {
            (None, _) if demands.needs_clusters => {
                "the kernel must be launched with a shape for its clusters".into()
            }
            (Some(given), Some(required)) if given != required => {
                format!("the kernel needs clusters of {required:?}, not {given:?}")
            }
            (Some(cluster), _)
                if !(1..=most).contains(&cluster.into_iter().fold(1, u32::saturating_mul)) =>
            {
                format!(
                    "the cluster {cluster:?} is empty, or has over the {most} blocks that the kernel allows"
                )
            }
            (Some(cluster), _)
                if (0..3).any(|axis| !self.grid[axis].is_multiple_of(cluster[axis])) =>
            {
                format!("the grid {:?} is not made of whole clusters of {cluster:?}", self.grid)
            }
            _ => return Ok(()),
        }))
    }

    /// What a fault calls a buffer.
    pub(crate) fn buffer_name(&self, buffer: usize) -> String {
        let is_in_it = |x: &Argument| x.location().is_some_and(|(index, _)| index == buffer);
        match self.arguments.iter().position(is_in_it) {
            Some(argument) => format!("argument {argument}'s buffer"),
            None => format!("buffer {buffer}"),
        }
    }
}
