//! A checkpoint is JSON, so that any machine can read it. A checksum detects corruption.

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use xxhash_rust::xxh3::xxh3_64;

use super::{Experiment, Totals};
use crate::common::yaml::FormatVersion;
use crate::common::{Error, Result};
use crate::evolve::Saved;

#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    /// Used to detect whether `experiment.yaml` was edited after the checkpoint.
    pub experiment: Experiment,
    pub totals: Totals,
    pub method: Saved,
}

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    format: FormatVersion,
    checksum: String,
    #[serde(borrow)]
    contents: &'a RawValue,
}

impl Checkpoint {
    pub fn encode(&self) -> String {
        let contents = to_raw_value(self).expect("a checkpoint is plain data");
        let envelope =
            Envelope { format: FormatVersion, checksum: compute_checksum(&contents), contents: &contents };
        serde_json::to_string(&envelope).expect("a checkpoint is plain data")
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let envelope: Envelope = serde_json::from_slice(bytes).map_err(Error::input)?;
        if envelope.checksum != compute_checksum(envelope.contents) {
            return Err(Error::input("its checksum is wrong"));
        }
        serde_json::from_str(envelope.contents.get()).map_err(Error::input)
    }
}

fn compute_checksum(contents: &RawValue) -> String {
    format!("{:016x}", xxh3_64(contents.get().as_bytes()))
}
