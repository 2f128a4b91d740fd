//! esmac's NSGA-II ranking, with the variation and the settings of Deb et al. (2002).

use std::f64::consts::PI;

use esmac::common::seed::{Generator, Seed};
use esmac::evolve::nsga2;
use rand::RngExt;

const VARIABLES: usize = 30;
const POPULATION: usize = 100;
const EVALUATIONS: usize = 25_000;
const CROSSOVER_RATE: f64 = 0.9;
/// From the distribution index, which is 20 for both operators.
const EXPONENT: f64 = 1.0 / 21.0;
const FRONT_POINTS: usize = 500;

type Genome = [f64; VARIABLES];

#[derive(Clone, Copy, Debug)]
pub enum Zdt {
    Zdt1,
    Zdt2,
    Zdt3,
}

impl Zdt {
    pub const ALL: [Self; 3] = [Self::Zdt1, Self::Zdt2, Self::Zdt3];

    pub fn get_published_convergence(self) -> f64 {
        [0.033, 0.072, 0.115][self as usize]
    }

    /// Both objectives are costs, so they are negated.
    fn compute_objectives(self, genome: &Genome) -> Vec<f64> {
        let (first, g) = (genome[0], 1.0 + 9.0 * genome[1..].iter().sum::<f64>() / (VARIABLES - 1) as f64);
        let ratio = first / g;
        let shape = match self {
            Self::Zdt1 => 1.0 - ratio.sqrt(),
            Self::Zdt2 => 1.0 - ratio * ratio,
            Self::Zdt3 => 1.0 - ratio.sqrt() - ratio * (10.0 * PI * first).sin(),
        };
        vec![-first, -g * shape]
    }

    fn find_first_front(self, genomes: &[Genome]) -> Vec<Vec<f64>> {
        let points: Vec<_> = genomes.iter().map(|genome| self.compute_objectives(genome)).collect();
        nsga2::sort_into_fronts(&points)[0].iter().map(|&index| points[index].clone()).collect()
    }

    /// The mean distance from the front that a run finds to the nearest of 500 points on the true one.
    pub fn measure_convergence(self, seed: u64) -> f64 {
        let optimal = |step: usize| {
            std::array::from_fn(|variable| if variable == 0 { step as f64 / 9999.0 } else { 0.0 })
        };
        let dense = self.find_first_front(&(0..10_000).map(optimal).collect::<Vec<_>>());
        let true_front =
            || (0..FRONT_POINTS).map(|point| &dense[point * (dense.len() - 1) / (FRONT_POINTS - 1)]);
        let distance = |found: &Vec<f64>| {
            true_front().map(|best| (found[0] - best[0]).hypot(found[1] - best[1])).fold(f64::MAX, f64::min)
        };
        let front = self.find_first_front(&self.search(&mut Seed(seed).generator()));
        front.iter().map(distance).sum::<f64>() / front.len() as f64
    }

    fn search(self, generator: &mut Generator) -> Vec<Genome> {
        let select_survivors = |genomes: Vec<Genome>| {
            let order = nsga2::rank_points(
                &genomes.iter().map(|genome| self.compute_objectives(genome)).collect::<Vec<_>>(),
            );
            order[..POPULATION].iter().map(|&index| genomes[index]).collect::<Vec<_>>()
        };
        let mut ranked = select_survivors((0..POPULATION).map(|_| generator.random()).collect());
        for _ in 1..EVALUATIONS / POPULATION {
            for _ in 0..POPULATION / 2 {
                let mut pair = [(); 2].map(|()| ranked[nsga2::run_tournament(POPULATION, generator)]);
                if generator.random_bool(CROSSOVER_RATE) {
                    apply_crossover(&mut pair, generator);
                }
                ranked.extend(pair.map(|child| apply_mutation(child, generator)));
            }
            ranked = select_survivors(ranked);
        }
        ranked
    }
}

/// Simulated binary crossover, of half of the variables.
fn apply_crossover([one, other]: &mut [Genome; 2], generator: &mut Generator) {
    for (a, b) in one.iter_mut().zip(other) {
        if generator.random() {
            let uniform_sample: f64 = generator.random();
            let spread =
                if uniform_sample < 0.5 { 2.0 * uniform_sample } else { 0.5 / (1.0 - uniform_sample) }
                    .powf(EXPONENT);
            let (middle, offset) =
                (a.midpoint(*b), spread * (*a - *b) / if generator.random() { 2.0 } else { -2.0 });
            (*a, *b) = (middle + offset, middle - offset);
        }
    }
}

/// Polynomial mutation, of one variable on average.
fn apply_mutation(genome: Genome, generator: &mut Generator) -> Genome {
    genome.map(|value| {
        let uniform_sample: f64 = generator.random_range(-1.0..1.0);
        let step = (1.0 - uniform_sample.abs().powf(EXPONENT)).copysign(uniform_sample);
        (value + if generator.random_ratio(1, VARIABLES as u32) { step } else { 0.0 }).clamp(0.0, 1.0)
    })
}
