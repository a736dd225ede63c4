//! Which NVRTC can write machine code for a card and its driver.

use std::ops::RangeInclusive;

/// A card, and the driver that must load code for it.
#[derive(Clone, Copy)]
pub struct Target {
    /// The compute capability, as in `sm_90`.
    pub architecture: u32,
    /// The major version of CUDA that the driver serves. It loads the machine code of any NVRTC of
    /// that major version, or of an earlier one.
    pub driver: u32,
}

/// The last NVRTC of a major version that mufu knows.
struct Release {
    major: u32,
    /// The first driver that serves that major version.
    driver: u32,
    architectures: RangeInclusive<u32>,
    package: &'static str,
}

/// The newest is first.
const RELEASES: [Release; 3] = [
    Release {
        major: 13,
        driver: 580,
        architectures: 75..=121,
        package: "nvidia-cuda-nvrtc==13.0.88",
    },
    Release {
        major: 12,
        driver: 525,
        architectures: 50..=121,
        package: "nvidia-cuda-nvrtc-cu12==12.9.86",
    },
    Release {
        major: 11,
        driver: 450,
        architectures: 35..=90,
        package: "nvidia-cuda-nvrtc-cu11==11.8.89",
    },
];

impl Target {
    /// Why an NVRTC of this major version, which has these architectures, does not fit.
    pub(super) fn misfit(self, major: u32, architectures: &[u32]) -> Option<String> {
        if !architectures.contains(&self.architecture) {
            return Some(format!("cannot compile for sm_{}", self.architecture));
        }
        let needed = match RELEASES.iter().find(|release| release.major == major) {
            Some(release) => format!("driver {} or later", release.driver),
            None => format!("a driver for CUDA {major}"),
        };
        (major > self.driver)
            .then(|| format!("needs {needed}, and this driver is for CUDA {}", self.driver))
    }

    /// What to install, so that an NVRTC fits.
    pub(super) fn advice(self) -> String {
        let for_card =
            || RELEASES.iter().filter(|release| release.architectures.contains(&self.architecture));
        let install = |release: &Release| format!("run `pip install {}`", release.package);
        match (for_card().find(|release| release.major <= self.driver), for_card().next_back()) {
            (Some(release), _) => install(release),
            (None, Some(oldest)) => {
                format!("install driver {} or later, and {}", oldest.driver, install(oldest))
            }
            _ if self.architecture > *RELEASES[0].architectures.end() => {
                "run `pip install --upgrade nvidia-cuda-nvrtc`".into()
            }
            _ => format!("mufu knows no NVRTC that compiles for sm_{}", self.architecture),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_advice_is_the_newest_package_that_the_card_and_the_driver_allow() {
        let advice = |architecture, driver| Target { architecture, driver }.advice();
        assert!(advice(90, 13).contains("nvrtc==13.0"));
        assert!(advice(90, 12).contains("nvrtc-cu12"));
        assert!(advice(70, 13).contains("nvrtc-cu12"));
        assert!(advice(37, 11).contains("nvrtc-cu11"));
        assert!(advice(120, 11).starts_with("install driver 525 or later, and run"));
        assert!(advice(130, 14).contains("--upgrade"));
        assert!(advice(30, 11).contains("no NVRTC"));
    }
}
