//! Compares the rules with the results that Khattak and Mikaitis have published for several cards:
//! `cargo run --release -p mufu-tensor --example published MATLAB-tensor-core/model_validation`

use std::error::Error;
use std::path::Path;

use mufu_tensor::Architecture::{self, Ada, Ampere, Hopper};
use mufu_tensor::Format::{self, Bf16, E4m3, E5m2, F16, F32, Tf32};

const CARDS: [(&str, Architecture); 6] = [
    ("A100", Ampere),
    ("A2", Ampere),
    ("Ada", Ada),
    ("L40S", Ada),
    ("H100", Hopper),
    ("H200", Hopper),
];
const FORMATS: [(&str, Format); 5] =
    [("fp16", F16), ("bf16", Bf16), ("tf32", Tf32), ("E4M3", E4m3), ("E5M2", E5m2)];

/// The files hold every number as the bits of an f32.
fn words(path: &Path, radix: u32) -> Result<Vec<u32>, Box<dyn Error>> {
    let text = std::fs::read_to_string(path)?;
    Ok(text
        .split_whitespace()
        .map(|word| u32::from_str_radix(word, radix))
        .collect::<Result<_, _>>()?)
}

/// The nearest value of a format, with ties to even.
fn in_format(format: Format, single: u32) -> u32 {
    if format.bits() == 32 {
        return single;
    }
    let (wanted, sign) = (F32.value(single).abs(), 1 << (format.bits() - 1));
    let below = (0..format.bits() - 1).rfold(0, |bits, bit| {
        if format.value(bits | 1 << bit) <= wanted { bits | 1 << bit } else { bits }
    });
    let middle = (format.value(below) + format.value(below + 1)) / 2.0;
    below + u32::from(wanted > middle || wanted == middle && below % 2 == 1) + sign * (single >> 31)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (root, mut all_equal) =
        (std::env::args().nth(1).ok_or("name the folder model_validation")?, true);
    for (card, architecture) in CARDS {
        for (name, format) in FORMATS {
            for (sum_name, sum) in [("fp32", F32), ("fp16", F16)] {
                let file = |matrix: &str, ty: &str| {
                    Path::new(&root).join(format!("{card}/{name}/{matrix}_{card}_{ty}.txt"))
                };
                // Hopper's fp8 with an f16 result was measured by `mma`, which is a sequence there.
                if !file("d", sum_name).exists()
                    || (architecture, format.bits(), sum) == (Hopper, 8, F16)
                {
                    continue;
                }
                let rule = architecture.rule(format, format, sum).ok_or("there is no such rule")?;
                let [a, b] = [words(&file("a", name), 16)?, words(&file("b", name), 16)?];
                let [c, d] = [words(&file("c", "fp32"), 2)?, words(&file("d", sum_name), 2)?];
                let factors = Vec::from_iter(
                    a.iter().zip(b).map(|(&a, b)| [a, b].map(|x| in_format(format, x))),
                );
                let cases = factors.chunks(a.len() / d.len()).zip(c).zip(&d);
                // Hopper's fp8 was measured from a C of zero.
                let start = |c| {
                    if (architecture, format.bits()) == (Hopper, 8) { 0 } else { in_format(sum, c) }
                };
                let equal = cases
                    .filter(|&((factors, c), &d)| rule.dot(factors, start(c)) == in_format(sum, d))
                    .count();
                println!("{card} {format} to {sum}: {equal} of {} are equal", d.len());
                all_equal &= equal == d.len();
            }
        }
    }
    Ok(all_equal.then_some(()).ok_or("some differ")?)
}
