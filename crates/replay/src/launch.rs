//! What a kernel is launched with, and what a launch tells.

use std::fmt;
use std::sync::atomic::AtomicBool;

use crate::error::{Error, Result};
use crate::form::types::Type;
use crate::limits;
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
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// The arrays in the buffers; none at first. An access between the elements of one gets a note.
    pub views: Vec<View>,
    /// The indices of the buffers in which any write stops the launch; none at first.
    pub read_only: Vec<usize>,
    /// The bytes of dynamic shared memory; none at first.
    pub shared_bytes: u32,
    /// The most threads of the host to use; one at first.
    pub threads: usize,
    /// When another thread sets it, the launch soon ends with an error.
    pub stop: Option<&'a AtomicBool>,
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

/// What a launch tells besides its buffers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Each kind is given once.
    pub notes: Vec<Note>,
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

/// A thread's place in a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread {
    /// Its block's x, y and z in the grid.
    pub block: [u32; 3],
    /// Its own in the block.
    pub thread: [u32; 3],
}

impl Launch<'_> {
    /// A launch with no dynamic shared memory, on one thread of the host.
    pub fn new(grid: [u32; 3], block: [u32; 3], arguments: Vec<Argument>) -> Self {
        Self {
            grid,
            block,
            arguments,
            views: Vec::new(),
            read_only: Vec::new(),
            shared_bytes: 0,
            threads: 1,
            stop: None,
        }
    }

    /// Refuses what a card would.
    pub(crate) fn check(
        &self,
        (required_block, most_threads): (Option<[u32; 3]>, Option<u32>),
        static_shared_bytes: u64,
        buffers: &[&mut [u8]],
    ) -> Result<()> {
        let Self { grid, block, .. } = *self;
        let fits =
            |extents: [u32; 3], most: [u32; 3]| (0..3).all(|i| (1..=most[i]).contains(&extents[i]));
        let is_in_buffer = |argument: &Argument| match *argument {
            Argument::Buffer { index, offset } => {
                buffers.get(index).is_some_and(|bytes| offset <= bytes.len())
            }
            Argument::Bytes(_) => true,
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
            return Ok(());
        }))
    }

    /// What a fault calls a buffer.
    pub(crate) fn buffer_name(&self, buffer: usize) -> String {
        let is_in_it =
            |x: &Argument| matches!(*x, Argument::Buffer { index, .. } if index == buffer);
        match self.arguments.iter().position(is_in_it) {
            Some(argument) => format!("argument {argument}'s buffer"),
            None => format!("buffer {buffer}"),
        }
    }
}
