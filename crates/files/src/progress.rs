//! Bars that show only on a terminal, and go when they are dropped.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

pub use indicatif::ProgressBar;
use indicatif::{ProgressFinish, ProgressStyle};

/// A launch that ends sooner shows nothing.
const QUIET: Duration = Duration::from_secs(1);

pub fn progress_bar(label: &str, total: u64) -> ProgressBar {
    styled("{msg} {wide_bar} {percent:>3}%", label, total)
}

fn styled(template: &str, label: &str, total: u64) -> ProgressBar {
    ProgressBar::new(total)
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        .with_message(label.to_owned())
        .with_finish(ProgressFinish::AndClear)
}

/// What shows the blocks that a launch has done, while another thread runs it.
pub struct LaunchBar<'a> {
    kernel: &'a str,
    grid: [u32; 3],
    done: &'a AtomicU64,
    start: Instant,
    bar: Option<ProgressBar>,
}

impl<'a> LaunchBar<'a> {
    /// How often it should be [updated](Self::update).
    pub const INTERVAL: Duration = Duration::from_millis(50);

    pub fn new(kernel: &'a str, grid: [u32; 3], done: &'a AtomicU64) -> Self {
        Self { kernel, grid, done, start: Instant::now(), bar: None }
    }

    pub fn update(&mut self) {
        if self.start.elapsed() < QUIET {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let blocks = self.grid.into_iter().map(u64::from).fold(1, u64::saturating_mul);
            styled("{msg:24!} {wide_bar} {pos}/{len} blocks, {elapsed}", self.kernel, blocks)
                .with_elapsed(self.start.elapsed())
        });
        bar.set_position(self.done.load(Ordering::Relaxed));
        // The time goes on, even while no block ends.
        bar.tick();
    }
}
