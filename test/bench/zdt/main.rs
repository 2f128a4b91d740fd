//! Measures NSGA-II's convergence on ZDT1 to 3: `cargo run --release --example zdt`.

mod search;

use self::search::Zdt;

const RUNS: u64 = 10;

fn main() {
    for problem in Zdt::ALL {
        let runs: Vec<f64> = (0..RUNS).map(|seed| problem.measure_convergence(seed)).collect();
        let (mean, worst) =
            (runs.iter().sum::<f64>() / RUNS as f64, runs.iter().copied().fold(0.0, f64::max));
        println!(
            "{problem:?}: mean {mean:.4}, worst {worst:.4}, published {}",
            problem.get_published_convergence()
        );
    }
}
