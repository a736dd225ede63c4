#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod assemble;
mod cpp_name;
mod device;
mod early_uses;
mod error;
mod execute;
mod form;
mod function;
mod hazard;
mod inquiry;
mod instruction;
mod kernel;
mod launch;
pub mod limits;
mod meaning;
mod module;
mod optimize;
mod read;
mod report;
mod roles;
mod signature;
mod tensor_map;
mod view;

pub use assemble::{Assembler, Assembly, Place, PlaceName, Reading, Rule};
pub use cpp_name::CppName;
pub use device::{Device, Reservation};
pub use error::{Error, ErrorKind};
pub use execute::{HazardKind, Lender, Loan, ProductStep, TraceStep, Typed};
pub use form::types::Type;
pub use function::{Function, Options};
pub use hazard::{Hazard, HazardAccess};
pub use inquiry::{Answer, Entry, Inquiry};
pub use instruction::instruction_ptx;
pub use kernel::Kernel;
pub use launch::{Argument, Launch, Note, Parameter, Thread};
pub use module::{Module, Variable};
pub use report::Report;
pub use signature::Signature;
pub use tensor_map::TensorMap;
pub use view::View;
