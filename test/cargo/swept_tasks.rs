//! Each task judges collisions and targets along the whole step, in order, and never through a wall.

use esmac::episode::{Outcome, Verdict};
use esmac::evaluate::{Evaluator, Job};
use esmac::lanes::InstructionSet;
use esmac::mobile::world::World;
use esmac::run::ControllerFile;

use crate::maps::{MAP_KEYS, encode_pgm, load_map};
use crate::support::{
    build_series, create_evaluator, format_constant_controller, load_robot, parse_task, parse_world,
    run_episodes,
};

/// Drives 1.975 m in its first step, and 2 m in each later step.
const FAST: &str = "{radius: 0.1, axle: 0.15, max_speed: 2, max_acceleration: 80, proximity: {rate: 1}}";
const SLOW: &str = "{radius: 0.1, axle: 0.15, max_speed: 0.2}";

fn list_robots() -> Vec<String> {
    let mut robots = Vec::new();
    for (radius, speed) in [(0.03, 0.5), (0.03, 5.0), (0.085, 3.0), (0.15, 2.0)] {
        let body = format!("radius: {radius}, axle: {radius}, max_speed: {speed}");
        robots.push(format!("{{{body}, drive: argos}}"));
        robots.extend([0.5, 2.0, 20.0].map(|rate| format!("{{{body}, proximity: {{rate: {rate}}}}}")));
    }
    robots
}

fn drive_straight(task: &str, robot: &str, world_text: &str) -> Verdict {
    run_episodes(task, robot, parse_world(world_text), &format_constant_controller(9.0, 9.0), 1)
        .remove(0)
        .verdict
}

fn has_collided(verdict: &Verdict) -> bool {
    verdict.measures[0] == 1.0
}

fn make_zone_task(zones: &str) -> String {
    format!("composed: {{seconds: 20, zones: {zones}, score: {{zones: 1}}}}")
}

/// A room of 8 m by 4 m round the origin, with the cells for which `is_wall` holds. Cell (60, 40) begins at (2, 0).
fn load_room(is_wall: impl Fn(usize, usize) -> bool, world_text: &str) -> World {
    let image = encode_pgm(160, 80, |x, y| if is_wall(x, y) { 0 } else { 254 });
    World {
        map: load_map(&image, &MAP_KEYS.replace("[-1, 2, 0]", "[-1, -2, 0]")).map,
        ..parse_world(world_text)
    }
}

#[test]
fn no_robot_tunnels_through_a_thin_obstacle() {
    let rest = "lights: [{at: [1, 1]}]\nstart: {at: [{uniform: [-0.5, 0.5]}, 0], yaw: 0}";
    let worlds = [
        parse_world(&format!("obstacles: [{{box: [0.001, 20], at: [2, 0]}}]\n{rest}")),
        parse_world(&format!("obstacles: [{{box: [20, 0.02], at: [2, 0], yaw: 1.2}}]\n{rest}")),
        parse_world(&format!("obstacles: [{{cylinder: 0.002, at: [2, 0.03]}}]\n{rest}")),
        load_room(|x, y| x == 60 && y < 70, rest),
    ];
    for robot in list_robots() {
        for (index, world) in worlds.iter().enumerate() {
            for Outcome { verdict, trace, .. } in
                run_episodes("phototaxis", &robot, world.clone(), &format_constant_controller(9.0, 9.0), 20)
            {
                let last_x = trace[trace.len() - 29];
                assert!(has_collided(&verdict) && last_x < 2.02, "{robot} in world {index}: x = {last_x}");
            }
        }
    }
}

#[test]
fn passing_an_obstacle_by_a_fifth_of_a_millimeter_is_no_collision() {
    for text in list_robots() {
        let radius = load_robot(&text).radius.high;
        for shape in ["box: [0.01, 0.2]", "box: [3, 0.2]", "cylinder: 0.1"] {
            for gap in [2e-4, -2e-4] {
                let y = radius + 0.1 + gap;
                let world = format!("obstacles: [{{{shape}, at: [2, {y}]}}]\nlights: [{{at: [1, 1]}}]");
                let verdict = drive_straight("phototaxis", &text, &world);
                assert_eq!(has_collided(&verdict), gap < 0.0, "{text}, {shape}, gap {gap}");
            }
        }
    }
}

#[test]
fn no_robot_overshoots_a_goal() {
    let open = parse_world("lights: [{at: [{uniform: [1.1, 6]}, {uniform: [-0.29, 0.29]}]}]");
    for robot in list_robots() {
        for Outcome { verdict, .. } in
            run_episodes("go-to-goal", &robot, open.clone(), &format_constant_controller(9.0, 9.0), 20)
        {
            assert!(verdict.success && verdict.measures[1] <= 0.3, "{robot}: {verdict:?}");
            assert!((1.0..2.0).contains(&verdict.score), "{robot}: {verdict:?}");
        }
    }
}

#[test]
fn goal_or_zone_behind_a_wall_is_not_reached() {
    let rest = "lights: [{at: [2.15, 0]}]\nstart: {at: [0, 0], yaw: 0}";
    let worlds = [
        parse_world(&format!("obstacles: [{{box: [0.02, 2], at: [1.98, 0], height: 0.01}}]\n{rest}")),
        load_room(|x, y| x == 59 && (20..60).contains(&y), rest),
    ];
    for task in
        ["go-to-goal", &make_zone_task("[{at: [2.15, 0], radius: 1.5}]"), "composed: {score: {zones: 1}}"]
    {
        for robot in [SLOW, FAST, "footbot", "turtlebot3-burger"] {
            for world in &worlds {
                let verdict =
                    run_episodes(task, robot, world.clone(), &format_constant_controller(9.0, 9.0), 1)
                        .remove(0)
                        .verdict;
                assert!(!verdict.success && has_collided(&verdict), "{task}, {robot}: {verdict:?}");
            }
        }
    }
}

#[test]
fn cells_that_touch_only_at_corners_block_the_line_of_sight() {
    let is_reached = |has_wall: bool| {
        let room =
            load_room(|x, y| has_wall && x + y == 99 && (45..75).contains(&x), "start: {at: [1.5, -0.5]}");
        let task = make_zone_task("[{at: [2.5, 0.5], radius: 2}]");
        run_episodes(&task, SLOW, room, &format_constant_controller(0.0, 0.0), 1)[0].verdict.success
    };
    assert_eq!([is_reached(false), is_reached(true)], [true, false]);
}

#[test]
fn zone_that_is_visible_only_through_a_slit_between_two_steps_is_reached() {
    let is_reached = |slit: f32| {
        let x = 5.0 + slit;
        let walls =
            format!("obstacles: [{{box: [4, 0.01], at: [1, 0.2]}}, {{box: [4, 0.01], at: [{x}, 0.2]}}]");
        drive_straight(&make_zone_task("[{at: [3, 0.4], radius: 0.8}]"), FAST, &walls).success
    };
    assert_eq!([is_reached(0.004), is_reached(0.0)], [true, false]);
}

#[test]
fn success_at_the_end_needs_a_line_of_sight() {
    for (task, lights) in
        [("phototaxis", "{at: [0.4, 0]}"), ("cued-choice", "{at: [0.4, 0]}, {at: [0.4, 0.1]}")]
    {
        for (wall_x, expected) in [(0.2, false), (0.45, true)] {
            let text = format!("obstacles: [{{box: [0.01, 1], at: [{wall_x}, 0]}}]\nlights: [{lights}]");
            let outcomes =
                run_episodes(task, SLOW, parse_world(&text), &format_constant_controller(0.0, 0.0), 8);
            assert!(outcomes.iter().all(|outcome| outcome.verdict.success == expected), "{task}, {wall_x}");
        }
    }
    assert!(!drive_straight("phototaxis", FAST, "lights: [{at: [3, 0]}]").success);
}

#[test]
fn arrival_before_a_collision_in_the_same_step_is_a_success() {
    let world = "obstacles: [{box: [0.02, 1], at: [3.5, 0]}]\nlights: [{at: [3, 0]}]";
    for task in ["go-to-goal", &make_zone_task("[{at: [3, 0]}]")] {
        let verdict = drive_straight(task, FAST, world);
        assert!(verdict.success && !has_collided(&verdict), "{task}: {verdict:?}");
    }
    let verdict = drive_straight(&make_zone_task("[{at: [3, 0]}, {at: [3.8, 0]}]"), FAST, world);
    assert_eq!((verdict.score, verdict.success, has_collided(&verdict)), (1.0, false, true));
}

#[test]
fn zones_within_one_step_count_in_their_order() {
    let count_zones = |xs: [f32; 3]| {
        let zones = xs.map(|x| format!("{{at: [{x}, 0], radius: 0.01}}")).join(", ");
        drive_straight(&make_zone_task(&format!("[{zones}]")), FAST, "{}").score
    };
    assert_eq!([[2.5, 3.0, 3.5], [2.5, 3.5, 3.0], [3.5, 3.0, 2.5]].map(count_zones), [3.0, 2.0, 1.0]);
}

#[test]
fn motion_of_last_step_is_scored() {
    let task = "composed: {seconds: 2, zones: [{at: [1, 0]}], score: {zones: 1}}";
    assert!(drive_straight(task, FAST, "{}").success);
    assert!(has_collided(&drive_straight(task, FAST, "obstacles: [{box: [0.01, 1], at: [0.5, 0]}]")));
}

#[test]
fn lights_are_touched_between_steps_but_not_through_walls() {
    let score = |task, lights, obstacles| {
        let robot = "{radius: 0.03, axle: 0.05, max_speed: 2, max_acceleration: 80, proximity: {rate: 1}}";
        drive_straight(task, robot, &format!("lights: [{lights}]\nobstacles: [{obstacles}]")).score
    };
    let wall = "{box: [1, 0.01], at: [2.5, 0.05]}";
    assert!(score("come-and-go", "{at: [2.5, 0.09]}", "") > 1000.0);
    assert_eq!(score("come-and-go", "{at: [2.5, 0.09]}", wall), 0.0);
    assert_eq!(score("foraging", "{at: [2.5, 0.2]}, {at: [3.5, 0.2]}", ""), 1.0);
    assert_eq!(score("foraging", "{at: [3.5, 0.2]}, {at: [2.5, 0.2]}", ""), 0.0);
    assert_eq!(score("foraging", "{at: [2.5, 0.2]}, {at: [3.5, 0.2]}", wall), 0.0);
    assert_eq!(score("foraging", "{at: [1, 0.2]}, {at: [2.5, 0.2]}", wall), 0.0);
}

#[test]
fn each_lap_within_one_step_delivers() {
    // One wheel stands still, so the robot circles round (0, 0.5) at 4 rad/s, which is 8 rad in a step.
    let robot = "{radius: 0.5, axle: 1, max_speed: 4, max_acceleration: 100, proximity: {rate: 0.5}}";
    let lights = parse_world("lights: [{at: [0.5, 0.5]}, {at: [-0.5, 0.5]}]");
    let deliveries =
        run_episodes("foraging", robot, lights, &format_constant_controller(0.0, 9.0), 1)[0].verdict.score;
    let laps = 599.0 * 8.0 / std::f32::consts::TAU;
    assert!((deliveries - laps).abs() < 1.0, "{deliveries} deliveries in {laps} laps");
}

#[test]
fn robot_within_reach_of_both_lights_delivers_once_per_step() {
    let lights = parse_world("lights: [{at: [0.1, 0]}, {at: [-0.1, 0]}]");
    assert_eq!(
        run_episodes("foraging", SLOW, lights, &format_constant_controller(0.0, 0.0), 1)[0].verdict.score,
        600.0
    );
}

#[test]
fn swept_results_are_bit_identical_at_every_width() {
    let text = "obstacles:
      - {box: [0.02, 1], at: [{uniform: [1, 3]}, {uniform: [-1, 1]}], yaw: {uniform: [-3, 3]}}
      - {cylinder: 0.03, at: [{uniform: [0, 3]}, {uniform: [-1, 1]}]}
start: {at: [{uniform: [0, 1]}, {uniform: [-1, 1]}], yaw: {uniform: [-1, 1]}}";
    let worlds = vec![load_room(|x, y| x % 40 == 39 && y % 20 < 5, text), parse_world(text)];
    let task = parse_task(&make_zone_task("[{at: [1.5, 0], radius: 0.8}, {at: [2.5, 0.5], radius: 1}]"));
    for drive in ["drive: argos", "proximity: {rate: {uniform: [1, 5]}}"] {
        let robot =
            load_robot(&format!("{{radius: 0.06, axle: 0.1, max_speed: {{uniform: [0.3, 4]}}, {drive}}}"));
        let setup = crate::support::build_setup(task.clone(), robot, worlds.clone(), 0.0).unwrap();
        let controller = ControllerFile::parse(&format_constant_controller(1.0, 1.05))
            .unwrap()
            .build_controller(setup.interface());
        let jobs = [Job { controller: controller.unwrap(), episodes: 0..300 }];
        let run_episodes = |instruction_set| {
            let mut evaluator = create_evaluator(1);
            (evaluator.instruction_set, evaluator.traced) = (instruction_set, true);
            evaluator.evaluate(build_series(&setup), &jobs, &|_| {}).unwrap().remove(0)
        };
        let outcomes: Vec<_> = InstructionSet::list_available().into_iter().map(run_episodes).collect();
        assert!(outcomes.iter().all(|other| *other == outcomes[0]), "{drive}");
        let count = |predicate: fn(&Verdict) -> bool| {
            outcomes[0].iter().filter(|outcome| predicate(&outcome.verdict)).count()
        };
        assert!(count(has_collided) > 30 && count(|verdict| verdict.success) > 30, "{drive}");
    }
}
