//! One array of a NumPy `.npz` archive.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};

use anyhow::{Context, Result, ensure};
use mufu_numbers::Type;
use zip::{CompressionMethod, ZipArchive};

use super::binary::Words;
use super::layout::Layout;
use super::location::Location;
use super::npy;
use super::spool::{SPOOL_FAILED, spool};

const DAMAGED: &str = "the archive is damaged or cut off; save or copy it again";

pub(super) fn open(file: File, location: &Location, ty: Type) -> Result<(Layout, Words)> {
    let mut archive = ZipArchive::new(BufReader::new(&file))
        .context("not an archive, or one that is cut off; numpy.savez writes one")?;
    let members = archive.file_names().collect::<Result<Vec<_>, _>>().context(DAMAGED)?;
    let names = members.iter().filter_map(|member| member.strip_suffix(".npy"));
    let names: Vec<_> = names.map(String::from).collect();
    let mut member = archive.by_name(&format!("{}.npy", location.choose(&names)?))?;

    let (layout, header) = npy::read_header(&mut member, ty)?;
    let length = member.size().saturating_sub(header);
    npy::check_length(&layout, ty, length)?;
    let is_stored = member.compression() == CompressionMethod::Stored;
    // Even a member that can be read in place is read through first, for its checksum.
    let words = match member.data_start().filter(|_| is_stored) {
        Some(start) => {
            copy_exactly(&mut member, &mut io::sink(), length)?;
            Words::new(file.try_clone()?, start + header)
        }
        None => {
            let mut unpacked = spool();
            copy_exactly(&mut member, &mut unpacked, length)?;
            Words::new(unpacked, 0)
        }
    };
    Ok((layout, words))
}

fn copy_exactly(member: &mut impl Read, to: &mut impl Write, length: u64) -> Result<()> {
    let (mut buffer, mut copied) = (vec![0; 1 << 16], 0);
    while let count @ 1.. = member.read(&mut buffer).context(DAMAGED)? {
        copied += count as u64;
        ensure!(copied <= length, DAMAGED);
        to.write_all(&buffer[..count]).context(SPOOL_FAILED)?;
    }
    ensure!(copied == length, DAMAGED);
    Ok(())
}
