//! Measures a method on a classic problem: `cargo run --release --example classic -- xor`.

mod problems;

use std::time::Instant;

use clap::Parser;
use esmac::common::Result;
use esmac::controller::text;

use self::problems::ClassicProblem;

#[derive(Parser)]
struct Arguments {
    problem: ClassicProblem,
    /// Changes to the experiment, such as neat.network=recurrent.
    #[arg(value_name = "KEY=VALUE")]
    changes: Vec<String>,
    /// Tune on seeds from 1000 up, and leave those from 0 for the report.
    #[arg(long, default_value_t = 0)]
    first_seed: u64,
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
    /// Print each solution.
    #[arg(long)]
    show: bool,
}

fn main() -> Result<()> {
    let Arguments { problem, changes, first_seed, runs, show } = Arguments::parse();
    let plan = problems::load_plan(&changes.join(" "))?;
    let started = Instant::now();
    let searches = (first_seed..first_seed + runs)
        .map(|seed| problem.search(&plan, seed))
        .collect::<Result<Vec<_>>>()?;
    let milliseconds = started.elapsed().as_secs_f64() * 1000.0;

    let solutions: Vec<_> = searches.iter().filter_map(|search| search.solution.as_ref()).collect();
    if show {
        solutions.iter().for_each(|solution| {
            println!("{}", text::format_controller(solution, &problem.build_interface()))
        });
    }
    let mut evaluations: Vec<u64> = searches.iter().map(|search| search.evaluations).collect();
    evaluations.sort_unstable();
    let generations: u64 = searches.iter().map(|search| search.generations).sum();
    println!("solved {} of {runs}, from seed {first_seed}", solutions.len());
    println!(
        "evaluations, failed runs included: mean {:.0}, median {}, most {}",
        evaluations.iter().sum::<u64>() as f64 / runs as f64,
        evaluations[evaluations.len() / 2],
        evaluations[evaluations.len() - 1],
    );
    println!("a generation: {:.3} ms on one thread", milliseconds / generations as f64);
    Ok(())
}
