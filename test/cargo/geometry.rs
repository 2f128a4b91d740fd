//! Geometry that ARGoS' worlds do not cover: rotated boxes, cylinders, heights, ranges and noise.

use esmac::episode::Outcome;
use proptest::prelude::*;

use crate::support::{
    build_footbot_setup, build_proptest_config, parse_controller, parse_steps, parse_world, sample_scene,
    trace_episodes,
};

const RADIUS: f32 = 0.085_036_76;
const STILL: &str = "states: {still: {}}";
const FORWARD: &str = "states: {go: {outputs: {left: {bias: 9}, right: {bias: 9}}}}";

fn run_episodes(text: &str, world_text: &str) -> Outcome {
    trace_episodes(&build_footbot_setup(vec![parse_world(world_text)], 0.0), parse_controller(text), 1)
        .remove(0)
}

fn read_first_inputs(world_text: &str) -> Vec<f32> {
    parse_steps(&run_episodes(STILL, world_text))[0].inputs.to_vec()
}

proptest! {
    #![proptest_config(build_proptest_config())]

    #[test]
    fn readings_are_invariant_under_world_rotation(angle in -7.0_f32..7.0) {
        let read_rotated_inputs = |angle: f32| {
            let at = |x: f32, y: f32| [x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()];
            read_first_inputs(&format!(
                "obstacles: [{{box: [0.2, 0.9], at: {:?}, yaw: {angle}}}, {{cylinder: 0.2, at: {:?}}}]\n\
                 lights: [{{at: {:?}}}]\nstart: {{yaw: {angle}}}",
                at(0.4, 0.1), at(-0.4, -0.2), at(-1.0, 2.0),
            ))
        };
        let unrotated = read_rotated_inputs(0.0);
        prop_assert!(unrotated[..12].iter().filter(|&&reading| reading > 0.0).count() >= 4);
        for (rotated, unrotated) in read_rotated_inputs(angle).iter().zip(unrotated) {
            prop_assert!((rotated - unrotated).abs() < 1e-4);
        }
    }
}

#[test]
fn ray_measures_from_the_rim_to_a_cylinder() {
    let inputs = read_first_inputs(
        "obstacles: [{cylinder: 0.1, at: [0.5, 0]}]\nlights: [{at: [-3, 0]}]\nstart: {yaw: -0.1308997}",
    );
    assert!((inputs[0] - (RADIUS - 0.4).exp()).abs() < 1e-5);
    assert_eq!(inputs[1..12], [0.0; 11]);
}

#[test]
fn ray_along_a_box_gives_no_nan() {
    let inputs = read_first_inputs(
        "obstacles: [{box: [0.2, 0.2], at: [0.4, 0.1]}]\nlights: [{at: [0, 0], height: 0}]\nstart: {yaw: -0.1308997}",
    );
    assert!(inputs.iter().all(|input| (0.0..=1.0).contains(input)), "{inputs:?}");
}

#[test]
fn obstacle_occludes_light_only_if_tall_enough() {
    for shape in ["box: [0.4, 0.4], yaw: 0.3", "cylinder: 0.2"] {
        let brightest = |height: f32| {
            let world = format!(
                "obstacles: [{{{shape}, at: [2, 0], height: {height}}}]\nlights: [{{at: [4, 0], height: 1}}]"
            );
            read_first_inputs(&world)[12..].iter().copied().fold(0.0, f32::max)
        };
        assert!(brightest(0.4) > 0.2 && brightest(0.5) == 0.0, "{shape}");
    }
}

#[test]
fn collision_ends_the_episode_at_the_obstacle_and_is_no_success() {
    for shape in ["box: [0.4, 2]", "box: [2, 0.4], yaw: 1.5707964", "cylinder: 0.2"] {
        let outcome = run_episodes(
            FORWARD,
            &format!("obstacles: [{{{shape}, at: [1.2, 0]}}]\nlights: [{{at: [1, 0]}}]"),
        );
        let depth = parse_steps(&outcome).last().unwrap().pose[0] + RADIUS - 1.0;
        assert!((0.0..=0.005).contains(&depth), "{shape}: {depth}");
        assert_eq!(
            (outcome.count_steps(), outcome.verdict.success, outcome.verdict.measures[0]),
            (20, false, 1.0)
        );
    }
}

#[test]
fn stationary_robot_scores_each_step_by_distance() {
    let (far, near) =
        (run_episodes(STILL, "lights: [{at: [3, 4]}]"), run_episodes(STILL, "lights: [{at: [0.49, 0]}]"));
    assert!((far.verdict.score - 600.0 * (1.0 - 5.0 / 11.0)).abs() < 0.01);
    assert_eq!((far.count_steps(), far.verdict.success, near.verdict.success), (600, false, true));
}

#[test]
fn start_is_sampled_per_episode_outside_obstacles() {
    let world = parse_world("obstacles: [{box: [1, 1], at: [0, 0]}]\nstart: {at: [{uniform: [-2, 2]}, 0]}");
    let starts: Vec<f32> =
        (0..1000).map(|seed| sample_scene(world.clone(), RADIUS, seed).start.at[0]).collect();
    assert!(starts.iter().all(|x| (0.5 + RADIUS..=2.0).contains(&x.abs())));
    assert!((450..550).contains(&starts.iter().filter(|&&x| x < 0.0).count()));
}

#[test]
fn noise_is_uniform_clamped_and_different_in_every_episode() {
    let outcomes = trace_episodes(
        &build_footbot_setup(vec![parse_world("lights: [{at: [0, 0], height: 0.1}]")], 0.2),
        parse_controller(STILL),
        2,
    );
    assert_ne!(outcomes[0].trace, outcomes[1].trace);
    let steps = parse_steps(&outcomes[0]);
    let empty_rays: Vec<f32> = steps.iter().flat_map(|step| step.inputs[..12].to_vec()).collect();
    let fraction_above =
        |level: f32| empty_rays.iter().filter(|&&reading| reading > level).count() as f32 / 7200.0;
    assert!(
        (fraction_above(0.0) - 0.5).abs() < 0.02
            && (fraction_above(0.1) - 0.25).abs() < 0.02
            && fraction_above(0.2) == 0.0
    );
    assert!(steps.iter().flat_map(|step| step.inputs).all(|input| (0.0..=1.0).contains(input)));
}
