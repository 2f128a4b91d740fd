use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::Lanes;
use super::simd::Vector;
use super::vector_pair::VectorPair;
use crate::common::{ErrorContext, Result, check};

/// The maximum number of lanes on any processor.
pub const MAX_WIDTH: usize = 16;

/// Work that can run at any width.
pub trait Kernel {
    type Output;

    /// Whether to run the kernel on pairs of vectors where a vector has half of [`MAX_WIDTH`] lanes. That is
    /// faster unless the amount of work differs greatly between lanes.
    const USES_VECTOR_PAIRS: bool = false;

    /// `zero` is 0 in every lane. Other values of its type are made from it.
    fn run<L: Lanes>(self, zero: L) -> Self::Output;
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    pub name: &'static str,
    level: Option<Level>,
}

impl InstructionSet {
    /// Lists the instruction sets that this processor supports, the widest last.
    pub fn list_available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            ("sse4.2", best.as_sse4_2().map(Simd::level)),
            ("avx2", best.as_avx2().map(Simd::level)),
            ("avx512", best.as_avx512().map(Simd::level)),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [("simd", Some(best))];
        let vectors = levels.into_iter().filter(|(_, level)| level.is_some());
        [("scalar", None)].into_iter().chain(vectors).map(|(name, level)| Self { name, level }).collect()
    }

    /// Selects the widest instruction set, unless the environment variable `ESMAC_SIMD` names another.
    pub fn from_env() -> Result<Self> {
        let available = Self::list_available();
        let names: Vec<_> = available.iter().map(|set| set.name).collect();
        let index = match std::env::var("ESMAC_SIMD") {
            Ok(name) => check::find_index("instruction set", &name, &names).add_context("ESMAC_SIMD")?,
            Err(_) => available.len() - 1,
        };
        Ok(available[index])
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        let Some(level) = self.level else { return kernel.run(0.0_f32) };
        // `dispatch!` would also compile every kernel for SSE2, which no processor of the last decade needs.
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        return match level {
            Level::Avx512(simd) => run_vectorized(simd, kernel),
            Level::Avx2(simd) => run_vectorized(simd, kernel),
            Level::Sse4_2(simd) => run_vectorized(simd, kernel),
            _ => kernel.run(0.0_f32),
        };
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        fearless_simd::dispatch!(level, simd => run_vectorised(simd, kernel))
    }
}

#[inline(always)]
fn run_vectorized<S: Simd, K: Kernel>(simd: S, kernel: K) -> K::Output {
    simd.vectorize(
        #[inline(always)]
        || {
            let zero = Vector::<S>(S::f32s::splat(simd, 0.0));
            if const { K::USES_VECTOR_PAIRS && 2 * S::f32s::LEN == MAX_WIDTH } {
                kernel.run(VectorPair(zero, zero))
            } else {
                kernel.run(zero)
            }
        },
    )
}
