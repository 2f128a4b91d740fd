//! Every random number derives from a run's seed through a tree of named and numbered branches, so no random
//! stream depends on what was sampled from another.

use rand::SeedableRng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A generator whose output is the same on every machine.
pub type Generator = rand_pcg::Pcg64Mcg;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seed(pub u64);

impl Seed {
    #[must_use]
    pub fn named(self, purpose: &str) -> Self {
        Self(xxh3_64_with_seed(purpose.as_bytes(), self.0))
    }

    #[must_use]
    pub fn numbered(self, index: u64) -> Self {
        Self(xxh3_64_with_seed(&index.to_le_bytes(), self.0))
    }

    pub fn generator(self) -> Generator {
        Generator::seed_from_u64(self.0)
    }
}
