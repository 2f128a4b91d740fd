use super::World;
use crate::common::{Result, Source, check};

const MAX_PIXELS: u64 = 100_000_000;
/// This is more than fits in a run's `experiment.yaml`.
const MAX_OBSTACLES: usize = 100_000;

/// Counts the pixels and obstacles in all worlds of a setup, since a short list can name a large file many times.
#[derive(Default)]
pub struct WorldSizeCounter {
    pixel_count: u64,
    obstacle_count: usize,
}

impl WorldSizeCounter {
    /// Call this after `world` is loaded, and before it is converted to an [`super::Arena`].
    pub fn add_world(&mut self, world: &World) -> Result<()> {
        if let Some(Source::Inline(map)) = &world.map {
            self.pixel_count += map.read_dimensions()?.map(u64::from).iter().product::<u64>();
        }
        self.obstacle_count += world.obstacles.len();
        check::in_range("the number of pixels in all maps", self.pixel_count, 0..=MAX_PIXELS)?;
        check::in_range("the number of obstacles in all worlds", self.obstacle_count, 0..=MAX_OBSTACLES)
    }
}
