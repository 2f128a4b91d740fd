//! The task `go-to-goal`: its path lengths against a reference search, its time limit and its scores.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use esmac::episode::Outcome;
use esmac::lanes::Vec2;
use esmac::mobile::world::Grid;

use crate::maps::{MAP_KEYS, build_grid, encode_pgm, load_map, render_office};
use crate::support::{
    Sandbox, format_constant_controller, load_robot, parse_steps, parse_task, parse_world, run_episodes,
};

const RADIUS: f32 = 0.105;
const FAST_ROBOT: &str = "{radius: 0.105, axle: 0.16, max_speed: 0.2, max_acceleration: 100}";

/// The distance from a point, in cells, to the nearest solid cell, in metres.
fn compute_clearance(grid: &Grid, x: f32, y: f32) -> f32 {
    let near = (-5..=5).flat_map(|right| (-5..=5).map(move |up| (x as isize + right, y as isize + up)));
    let gap = |coordinate: f32, cell: isize| ((coordinate - cell as f32 - 0.5).abs() - 0.5).max(0.0);
    let gaps = near
        .filter(|&(column, row)| !grid.is_free(column, row))
        .map(|(column, row)| gap(x, column).hypot(gap(y, row)));
    gaps.fold(f32::MAX, f32::min) * grid.resolution
}

/// Dijkstra's search over the cells' centres, in 16 directions. It is at most 3% too long.
fn compute_reference_path_length(
    grid: &Grid,
    is_traversable: &[bool],
    from: Vec2<f32>,
    to: Vec2<f32>,
) -> f32 {
    let [from, to] =
        [from, to].map(|point| grid.to_cells(point)).map(|cell| (cell.x as usize, cell.y as usize));
    let (mut seen, mut frontier) =
        (vec![false; is_traversable.len()], BinaryHeap::from([Reverse((0_u32, from))]));
    while let Some(Reverse((length, (x, y)))) = frontier.pop() {
        if (x, y) == to {
            return length as f32 / 1000.0 * grid.resolution;
        }
        if !std::mem::replace(&mut seen[y * grid.width + x], true) {
            for (right, up) in (-2..=2_isize).flat_map(|right| (-2..=2_isize).map(move |up| (right, up))) {
                let next = (x.wrapping_add_signed(right), y.wrapping_add_signed(up));
                if next.0 < grid.width && next.1 < grid.height && is_traversable[next.1 * grid.width + next.0]
                {
                    frontier
                        .push(Reverse((length + (1000.0 * (right as f32).hypot(up as f32)) as u32, next)));
                }
            }
        }
    }
    f32::INFINITY
}

#[test]
fn starts_and_goals_are_free_and_1_to_8_m_apart_along_the_shortest_path() {
    let map = load_map(&render_office(), MAP_KEYS);
    let grid = build_grid(&map);
    let centres =
        (0..grid.free.len()).map(|cell| ((cell % grid.width) as f32 + 0.5, (cell / grid.width) as f32 + 0.5));
    let is_traversable: Vec<bool> = centres.map(|(x, y)| compute_clearance(&grid, x, y) >= RADIUS).collect();
    let setup = crate::support::build_setup(
        parse_task("go-to-goal"),
        load_robot("turtlebot3-burger"),
        vec![map],
        0.0,
    )
    .unwrap();
    let mut detour_count = 0;
    for scene in crate::support::sample_scenes(&setup, 150) {
        let [start, goal] = [scene.start.at, scene.lights[0].at].map(Vec2::from);
        let clearance = [start, goal]
            .map(|point| grid.to_cells(point))
            .map(|cell| compute_clearance(&grid, cell.x, cell.y));
        assert!(
            clearance.iter().all(|&clearance| clearance > RADIUS + 0.04)
                && (1.0..=8.0).contains(&scene.path_length)
        );
        let reference = compute_reference_path_length(&grid, &is_traversable, start, goal);
        assert!(
            (reference * 0.95 - 0.08..reference + 0.08).contains(&scene.path_length),
            "{} for {reference}",
            scene.path_length
        );
        detour_count += usize::from(scene.path_length > (goal - start).length() + 0.5);
    }
    assert!(detour_count > 20, "{detour_count}");
}

#[test]
fn path_around_cylinder_is_two_tangents_and_an_arc() {
    let cylinder_world = parse_world("obstacles: [{cylinder: 0.895, at: [2, 0]}]\nlights: [{at: [4, 0]}]");
    let setup = crate::support::build_setup(
        parse_task("go-to-goal"),
        load_robot(FAST_ROBOT),
        vec![cylinder_world],
        0.0,
    )
    .unwrap();
    let exact = 2.0 * 3.0_f32.sqrt() + std::f32::consts::FRAC_PI_3;
    assert!((exact..exact * 1.01).contains(&crate::support::sample_scenes(&setup, 1)[0].path_length));
}

fn drive_straight(world_text: &str, output: f32) -> Outcome {
    run_episodes(
        "go-to-goal",
        FAST_ROBOT,
        parse_world(world_text),
        &format_constant_controller(output, output),
        1,
    )
    .remove(0)
}

#[test]
fn arrival_ends_episode_and_time_limit_is_three_times_minimum() {
    let arrival = drive_straight("lights: [{at: [2.01, 0]}]", 9.0);
    assert_eq!((arrival.verdict.success, arrival.count_steps()), (true, 87));
    let stationary = drive_straight("lights: [{at: [2.01, 0]}]", 0.0);
    assert_eq!(
        (stationary.verdict.success, stationary.count_steps(), stationary.verdict.score),
        (false, 302, 0.0)
    );
}

#[test]
fn collision_scores_below_stationary_robot() {
    for x in [0.15, 1.0, 1.85, -0.15, -1.9] {
        let text = format!("obstacles: [{{cylinder: 0.02, at: [{x}, 0]}}]\nlights: [{{at: [2.05, 0]}}]");
        let (crash, stationary) =
            (drive_straight(&text, 9.0_f32.copysign(x)).verdict, drive_straight(&text, 0.0).verdict);
        assert_eq!((crash.measures[0], crash.success), (1.0, false), "{x}");
        assert!(crash.score < stationary.score && crash.guidance < stationary.guidance, "{x}");
    }
}

#[test]
fn goal_inputs_ignore_distance_and_occlusion() {
    let ring = |text: &str| parse_steps(&drive_straight(text, 0.0))[0].inputs[12..].to_vec();
    let near = ring("lights: [{at: [1.5, 0]}]");
    assert!(near[0] > 0.8);
    assert_eq!(
        near,
        ring("obstacles: [{box: [0.1, 1], at: [2, 0], height: 9}]\nlights: [{at: [7, 0], intensity: 0.1}]")
    );
}

#[test]
fn turtlebot_learns_to_reach_the_goals_in_a_room_of_pillars() {
    let sandbox = Sandbox::new();
    sandbox.write("hall.pgm", encode_pgm(120, 100, |x, y| if x % 25 > 19 && y % 25 > 19 { 0 } else { 254 }));
    sandbox.write("hall.yaml", format!("image: hall.pgm\n{MAP_KEYS}"));
    let run = sandbox.run_json("evolve go-to-goal --set worlds=hall.yaml --set generations=135 --set population=48 --set finals.builtin_episodes=64");
    assert!(run["success_rate"].as_f64().unwrap() > 0.9, "{run}");
}
