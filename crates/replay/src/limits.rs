//! The limits on a program's size and on its work. Beyond one, the error is of the kind
//! [`Limit`](crate::ErrorKind::Limit).

/// The bytes of PTX text.
pub const TEXT_BYTES: usize = 16 << 20;
/// The depth of nested braces and brackets.
pub const NESTING: usize = 64;
/// The registers in one declaration.
pub const REGISTERS: u64 = 1 << 20;
/// The values that one function holds at once.
pub const LIVE_VALUES: usize = 1 << 14;
/// The bytes of all of a module's variables.
pub const VARIABLE_BYTES: u64 = 64 << 20;
/// The bytes of one parameter.
pub const PARAMETER_BYTES: u64 = 1 << 15;
/// The bytes of local memory in all of a thread's frames.
pub const LOCAL_BYTES: u64 = 64 << 10;
/// The depth of nested calls.
pub const CALL_DEPTH: usize = 256;
/// The bytes that the registers of those calls take on the host, for each of its threads.
pub const REGISTER_BYTES: usize = 256 << 20;
/// The bytes that the registers of all the blocks and the calls that wait at once take there.
pub const RESIDENT_REGISTER_BYTES: u64 = 8 << 30;
/// The instructions that a function may run for one tile of elements.
pub const STEPS: u64 = 1 << 24;
/// The instructions that one block of a kernel may run.
pub const BLOCK_STEPS: u64 = 1 << 28;
/// The threads of a block.
pub const BLOCK_THREADS: usize = 1024;
/// The blocks of a cluster.
pub const CLUSTER_BLOCKS: u32 = 16;
/// The bytes of a block's shared memory, as on Hopper.
pub const SHARED_BYTES: u64 = 227 << 10;
/// The bytes of that which a kernel may declare, unless its target is one such as `sm_90a`.
pub const STATIC_SHARED_BYTES: u64 = 48 << 10;
/// The bytes that `malloc` can give on a card, unless its host asks for more.
pub const MALLOC_BYTES: u64 = 8 << 20;
/// The bytes that a launch may print.
pub const PRINTED_BYTES: usize = 16 << 20;
/// The hazards that a launch reports. Later ones are left out.
pub const HAZARDS: usize = 1000;
/// The instructions in a trace.
pub const TRACE_STEPS: usize = 100_000;

/// The sum over all values of the blocks in which each is live, which bounds the time to load.
pub(crate) const LIVE_RANGES: usize = 1 << 24;
