//! Gives the cache a digest of the code that reads the assembler's decisions.

use std::hash::{DefaultHasher, Hash, Hasher};

const SOURCES: [&str; 2] = ["../replay/src", "src/assembler"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut digest = DefaultHasher::new();
    for folder in SOURCES {
        println!("cargo::rerun-if-changed={folder}");
        for file in glob::glob(&format!("{folder}/**/*.rs"))? {
            std::fs::read(file?)?.hash(&mut digest);
        }
    }
    println!("cargo::rustc-env=MUFU_READER_DIGEST={:016x}", digest.finish());
    Ok(())
}
