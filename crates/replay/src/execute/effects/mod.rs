//! The steps that reach beyond a thread's own registers, other than calls.

mod accesses;
mod act;
mod asynchronous;
mod products;
mod services;
mod tensor_copies;
mod waiting;
mod world;

pub(super) use world::{Ledger, Neighbourhood, World};
