//! Derives the silicon's tables, recovers them from a card, designs new ones and exports either.

pub mod design;
pub mod export;
pub mod expression;
pub mod fit;
pub mod netlist;
pub mod silicon;
mod template;
mod versioned;
pub mod whole_unit;
