//! The instructions of the tensor cores, and of the tensor memory accelerator.

mod emulated;
mod maps;
mod matrices;
mod mma;
mod opcode;
mod wgmma;
mod wmma;
