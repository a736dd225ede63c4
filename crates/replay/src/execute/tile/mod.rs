//! The lanes that run together, and their registers.

pub(super) mod mask;
pub(super) mod registers;
pub(super) mod saved;
pub(super) mod taint;
