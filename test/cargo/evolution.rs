use esmac::common::Result;
use esmac::controller::{Controller, State};
use esmac::episode::{Outcome, Verdict};
use esmac::evaluate::{Evaluator, Job, ProgressCallback, Series};
use esmac::evolve;
use esmac::run::{ControllerFile, Override, Plan, Run, SimulatorMode};
use proptest::prelude::*;

use crate::support::{SMALL_BUDGET, Sandbox, build_proptest_config, create_evaluator};

fn load_plan(overrides: &str) -> Plan {
    Plan::load("thesis", &Override::parse_list(overrides).unwrap(), || SimulatorMode::Builtin).unwrap()
}

fn build_outcomes(jobs: &[Job], score_and_guidance: impl Fn(usize) -> (f32, f32)) -> Vec<Vec<Outcome>> {
    let outcome = |(index, job): (usize, &Job)| {
        let (score, guidance) = score_and_guidance(index);
        let verdict = Verdict { score, guidance, success: false, measures: Default::default() };
        vec![Outcome { verdict, state_steps: vec![1; job.controller.count_states()].into(), trace: vec![] }]
    };
    jobs.iter().enumerate().map(outcome).collect()
}

fn get_states(controller: &Controller) -> &[State] {
    let Controller::Machine(machine) = controller else { panic!("no machine") };
    &machine.states
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..build_proptest_config() })]

    #[test]
    fn every_method_respects_budget_and_yields_serializable_controllers(
        seed: u64, population in 2..24_usize, method in 0..7_usize, is_seeded: bool,
    ) {
        let plan = load_plan(&format!(
            "seed={seed} population={population} method={} start_from={} esmac.islands=5 esmac.epoch=5 esmac.state_cost=0 thesis.hidden=3 \
             thesis.add_state=0.5 thesis.remove_state=0.3 thesis.add_transition=0.5 thesis.remove_transition=0.3",
            evolve::list_methods()[method].name, if is_seeded { "thesis-seed" } else { "null" },
        ));
        let (mut method, interface) = (plan.build_method().unwrap(), plan.setup.interface());
        for generation in 0..30 {
            let jobs = method.ask(3);
            let episodes: usize = jobs.iter().map(|job| job.episodes.clone().count()).sum();
            prop_assert!((3 * population - 5..=3 * population).contains(&episodes), "{episodes} episodes");
            prop_assert!(jobs.iter().all(|job| job.controller.check(interface).is_ok() && job.controller.count_states() <= 5));
            // The scores include ties, negative values and NaN.
            let score = |index: usize| [1.0, -3.0, 1.0, f32::NAN, 7.0][(index * 3 + generation) % 5];
            prop_assert!(method.tell(&build_outcomes(&jobs, |index| (score(index), 0.0))).is_some());
            method.restore(&method.save()).unwrap();
        }
        for leader in method.leaders().into_iter().take(4) {
            let file = ControllerFile::parse(&ControllerFile::format_champion(&leader, &plan)).unwrap();
            prop_assert_eq!(file.build_controller(interface).unwrap(), leader);
        }
    }

    #[test]
    fn every_generation_has_the_exact_size_valid_genomes_and_its_elites(
        seed: u64, population in 2..30_usize, states in 1..6_usize, crossover in 0.0..=1.0, elites in 0..=2_usize,
        method in prop::sample::select(&["standard", "selector"][..]),
    ) {
        let plan = load_plan(&format!(
            "method={method} seed={seed} population={population} thesis.states={states} thesis.crossover={crossover} thesis.elites={elites}"
        ));
        let mut method = plan.build_method().unwrap();
        let mut best: Vec<Controller> = Vec::new();
        for generation in 0..12 {
            let jobs = method.ask(3);
            prop_assert_eq!(jobs.len(), population);
            prop_assert!(jobs.iter().zip(&best).all(|(job, elite)| job.controller == *elite));
            for Job { controller, episodes } in &jobs {
                prop_assert!(controller.check(plan.setup.interface()).is_ok() && controller.count_states() == states);
                prop_assert_eq!(episodes.clone(), 3 * generation..3 * generation + 3);
                let mut perceptrons = get_states(controller).iter().flat_map(State::iter_perceptrons);
                prop_assert!(perceptrons.all(|perceptron| perceptron.bias.abs() <= 1.0
                    && perceptron.weights.iter().all(|weight| weight.abs() <= 2.0)));
            }
            method.tell(&build_outcomes(&jobs, |index| (index as f32, 0.0)));
            best = jobs.into_iter().rev().take(elites).map(|job| job.controller).collect();
        }
    }
}

#[test]
fn non_finite_score_ranks_last_and_is_counted() {
    let mut method = load_plan("population=4").build_method().unwrap();
    let jobs = method.ask(1);
    let standing = method
        .tell(&build_outcomes(&jobs, |index| ([f32::NAN, -5.0, f32::INFINITY, -1.0][index], 0.0)))
        .unwrap();
    assert_eq!(method.leaders(), [3, 1, 0, 2].map(|index| jobs[index].controller.clone()));
    assert_eq!(
        (standing.non_finite_count, standing.best.compute_fitness(), standing.mean_fitness),
        (2, -1.0, -3.0)
    );
}

#[test]
fn select_on_chooses_score_or_guidance() {
    for (select_on, winner) in [("score", 3), ("guidance", 0)] {
        let mut method = load_plan(&format!("population=4 select_on={select_on}")).build_method().unwrap();
        let jobs = method.ask(1);
        method.tell(&build_outcomes(&jobs, |index| (index as f32, -(index as f32))));
        assert_eq!(method.leaders()[0], jobs[winner].controller);
    }
}

#[test]
fn generations_final_selection_and_report_use_distinct_seeds() {
    /// Records the seed of every evaluated episode.
    struct SeedRecorder(Vec<u64>);

    impl Evaluator for SeedRecorder {
        fn evaluate(
            &mut self,
            series: Series,
            jobs: &[Job],
            progress: ProgressCallback,
        ) -> Result<Vec<Vec<Outcome>>> {
            assert!(jobs.iter().all(|job| job.episodes == jobs[0].episodes));
            self.0.extend(jobs[0].episodes.clone().map(|number| series.seed.numbered(number).0));
            create_evaluator(2).evaluate(series, jobs, progress)
        }
    }

    let (sandbox, mut recorder) = (Sandbox::new(), SeedRecorder(Vec::new()));
    let plan = load_plan("population=6 generations=5 finals.builtin_episodes=10 report.builtin_episodes=30");
    Run::start(plan, Some(&sandbox.path("run")), SimulatorMode::check_available)
        .unwrap()
        .run_to_completion(&mut recorder, &mut ())
        .unwrap();
    let mut seeds = recorder.0;
    seeds.sort_unstable();
    seeds.dedup();
    assert_eq!(seeds.len(), 5 * 4 + 10 + 30);
}

/// The mean number of states after some generations in which the task's score is always the same.
fn measure_mean_state_count(settings: &str) -> f64 {
    let mut method =
        load_plan(&format!("method=adaptive thesis.add_state=0.2 {settings}")).build_method().unwrap();
    for _ in 0..40 {
        method.tell(&build_outcomes(&method.ask(1), |_| (100.0, 0.0)));
    }
    method.ask(1).iter().map(|job| job.controller.count_states() as f64).sum::<f64>() / 100.0
}

#[test]
fn adaptive_state_count_follows_state_cost_and_use_reward() {
    let (costly, free, rewarded) = (
        measure_mean_state_count("thesis.state_cost=30"),
        measure_mean_state_count(""),
        measure_mean_state_count("thesis.state_use_reward=300"),
    );
    assert!(costly + 0.5 < free && free < rewarded, "{costly} {free} {rewarded}");
}

#[test]
fn state_use_reward_changes_ranking_but_not_score() {
    for (reward, winner, fitness) in [(0, 0, 10.0), (5, 1, 9.0)] {
        let mut method =
            load_plan(&format!("population=2 thesis.state_use_reward={reward}")).build_method().unwrap();
        let jobs = method.ask(1);
        let mut outcomes = build_outcomes(&jobs, |index| (10.0 - index as f32, 0.0));
        outcomes[0][0].state_steps = vec![600, 0, 0].into();
        assert_eq!(method.tell(&outcomes).unwrap().best.compute_fitness(), fitness);
        assert_eq!(method.leaders()[0], jobs[winner].controller);
    }
}

#[test]
fn first_generation_reproduces_start_from_fitness() {
    let sandbox = Sandbox::new();
    sandbox.write("lab/mine.yaml", "start: go\nstates:\n  stop:\n  go:\n    outputs: {left: {bias: 1}, right: {bias: 1}}\n    transitions: [{to: stop, when: max(light) > 0.4 or prox_0 > 0.5 and prox_1 > 0.5}]");
    sandbox.write("lab/trial.yaml", "start_from: mine.yaml\nworlds: scenario-1\nnoise: 0\ngenerations: 1");
    let seed_fitness =
        sandbox.run_json("evaluate lab/mine.yaml --world scenario-1 --noise 0 --episodes 1")["fitness"]
            .as_f64()
            .unwrap();
    for method in ["standard", "adaptive", "esmac"] {
        let run = sandbox
            .run_json(&format!("evolve lab/trial.yaml {SMALL_BUDGET} --set method={method} --out {method}"));
        let gain = run["fitness"].as_f64().unwrap() - seed_fitness;
        assert!(gain == 0.0 || (method == "esmac" && gain > 0.0), "{method}: {gain}");
    }
    std::fs::remove_dir_all(sandbox.path("lab")).unwrap();
    sandbox.run_checked("evolve --resume adaptive --set generations=2");
}

#[test]
fn phototaxis_champion_has_one_state() {
    let result = Sandbox::new().run_json("evolve --set generations=135");
    assert!(result["success_rate"].as_f64().unwrap() > 0.8 && result["states"] == 1, "{result}");
}

#[test]
fn cued_choice_champion_has_two_states() {
    let sandbox = Sandbox::new();
    let result = sandbox.run_json("evolve cued-choice --out run");
    assert!(result["success_rate"].as_f64().unwrap() > 0.95 && result["states"] == 2, "{result}");
    assert!(sandbox.read("run/champion.yaml").contains("when: cue"));
}

#[test]
fn machine_learns_to_grab_the_cube_and_bring_it_to_the_block() {
    let run = Sandbox::new()
        .run_json("evolve grab-and-insert --set generations=96 --set finals.builtin_episodes=64");
    assert!(
        run["scores"][0]["grip_rate"].as_f64().unwrap() > 0.9 && run["fitness"].as_f64().unwrap() > 60.0,
        "{run}"
    );
}
