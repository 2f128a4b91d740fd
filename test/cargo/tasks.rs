//! Each task's rules, against scores computed from a trace.

use std::path::Path;

use esmac::episode::Outcome;
use esmac::episode::faults::{BrokenSensors, FaultConfig};
use esmac::mobile::world::{Scene, World};
use esmac::run::registry::SetupConfig;

use crate::support::{
    self, build_footbot_setup, parse_controller, parse_steps, parse_task, parse_world, trace_episodes,
};

/// Drives along the x axis: forwards in one state, backwards in the other.
fn format_reversing_controller(reverse_condition: &str, forward_condition: &str) -> String {
    format!(
        "states:
           out: {{outputs: {{left: {{bias: 9}}, right: {{bias: 9}}}}, transitions: [{{to: back, when: {reverse_condition}}}]}}
           back: {{outputs: {{left: {{bias: -9}}, right: {{bias: -9}}}}, transitions: [{{to: out, when: {forward_condition}}}]}}"
    )
}

fn run_episodes(task: &str, world_text: &str, controller: &str, episodes: u64) -> Vec<Outcome> {
    support::run_episodes(task, "footbot", parse_world(world_text), controller, episodes)
}

/// Returns x and the last input at each step of a task with two lights.
fn list_x_and_last_input(outcome: &Outcome) -> Vec<(f32, f32)> {
    outcome.trace.chunks(43).map(|row| (row[1], row[40])).collect()
}

#[test]
fn come_and_go_scores_the_last_distance_only_after_touching_the_light() {
    let verdict = |world: &str| {
        run_episodes("come-and-go", world, &format_reversing_controller("never", "never"), 1)
            .remove(0)
            .verdict
    };
    let touched = verdict("lights: [{at: [5, 0.09]}]");
    assert!(touched.success && (touched.score - 24.93).abs() < 0.01, "{touched:?}");
    let (near_miss, far_miss) = (verdict("lights: [{at: [5, 0.11]}]"), verdict("lights: [{at: [5, 2]}]"));
    assert!(near_miss.score == 0.0 && !near_miss.success && near_miss.guidance > far_miss.guidance);
    let crashed = verdict("lights: [{at: [5, 0]}]\nobstacles: [{box: [0.1, 1], at: [22, 0]}]");
    assert!(crashed.score > 16.8 && !crashed.success);
    assert!(!verdict("lights: [{at: [15, 0]}]").success);
}

#[test]
fn cue_lasts_ten_steps_and_wheels_are_locked_for_thirty() {
    let outcomes = run_episodes(
        "cued-choice",
        "lights: [{at: [8.2, 0]}, {at: [-8.2, 0]}]",
        &format_reversing_controller("cue > 0.5", "never"),
        200,
    );
    let mut cued_count = 0;
    for outcome in &outcomes {
        let steps = list_x_and_last_input(outcome);
        let cue = steps[0].1;
        cued_count += cue as usize;
        assert_eq!(steps.len(), 200);
        assert!(steps.iter().enumerate().all(|(index, step)| step.1 == if index < 10 { cue } else { 0.0 }));
        assert!(steps[30].0 == 0.0 && steps[31].0 != 0.0);
        let distance = steps[199].0.abs() - 8.2;
        assert!(outcome.verdict.success && (outcome.verdict.score - (2.0 - distance / 8.0)).abs() < 1e-5);
    }
    assert!((80..120).contains(&cued_count));

    let memoryless = run_episodes(
        "cued-choice",
        "lights: [{at: [8.2, 0]}, {at: [-8.2, 0]}]",
        &format_reversing_controller("cue > 0.5", "cue < 0.5"),
        200,
    );
    assert_eq!(memoryless.iter().filter(|outcome| outcome.verdict.success).count(), 200 - cued_count);
}

#[test]
fn foraging_counts_deliveries_from_source_to_nest() {
    let lights = "lights: [{at: [2, 0]}, {at: [-1, 0]}]";
    let outcome = &run_episodes(
        "foraging",
        lights,
        &format_reversing_controller("carrying > 0.5", "carrying < 0.5"),
        1,
    )[0];
    let steps = list_x_and_last_input(outcome);
    let changes: Vec<_> =
        steps.windows(2).filter(|pair| pair[0].1 != pair[1].1).map(|pair| pair[0]).collect();
    for (x, was_carrying) in &changes {
        let distance = if *was_carrying == 0.0 { 2.0 - x } else { x + 1.0 };
        assert!((0.25..0.3).contains(&distance), "{distance}");
    }
    assert_eq!((outcome.verdict.score, changes.len() / 2, outcome.verdict.success), (5.0, 5, true));

    let passing_through = &run_episodes(
        "foraging",
        "lights: [{at: [2, 0]}, {at: [4, 0]}]",
        &format_reversing_controller("never", "never"),
        1,
    )[0];
    assert_eq!((passing_through.verdict.score, passing_through.verdict.success), (1.0, false));
}

#[test]
fn two_light_worlds_respect_spacing() {
    let setup =
        SetupConfig { task: parse_task("foraging"), ..SetupConfig::default() }.load(Path::new("")).unwrap();
    let distance = |a: [f32; 2], b: [f32; 2]| (a[0] - b[0]).hypot(a[1] - b[1]);
    for Scene { obstacles, lights, start, .. } in crate::support::sample_scenes(&setup, 500) {
        let positions = [lights[0].at, lights[1].at, start.at];
        assert!(distance(positions[0], positions[1]) >= 2.5);
        assert!(
            positions[..2].iter().all(
                |&light| distance(light, start.at) >= 1.0 && light.iter().all(|value| value.abs() <= 2.5)
            )
        );
        assert!(
            obstacles[4..].iter().all(|obstacle| positions
                .iter()
                .all(|&position| distance(obstacle.position, position) >= 0.75))
        );
    }
}

#[test]
fn each_episode_samples_broken_sensors() {
    let dark: World = parse_world("lights: [{at: [100, 0]}]");
    let setup = build_footbot_setup(vec![dark], 0.0)
        .with_faults(FaultConfig {
            broken_sensors: BrokenSensors { stuck: 2, random: 1 },
            ..FaultConfig::default()
        })
        .unwrap();
    let mut times_random = [0; 24];
    for outcome in trace_episodes(&setup, parse_controller("states: {still: {}}"), 200) {
        let steps = parse_steps(&outcome);
        let readings = |input: usize| steps.iter().map(move |step| step.inputs[input]);
        let broken = (0..24).filter(|&input| steps[0].inputs[input] != 0.0);
        let (stuck, random): (Vec<_>, Vec<_>) =
            broken.partition(|&input| readings(input).all(|value| value == steps[0].inputs[input]));
        assert_eq!((stuck.len(), random.len()), (2, 1));
        assert!(
            (240..360).contains(&readings(random[0]).filter(|value| (0.25..0.75).contains(value)).count())
        );
        times_random[random[0]] += 1;
    }
    assert!(times_random.iter().all(|&count| count > 0), "{times_random:?}");
}
