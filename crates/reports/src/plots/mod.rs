//! The plots of a survey. Each point stands for a whole bin of inputs.

mod binades;
mod histogram;
mod layout;
mod signed;

pub(crate) use binades::{by_binade, differences, worst_by_binade};
pub(crate) use histogram::histogram;
pub(crate) use layout::{
    bins, cuts, error_axis, largest_label, operand_axis, plotted_ranges, shortened, usual_range,
};
pub(crate) use signed::{band, envelope, error_map};
