use std::path::Path;

use esmac::common::yaml;
use esmac::episode::{Goal, Outcome, Verdict};
use esmac::evaluate::Job;
use esmac::evolve::{self, Method};
use esmac::report::TraceWriter;
use esmac::run::registry::SetupConfig;
use esmac::run::study::{BUILTIN_STUDIES, Study};
use esmac::run::{BUILTIN_EXPERIMENTS, Override, Plan, SimulatorMode};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::generate_name;
use crate::support::{Sandbox, build_proptest_config, load_default_setup, parse_controller};

/// The state, the pose, 24 inputs and 2 outputs.
const FOOTBOT_ROW_LENGTH: usize = 30;

fn parse_overrides(text: &str) -> Vec<Override> {
    Override::parse_list(text).unwrap()
}

fn build_outcome(score: f32, states: usize) -> Outcome {
    let verdict = Verdict { score, guidance: score, success: score > 0.0, measures: Default::default() };
    Outcome { verdict, state_steps: vec![1; states].into(), trace: Vec::new() }
}

fn run_round(method: &mut dyn Method, scores: &[f32]) -> Vec<Job> {
    let (jobs, mut scores) = (method.ask(2), scores.iter().cycle());
    let run_episodes = |job: &Job| -> Vec<Outcome> {
        let states = job.controller.count_states();
        job.episodes.clone().map(|_| build_outcome(*scores.next().unwrap(), states)).collect()
    };
    method.tell(&jobs.iter().map(run_episodes).collect::<Vec<_>>());
    jobs
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, ..build_proptest_config() })]

    #[test]
    fn resolved_experiment_round_trips(
        (builtin_name, _) in select(BUILTIN_EXPERIMENTS.files), name in generate_name(), seed: u64,
        noise in 0.0..=1.0_f32, cost in 0.0..=1.0_f64, population in 24..1000,
    ) {
        let mut overrides = parse_overrides(&format!(
            "seed={seed} noise={noise:e} esmac.state_cost={cost} neat.add_node={cost:e} population={population}"
        ));
        overrides.push(Override::new("name", yaml::format_scalar(&name)));
        let original = Plan::load(builtin_name, &overrides, || SimulatorMode::Builtin).unwrap();
        prop_assert_eq!(&original.experiment.name, &Some(name));
        let (sandbox, text) = (Sandbox::new(), yaml::to_text(&original.experiment));
        sandbox.write("experiment.yaml", &text);
        let read = Plan::load(sandbox.path("experiment.yaml").to_str().unwrap(), &[], || SimulatorMode::Builtin).unwrap();
        prop_assert_eq!((yaml::to_text(&read.experiment), SetupConfig::hash_setup(&read.setup)), (text, SetupConfig::hash_setup(&original.setup)));
        prop_assert_eq!(read.experiment, original.experiment);
    }

    #[test]
    fn method_checkpoint_round_trips_and_continues_identically(
        method in 0..evolve::list_methods().len(), seed: u64, rounds in 0..12, scores in vec(-1e3..1e3_f32, 1..20),
    ) {
        let name = evolve::list_methods()[method].name;
        let overrides =
            parse_overrides(&format!("method={name} seed={seed} population=12 esmac.epoch=5 thesis.hidden=3"));
        let plan = Plan::load("phototaxis", &overrides, || SimulatorMode::Builtin).unwrap();
        let (mut original, mut read) = (plan.build_method().unwrap(), plan.build_method().unwrap());
        (0..rounds).for_each(|_| drop(run_round(&mut *original, &scores)));
        let text = serde_json::to_string(&original.save()).unwrap();
        read.restore(&serde_json::from_str(&text).unwrap()).unwrap();
        prop_assert_eq!(serde_json::to_string(&read.save()).unwrap(), text);
        for _ in 0..3 {
            let [original_jobs, restored_jobs] = [&mut original, &mut read].map(|method| {
                run_round(&mut **method, &scores).into_iter().map(|job| (job.controller, job.episodes))
                    .collect::<Vec<_>>()
            });
            prop_assert_eq!(restored_jobs, original_jobs);
        }
    }

    #[test]
    fn goal_reads_trace_values_bit_exactly(
        mut rows in vec(vec(any::<f32>(), FOOTBOT_ROW_LENGTH), 1..6), name in generate_name(),
    ) {
        rows.iter_mut().for_each(|row| row[0] = 0.0);
        let (sandbox, setup, mut csv) = (Sandbox::new(), load_default_setup(), Vec::new());
        let machine = parse_controller(&format!("states: {{{}: {{}}}}", yaml::format_scalar(&name)));
        TraceWriter::new(&mut csv, &setup, &machine).unwrap().write_steps(0, &rows.concat()).unwrap();
        sandbox.write("trace.csv", csv);
        let goal = Goal { trace: Some(sandbox.path("trace.csv").display().to_string()), ..Goal::default() };
        let readings = goal.load(Path::new(""), setup.interface(), 600, 0.1).unwrap().readings;
        for (column, input) in (4..).zip(&setup.interface().inputs) {
            let read: Vec<u32> = readings[&input.name].as_slice().iter().map(|value| value.to_bits()).collect();
            prop_assert_eq!(read, rows.iter().map(|row| row[column].to_bits()).collect::<Vec<_>>());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, ..build_proptest_config() })]

    #[test]
    fn resolved_study_round_trips(
        (builtin_name, _) in select(BUILTIN_STUDIES.files), name in generate_name(), seed: u64, seeds in 1..100,
    ) {
        let mut original = Study::load(builtin_name, &parse_overrides(&format!("seed={seed} seeds={seeds}"))).unwrap();
        original.variants.insert(name, original.variants[0].clone());
        let (sandbox, text) = (Sandbox::new(), original.to_text());
        sandbox.write("study.yaml", &text);
        let read = Study::load(sandbox.path("study.yaml").to_str().unwrap(), &[]).unwrap();
        prop_assert_eq!(read.to_text(), text);
        prop_assert!(read.variants.keys().eq(original.variants.keys()));
    }
}
