use super::Lanes;
use crate::common::seed::Seed;

/// A xoshiro128+ stream in each lane. No generator in `rand` is generic over a vector type.
#[derive(Clone, Copy)]
pub struct RandomLanes<L: Lanes>([L::Bits; 4]);

impl<L: Lanes> RandomLanes<L> {
    /// Creates the stream named `purpose` for each of the episodes' `seeds`.
    #[inline(always)]
    pub fn new(zero: L, seeds: &[Seed], purpose: &str) -> Self {
        let mut state = [zero.to_bits(); 4];
        for (index, word) in (0..).zip(&mut state) {
            *word = zero.build_bits(|lane| seeds[lane % seeds.len()].named(purpose).numbered(index).0 as u32);
        }
        Self(state)
    }

    /// Samples two independent 16-bit numbers, uniform between -`half_range` and `half_range`.
    #[inline(always)]
    pub fn sample_pair(&mut self, half_range: f32) -> [L; 2] {
        let [a, b, c, d] = self.0;
        let bits = L::wrapping_add(a, d);
        let (c, d) = (c ^ a, d ^ b);
        self.0 = [a ^ d, b ^ c, c ^ (b << 9), (d << 11) ^ (d >> 21)];
        let scale = half_range / 32_768.0;
        [
            (L::from_integer(bits >> 16) - 32_767.5) * scale,
            (L::from_integer(bits & 0xffff) - 32_767.5) * scale,
        ]
    }
}

impl RandomLanes<f32> {
    /// Returns the generator's state, so that another program can continue this stream.
    pub fn get_state(self) -> [u32; 4] {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_are_uniformly_distributed() {
        let mut stream = RandomLanes::new(0.0_f32, &[Seed(1)], "test");
        let mut cells = [[0; 4]; 4];
        for _ in 0..160_000 {
            let [row, column] = stream.sample_pair(2.0).map(|value| (value + 2.0).floor() as usize);
            cells[row][column] += 1;
        }
        assert!(cells.as_flattened().iter().all(|count| (9_600..10_400).contains(count)), "{cells:?}");
    }
}
