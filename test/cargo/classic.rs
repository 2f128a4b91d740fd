//! Quick versions of the benchmark `classic`, and checks on its problems.

#[path = "../bench/classic/problems/mod.rs"]
mod problems;
#[path = "../bench/zdt/search.rs"]
mod zdt;

use esmac::episode::Verdict;
use esmac::run::ControllerFile;

use self::problems::ClassicProblem;
use self::problems::poles::{self, CART_MASS, GRAVITY, POLES, START, State, TIME_STEP};

fn evaluate_network(problem: ClassicProblem, network: &str) -> Verdict {
    let file = ControllerFile::parse(&format!("kind: network\n{network}")).unwrap();
    problem.run_episode(&file.build_controller(&problem.build_interface()).unwrap()).verdict
}

fn assert_solves(problem: ClassicProblem, overrides: &str, runs: u64) {
    let plan = problems::load_plan(overrides).unwrap();
    for seed in 1000..1000 + runs {
        let search = problem.search(&plan, seed).unwrap();
        assert!(search.solution.is_some(), "seed {seed}");
        assert_eq!(search.evaluations, plan.budget.population as u64 * search.generations);
    }
}

#[test]
fn neat_solves_xor() {
    assert_solves(ClassicProblem::Xor, "generations=150", 10);
}

#[test]
fn neat_balances_two_poles() {
    assert_solves(ClassicProblem::Poles, "generations=80", 3);
}

#[test]
fn esp_balances_two_poles_with_and_without_velocities() {
    assert_solves(ClassicProblem::Poles, "method=esp population=100 generations=150", 3);
    assert_solves(ClassicProblem::PolesWithoutVelocities, "method=esp population=100 esp.recurrent=true", 2);
}

#[test]
fn nsga2_converges_as_published() {
    for problem in zdt::Zdt::ALL {
        assert!(problem.measure_convergence(1000) < problem.get_published_convergence(), "{problem:?}");
    }
}

#[test]
fn xor_needs_a_hidden_node() {
    let plan = problems::load_plan("generations=60 neat.max_hidden=0").unwrap();
    assert!(ClassicProblem::Xor.search(&plan, 1000).unwrap().solution.is_none());
    let exact = evaluate_network(
        ClassicProblem::Xor,
        "hidden: {both: {bias: -30, a: 20, b: 20}}\noutputs: {xor: {bias: -30, a: 20, b: 20, both: -20}}",
    );
    let undecided = evaluate_network(ClassicProblem::Xor, "outputs: {xor: {}}");
    assert_eq!(
        [(exact.score, exact.success), (undecided.score, undecided.success)],
        [(16.0, true), (4.0, false)]
    );
}

#[test]
fn poles_fall_within_a_second_without_control() {
    for problem in [ClassicProblem::Poles, ClassicProblem::PolesWithoutVelocities] {
        let idle = evaluate_network(problem, "outputs: {force: {}}");
        assert!(!idle.success && (5.0..50.0).contains(&idle.score), "{idle:?}");
    }
    let hidden = ClassicProblem::PolesWithoutVelocities.build_interface();
    assert!(hidden.inputs.iter().map(|input| &input.name).eq(["cart", "long", "short"]));
}

/// Returns the totals for the cart and both poles, which are uniform rods.
fn compute_momentum_and_energy(state: State) -> (f64, f64) {
    let speed = state[3];
    let (mut momentum, mut energy) = (CART_MASS * speed, CART_MASS * speed * speed / 2.0);
    for (pole, (mass, half)) in POLES.into_iter().enumerate() {
        let ((sin, cos), swing) = (state[1 + pole].sin_cos(), half * state[4 + pole]);
        let (along, down) = (speed + swing * cos, swing * sin);
        momentum += mass * along;
        energy += mass * ((along * along + down * down) / 2.0 + swing * swing / 6.0 + GRAVITY * half * cos);
    }
    (momentum, energy)
}

#[test]
fn cart_force_changes_momentum_by_impulse_and_energy_by_work() {
    let (force, steps) = (2.0, 30);
    let end = (0..steps).fold(START, |state, _| poles::advance(state, force));
    let (before, after) = (compute_momentum_and_energy(START), compute_momentum_and_energy(end));
    // The tolerances allow for friction losses.
    assert!((after.0 - before.0 - force * TIME_STEP * f64::from(steps)).abs() < 3e-4, "{after:?}");
    assert!((after.1 - before.1 - force * end[0]).abs() < 3e-4, "{after:?}");
}
