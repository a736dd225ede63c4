//! The histogram of distances in ulps.

use mufu_numbers::{Bucket, Spread};
use mufu_pages::{Axis, Chart, Mark};

/// The buckets double in width, so a bar is its count over its width: that keeps the true shape,
/// and the axis can still reach the farthest result.
pub(crate) fn histogram(title: String, spread: &Spread, y_label: &str, x_label: &str) -> Chart {
    let far = |bucket: &Bucket| if bucket.from < 0 { bucket.from } else { bucket.to };
    let reach = spread.buckets().filter(|bucket| bucket.count > 0).map(|bucket| far(&bucket).abs());
    let reach = reach.max().unwrap_or(0).max(2);
    let buckets: Vec<_> = spread.buckets().filter(|bucket| far(bucket).abs() <= reach).collect();
    let name = |bucket: &Bucket| match far(bucket) {
        _ if bucket.from == bucket.to => bucket.from.to_string(),
        _ if reach <= 32 => format!("{}…{}", bucket.from, bucket.to),
        far @ -512..=512 => far.to_string(),
        far => format!("{}2^{}", if far < 0 { "-" } else { "" }, far.abs().ilog2()),
    };
    let bar = |(index, bucket): (usize, &Bucket)| {
        (index as f64, bucket.count as f64 / (bucket.to - bucket.from + 1) as f64)
    };
    let bars: Vec<_> = buckets.iter().enumerate().map(bar).collect();
    // Unseen, this keeps room for the empty buckets, and for the lowest bar to have a height.
    let lowest = bars.iter().map(|bar| bar.1).filter(|&height| height > 0.0).fold(1.0, f64::min);
    let room = Mark::Room([(-0.5, lowest / 2.0), (bars.len() as f64 - 0.5, 1.0)]);
    let note = if reach <= 32 { "" } else { "; a bar spans from half its label up to it" };
    let x = Axis::named(format!("{x_label} (ulps){note}"), buckets.iter().map(name).collect());
    Chart::new(title, x, Axis::log10(format!("{y_label} at each distance, on average")))
        .with("", Mark::Bars(bars))
        .with("", room)
}
