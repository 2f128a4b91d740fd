//! Every world has the same weight in every figure, whatever the numbers of worlds and episodes.

use std::collections::BTreeSet;

use esmac::evaluate::{EpisodeSample, Job, Series, rotate_worlds};
use proptest::prelude::*;
use serde_json::Value;

use crate::support::{
    Sandbox, build_footbot_setup, build_proptest_config, build_series, format_constant_controller,
    parse_controller, parse_world,
};

const OPEN: &str = "{lights: [{at: [1.5, 0]}]}";
const WALLED: &str = "{lights: [{at: [3, 0]}], obstacles: [{box: [0.1, 2], at: [1, 0]}]}";
const STRAIGHT: &str = "states: {go: {outputs: {left: {bias: 1}, right: {bias: 1}}}}";

/// The keys of a task in which driving straight succeeds in the first `open_count` worlds, and in no other.
fn build_task(open_count: usize, walled_count: usize) -> String {
    let worlds = [vec![OPEN; open_count], vec![WALLED; walled_count]].concat();
    format!("task: go-to-goal\nworlds: [{}]\n", worlds.join(", "))
}

fn get_rate(object: &Value) -> f64 {
    object["success_rate"].as_f64().unwrap()
}

proptest! {
    #![proptest_config(build_proptest_config())]

    #[test]
    fn sample_gives_each_of_its_worlds_the_same_weight(world_count in 1..40_u64, episode_count in 1..130_u64) {
        let setup = build_footbot_setup(vec![parse_world(OPEN); world_count as usize], 0.0);
        let sample = EpisodeSample::new(build_series(&setup), episode_count);
        let jobs = sample.build_jobs(&parse_controller(&format_constant_controller(1.0, 1.0)), 0..episode_count);
        let episodes: Vec<u64> = jobs.into_iter().flat_map(|job| job.episodes).collect();
        let mut weights = vec![0.0; world_count as usize];
        for index in 0..episode_count {
            prop_assert_eq!(episodes[index as usize], sample.get_episode(index));
            weights[(sample.get_episode(index) % world_count) as usize] += sample.get_weight(index);
        }
        weights.retain(|&weight| weight > 0.0);
        prop_assert_eq!(weights.len() as u64, world_count.min(episode_count));
        prop_assert!(weights.iter().all(|&weight| weight == weights[0]));
    }
}

#[test]
fn evaluate_explain_and_robustness_give_the_true_rate() {
    let sandbox = Sandbox::new();
    sandbox.write("seven.yaml", build_task(3, 4) + STRAIGHT);
    let result = sandbox.run_json("evaluate seven.yaml --episodes 10 --robustness");
    assert_eq!((&result["episodes"], get_rate(&result)), (&10.into(), 3.0 / 7.0));
    assert_eq!(get_rate(&result["robustness"]["groups"][0]["cases"][0]), 3.0 / 7.0);
    assert_eq!(get_rate(&sandbox.run_json("explain seven.yaml --episodes 10")["whole"]), 3.0 / 7.0);

    sandbox.write("many.yaml", build_task(150, 150) + STRAIGHT);
    assert_eq!(get_rate(&sandbox.run_json("evaluate many.yaml")), 0.5);
    assert_eq!(get_rate(&sandbox.run_json("explain many.yaml")["whole"]), 0.5);
    for seed in 0..4 {
        let rate = get_rate(&sandbox.run_json(&format!("evaluate many.yaml --episodes 64 --seed {seed}")));
        assert!((rate - 0.5).abs() < 0.07, "seed {seed}: {rate}");
    }
}

#[test]
fn report_page_and_study_give_the_true_rate() {
    let sandbox = Sandbox::new();
    let budget =
        "generations: 1\npopulation: 2\nfinals: {builtin_episodes: 4}\nreport: {builtin_episodes: 130}\n";
    sandbox.write("experiment.yaml", build_task(70, 30) + budget);
    sandbox.write("study.yaml", "{experiment: experiment.yaml, seeds: 1, methods: [esmac]}");
    sandbox.run_checked("compare study.yaml --out study");
    sandbox.write("study/1-esmac/seed-0/champion.yaml", build_task(70, 30) + STRAIGHT);
    assert_eq!(get_rate(&sandbox.run_json("compare --resume study")["results"][0]), 0.7);
    sandbox.run_checked("report study/1-esmac/seed-0");
    let page = sandbox.read("study/1-esmac/seed-0/report.html");
    assert!(page.contains("<big>70.0%</big>") && page.contains("as it is<b>70%</b>"));
}

#[test]
fn training_covers_all_worlds_when_stride_is_multiple_of_world_count() {
    let setup = build_footbot_setup(vec![parse_world(OPEN); 12], 0.0);
    let series: Series = build_series(&setup);
    let mut episodes = Vec::new();
    for generation in 0..40 {
        let first = 24 * generation;
        let mut jobs = [Job {
            controller: parse_controller(&format_constant_controller(1.0, 1.0)),
            episodes: first..first + 3,
        }];
        rotate_worlds(series, generation, &mut jobs);
        episodes.extend(jobs[0].episodes.clone());
    }
    assert!(episodes.is_sorted_by(|first, second| first < second));
    assert_eq!(episodes.iter().map(|episode| episode % 12).collect::<BTreeSet<_>>().len(), 12);
}

#[test]
fn final_selection_prefers_controller_that_succeeds_in_more_worlds() {
    // Driving forward succeeds in the first 4 worlds, and driving backwards in the other 6.
    let worlds = [vec![OPEN; 4], vec!["{lights: [{at: [-1.5, 0]}]}"; 6]].concat().join(", ");
    let sandbox = Sandbox::new();
    let budget = "generations: 1, population: 64, episodes: 1, report: {builtin_episodes: 10}";
    let method = "method: perceptron, select_on: score";
    sandbox.write("experiment.yaml", format!("{{task: go-to-goal, worlds: [{worlds}], {budget}, {method}}}"));
    let evolve = |episode_count: u64| {
        let run = format!("run-{episode_count}");
        sandbox.run_checked(&format!(
            "evolve experiment.yaml --set noise=0 --set finals.builtin_episodes={episode_count} --out {run}"
        ));
        sandbox.run_json(&format!("evaluate {run}/champion.yaml --episodes 10"))["fitness"].as_f64().unwrap()
    };
    let balanced = evolve(10);
    assert_eq!([evolve(4), evolve(14)], [balanced; 2]);
}
