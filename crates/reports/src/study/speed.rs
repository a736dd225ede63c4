//! Every recipe's times on a card.

use anyhow::{Result, ensure};
use mufu_card::sincos::{Kernels, Limits, Timing};
use mufu_card::{Card, GpuError};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Speed {
    pub registers: u32,
    /// With phases from memory and results to it, for each size.
    pub from_memory: Vec<Timing>,
    pub in_registers: Timing,
}

/// What all the recipes' timings share.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setting {
    pub limits: Limits,
    /// Ascending.
    pub sizes: Vec<u64>,
    /// The sizes asked for that did not fit the card's free memory, and became the last of `sizes`.
    pub shrunk: Vec<u64>,
}

/// The sizes to run, which are multiples of four, and those that had to shrink.
fn fit_sizes(asked: &[u64], room: u64) -> (Vec<u64>, Vec<u64>) {
    let mut sizes: Vec<_> =
        asked.iter().map(|size| size.next_multiple_of(4).min(room / 4 * 4)).collect();
    sizes.sort_unstable();
    sizes.dedup();
    (sizes, asked.iter().copied().filter(|&size| size > room).collect())
}

pub(super) fn measure(
    card: &Card,
    kernels: &[Option<&Kernels>],
    asked: &[u64],
) -> Result<(Setting, Vec<Option<Speed>>)> {
    let room = card.room_for_phases()?;
    ensure!(room >= 1024, GpuError::Unusable("the card has almost no free memory".into()));
    let (limits, (sizes, shrunk)) = (card.limits()?, fit_sizes(asked, room));
    let mut arrays = card.arrays(sizes.last().copied().unwrap_or(4))?;
    let mut speed = |kernels: &Kernels| -> Result<_> {
        Ok(Speed {
            registers: kernels.registers()?,
            from_memory: sizes
                .iter()
                .map(|&size| kernels.time_streaming(&mut arrays, size))
                .collect::<Result<_>>()?,
            in_registers: kernels.time_spinning()?,
        })
    };
    let speeds =
        kernels.iter().map(|kernels| kernels.map(&mut speed).transpose()).collect::<Result<_>>()?;
    Ok((Setting { limits, sizes, shrunk }, speeds))
}

#[cfg(test)]
mod tests {
    #[test]
    fn sizes_shrink_to_fit() {
        let fitted = super::fit_sizes(&[9000, 1022, 400_000_000], 5003);
        assert_eq!(fitted, (vec![1024, 5000], vec![9000, 400_000_000]));
    }
}
