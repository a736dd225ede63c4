//! What a search must reach, as the range of results that each of the interpolator's inputs allows.
//! Accuracy, pins and special values all come down to that.

use crate::design::circuit::Frame;
use crate::design::circuit::frame::Core;

/// A goal of up to so many positions is listed, and is searched in full.
const MOST_LISTED: u64 = 1 << 20;

pub(super) struct Goal {
    pub frame: Frame,
    pub core: Core,
    pub ignored_bits: u32,
    /// The allowed error, in units of the result's last place.
    pub tolerance: f64,
    pub monotonic: bool,
    /// By position, without the ignored bits.
    pub inputs: Inputs,
}

pub(super) enum Inputs {
    Listed(Vec<Allowed>),
    Computed(Box<dyn Fn(u32) -> Allowed + Send + Sync>),
}

#[derive(Clone, Copy)]
pub(super) struct Allowed {
    /// The least and the greatest result, as integers or as a float's bits; `None` if any will do.
    pub results: Option<[i64; 2]>,
    /// The true value in the same units; for a float, the bits of the nearest result.
    pub truth: f64,
    /// The sign of the function's step from the position before.
    pub trend: i8,
}

pub(super) fn trend(before: f64, after: f64) -> i8 {
    before.partial_cmp(&after).map_or(0, |order| -(order as i8))
}

impl Goal {
    /// `at` gives what a position allows but for the trend, and the function's value there.
    pub fn new(
        frame: Frame,
        tolerance: f64,
        monotonic: bool,
        at: impl Fn(u32) -> (Allowed, f64) + Send + Sync + 'static,
    ) -> Self {
        let allowed = move |position: u32| match at(position) {
            (allowed, value) if monotonic => {
                Allowed { trend: trend(at(position.saturating_sub(1)).1, value), ..allowed }
            }
            (allowed, _) => allowed,
        };
        let core = frame.core();
        let inputs = match 1_u64 << core.input_bits <= MOST_LISTED {
            true => Inputs::Listed((0..1 << core.input_bits).map(allowed).collect()),
            false => Inputs::Computed(Box::new(allowed)),
        };
        Self { frame, core, ignored_bits: 0, tolerance, monotonic, inputs }
    }

    /// How many bits of a result lie above the allowed error. For a float, they are those of its significand.
    pub fn good_bits(&self) -> i32 {
        let bits = self
            .core
            .floats
            .map_or(self.core.output_bits, |floats| floats.output().fraction_bits + 1);
        bits as i32 - libm::log2(self.tolerance).round() as i32
    }

    pub fn positions(&self) -> u64 {
        1 << (self.core.input_bits - self.ignored_bits)
    }

    #[inline]
    pub fn at(&self, position: u32) -> Allowed {
        match &self.inputs {
            Inputs::Listed(list) => list[position as usize],
            Inputs::Computed(at) => at(position),
        }
    }

    pub fn is_computed(&self) -> bool {
        matches!(self.inputs, Inputs::Computed(_))
    }

    /// Whether a pass over every position takes long enough for a search to make few of them.
    pub fn is_large(&self) -> bool {
        self.positions() > MOST_LISTED
    }
}
