//! The comment in which a PTX file says what its function is. PTX itself says neither whether 32
//! bits are a float, nor with which flags it was compiled.

use anyhow::{Context, Result, ensure};
use mufu_replay::{Signature, Type};
use serde::{Deserialize, Serialize};

const START: &str = "// mufu ";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PtxHeader {
    pub version: u32,
    /// The device function's name in the PTX.
    pub function: String,
    /// The name and the type of each.
    pub operands: Vec<(String, String)>,
    pub results: Vec<(String, String)>,
    pub compiler: Option<String>,
    pub flags: Vec<String>,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl PtxHeader {
    /// The version of the format that this program writes, and the latest that it reads.
    pub const VERSION: u32 = 1;

    /// The PTX, with this as its first line.
    pub fn before(&self, ptx: &str) -> Result<String> {
        Ok(format!("{START}{}\n{ptx}", serde_json::to_string(self)?))
    }

    pub fn of(ptx: &str) -> Result<Option<Self>> {
        let lines = ptx.trim_start_matches('\u{feff}').split(['\n', '\r']);
        let mut comments = lines.filter_map(|line| line.trim_start().strip_prefix(START));
        let Some(json) = comments.find(|rest| rest.starts_with('{')) else { return Ok(None) };
        let damaged = || {
            format!("the comment that starts with `{START}` is damaged; compile the function again")
        };
        let Versioned { version } = serde_json::from_str(json).with_context(damaged)?;
        ensure!(
            version <= Self::VERSION,
            "the PTX's first comment has version {version}; a newer mufu can read it"
        );
        serde_json::from_str(json).map(Some).with_context(damaged)
    }

    pub(crate) fn signature(&self) -> Result<Signature> {
        let types = |ports: &[(String, String)]| {
            ports
                .iter()
                .map(|(_, ty)| Type::named(ty).with_context(|| format!("PTX has no type {ty}")))
                .collect::<Result<_>>()
        };
        Ok(Signature { operands: types(&self.operands)?, results: types(&self.results)? })
    }
}
