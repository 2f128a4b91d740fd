//! Contacts and arrivals along random trajectories, against a finely stepped reference in `f64`.

use std::cell::Cell;
use std::f64::consts::PI;

use esmac::episode::Simulation;
use esmac::lanes::Vec2;
use esmac::mobile::builtin::BuiltinWheeled;
use esmac::mobile::robot::{Body, Drive, Pose, Robot, Wheels};
use esmac::mobile::world::{Obstacle, Scene, Shape};
use nalgebra::{Rotation2, Vector2};
use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};

use crate::support::{build_proptest_config, load_robot, parse_world, sample_scene};

type Point = Vector2<f64>;

const STEP_COUNT: usize = 3;
/// The reference's samples are at most this many metres apart.
const SAMPLE_SPACING: f64 = 5e-4;
/// A case is decided if the reference gives the same answer with every distance changed by this many metres,
/// plus the error of the simulator's integration.
const BASE_MARGIN: f64 = 5e-4;

fn to_point(Vec2 { x, y }: Vec2<f32>) -> Point {
    Point::new(x.into(), y.into())
}

fn to_array(point: Point) -> [f32; 2] {
    [point.x as f32, point.y as f32]
}

fn make_unit_vector(angle: f64) -> Point {
    Point::new(angle.cos(), angle.sin())
}

/// A robot, and the outputs for its wheels in each step.
#[derive(Debug)]
struct DriveCase {
    robot: Robot,
    outputs: [[f32; 2]; STEP_COUNT],
}

fn generate_drive_case() -> impl Strategy<Value = DriveCase> {
    let rate = prop::sample::select(vec![0.5, 1.0, 2.0, 5.0, 10.0, 30.0]);
    let body = (0.03_f32..0.5, 0.2_f32..5.0, rate, 0.5_f32..30.0, prop::bool::weighted(0.3));
    let output = || prop_oneof![3 => -1.0_f32..1.0, 2 => Just(1.0), 1 => Just(-1.0)];
    (body, prop::array::uniform([output(), output()])).prop_map(|(body, outputs)| {
        let (radius, speed, rate, acceleration, is_argos) = body;
        let drive = if is_argos {
            "drive: argos".to_owned()
        } else {
            format!("max_acceleration: {acceleration}, proximity: {{rate: {rate}}}")
        };
        let text = format!("{{radius: {radius}, axle: {}, max_speed: {speed}, {drive}}}", 1.5 * radius);
        DriveCase { robot: load_robot(&text), outputs }
    })
}

/// The path in an empty world.
struct ReferencePath {
    /// Each sample has the index of its step.
    samples: Vec<(usize, Point)>,
    margin: f64,
}

impl ReferencePath {
    /// Each step starts from the simulator's pose, so that integration errors do not accumulate.
    fn integrate(DriveCase { robot, outputs }: &DriveCase) -> Self {
        let (body, scenes) = (robot.build_nominal_body(), [make_scene(Vec::new())]);
        let mut simulation = BuiltinWheeled::new(0.0_f32, robot, &[body], &scenes);
        let (mut samples, mut velocity, mut max_error) = (Vec::new(), Point::zeros(), 0.0_f64);
        for (step, outputs) in outputs.iter().enumerate() {
            let start = simulation.readings().pose;
            let points = match robot.drive {
                Drive::Arcs => integrate_arcs(&body, start, *outputs, &mut velocity),
                Drive::Argos => integrate_argos(&body, start, *outputs, &mut velocity),
            };
            simulation.advance(outputs, true).unwrap();
            let error = points[points.len() - 1] - to_point(simulation.readings().pose.position);
            max_error = max_error.max(error.norm());
            samples.extend(points.into_iter().map(|point| (step, point)));
        }
        Self { samples, margin: BASE_MARGIN + 2.0 * max_error }
    }

    fn get_point(&self, fraction: f64) -> Point {
        self.samples[(fraction * self.samples.len() as f64) as usize].1
    }

    /// The index of the first sample at which a disc of this `radius` overlaps an obstacle.
    fn find_contact(&self, obstacles: &[Obstacle<f32>], radius: f64) -> Option<usize> {
        let overlaps = |point| obstacles.iter().any(|obstacle| measure_distance(obstacle, point) < radius);
        self.samples.iter().position(|&(_, point)| overlaps(point))
    }
}

fn integrate_arcs(body: &Body, start: Pose<f32>, outputs: [f32; 2], wheel_speeds: &mut Point) -> Vec<Point> {
    let targets = Point::from(outputs.map(|output| f64::from(output * body.max_speed)));
    let count = (f64::from(body.max_speed * body.period) / SAMPLE_SPACING).ceil().max(200.0);
    let seconds = f64::from(body.period) / count;
    let max_change = f64::from(body.max_acceleration) * seconds;
    let (mut position, mut yaw) = (to_point(start.position), f64::from(start.yaw));
    let advance = |_| {
        let change = (targets - *wheel_speeds).map(|change| change.clamp(-max_change, max_change));
        let mean = *wheel_speeds + change / 2.0;
        let turn = (mean.y - mean.x) / f64::from(body.axle) * seconds;
        position += make_unit_vector(yaw + turn / 2.0) * (mean.mean() * seconds);
        (yaw, *wheel_speeds) = (yaw + turn, *wheel_speeds + change);
        position
    };
    (0..count as usize).map(advance).collect()
}

/// Ten substeps of 10 ms, each of which moves and then applies at most 15 N to 1.68 kg.
fn integrate_argos(body: &Body, start: Pose<f32>, outputs: [f32; 2], velocity: &mut Point) -> Vec<Point> {
    let target = to_point(start.heading) * f64::from(Wheels::new(body).compute_command(&outputs).speed);
    let (mut position, mut points) = (to_point(start.position), Vec::new());
    for _ in 0..10 {
        points.extend((1..=100).map(|sample| position + *velocity * (0.0001 * f64::from(sample))));
        position += *velocity * 0.01;
        *velocity += (target - *velocity).cap_magnitude(0.15 / 1.68);
    }
    points
}

/// Negative inside the obstacle.
fn measure_distance(obstacle: &Obstacle<f32>, point: Point) -> f64 {
    let local = Rotation2::new(-f64::from(obstacle.yaw)) * (point - to_point(obstacle.position.into()));
    match obstacle.shape {
        Shape::Cylinder { radius } => local.norm() - f64::from(radius),
        Shape::Box { size } => {
            let excess = local.abs() - to_point(size.into()) / 2.0;
            excess.sup(&Point::zeros()).norm() + excess.max().min(0.0)
        }
    }
}

/// Sphere tracing from `viewpoint` to `target`, with the obstacles inflated by `margin`.
fn is_visible(obstacles: &[Obstacle<f32>], viewpoint: Point, target: Point, margin: f64) -> bool {
    let (length, mut distance) = ((target - viewpoint).norm(), 0.0);
    while distance < length {
        let point = viewpoint.lerp(&target, distance / length);
        let gap = obstacles.iter().map(|obstacle| measure_distance(obstacle, point)).fold(f64::MAX, f64::min);
        if gap < margin {
            return false;
        }
        distance += (gap - margin).max(SAMPLE_SPACING / 2.0);
    }
    true
}

fn make_scene(obstacles: Vec<Obstacle<f32>>) -> Scene {
    Scene { obstacles, ..sample_scene(parse_world("start: {at: [3, -2], yaw: 0.4}"), 0.0, 0) }
}

/// An obstacle beside a point of the path.
#[derive(Clone, Copy, Debug)]
struct ObstacleCase {
    path_fraction: f64,
    bearing: f64,
    /// From the robot's rim at that point.
    gap: f64,
    thickness: f64,
    /// `None` for a cylinder.
    wall_length: Option<f64>,
}

fn generate_obstacle_case() -> impl Strategy<Value = ObstacleCase> {
    let gap = prop_oneof![-0.005..0.005, -0.05..0.1];
    let thickness = prop_oneof![0.002..0.02, 0.02..0.5];
    let wall_length = prop::option::weighted(0.7, prop_oneof![0.002..0.1, 0.1..3.0]);
    (0.2..1.0, -PI..PI, gap, thickness, wall_length).prop_map(
        |(path_fraction, bearing, gap, thickness, wall_length)| ObstacleCase {
            path_fraction,
            bearing,
            gap,
            thickness,
            wall_length,
        },
    )
}

impl ObstacleCase {
    /// The point at this `distance` from the path, in the obstacle's direction.
    fn get_offset_point(&self, path: &ReferencePath, distance: f64) -> Point {
        path.get_point(self.path_fraction) + make_unit_vector(self.bearing) * distance
    }

    fn build_obstacle(&self, path: &ReferencePath, radius: f64) -> Obstacle<f32> {
        let shape = match self.wall_length {
            Some(length) => Shape::Box { size: [self.thickness as f32, length as f32] },
            None => Shape::Cylinder { radius: self.thickness as f32 / 2.0 },
        };
        let at = to_array(self.get_offset_point(path, radius + self.gap + self.thickness / 2.0));
        Obstacle { shape, position: at, yaw: self.bearing as f32, height: 0.1, clearance: 0.0 }
    }
}

fn make_runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, max_global_rejects: 10 * cases, ..build_proptest_config() })
}

#[test]
fn first_contact_matches_the_reference() {
    let (between_steps_count, near_miss_count) = (Cell::new(0), Cell::new(0));
    let check = |(drive, obstacle): (DriveCase, ObstacleCase)| {
        let (path, body) = (ReferencePath::integrate(&drive), drive.robot.build_nominal_body());
        let radius = f64::from(body.radius);
        let scenes = [make_scene(vec![obstacle.build_obstacle(&path, radius)])];
        let obstacles = &scenes[0].obstacles;
        let [earliest, latest] =
            [path.margin, -path.margin].map(|margin| path.find_contact(obstacles, radius + margin));
        prop_assume!(earliest != Some(0));

        let mut simulation = BuiltinWheeled::new(0.0_f32, &drive.robot, &[body], &scenes);
        let actual = drive.outputs.iter().position(|outputs| {
            simulation.advance(outputs, true).unwrap();
            simulation.readings().collided
        });
        let get_step = |sample: Option<usize>| sample.map_or(STEP_COUNT, |index| path.samples[index].0);
        let expected = get_step(earliest)..=get_step(latest);
        prop_assert!(expected.contains(&actual.unwrap_or(STEP_COUNT)), "{actual:?} is not in {expected:?}");

        if let Some(step) = actual {
            let gap = measure_distance(&obstacles[0], to_point(simulation.readings().pose.position));
            prop_assert!(gap > 0.0 && gap < radius + 1e-3, "the robot stopped {gap} m from the obstacle");
            let (_, step_end) = path.samples.iter().rfind(|(index, _)| *index == step).unwrap();
            let is_between_steps = measure_distance(&obstacles[0], *step_end) > radius;
            between_steps_count.update(|count| count + u32::from(is_between_steps));
        } else if earliest.is_none() && path.find_contact(obstacles, radius + 0.005).is_some() {
            near_miss_count.update(|count| count + 1);
        }
        Ok(())
    };
    make_runner(2000).run(&(generate_drive_case(), generate_obstacle_case()), check).unwrap();
    println!("{between_steps_count:?} contacts between steps, {near_miss_count:?} misses within 5 mm");
    assert!(between_steps_count.get() > 300 && near_miss_count.get() > 20);
}

#[test]
fn first_arrival_matches_the_reference() {
    let (arrival_count, occluded_count) = (Cell::new(0), Cell::new(0));
    let check = |(drive, obstacle, distance, tolerance): (DriveCase, ObstacleCase, f64, f64)| {
        let (path, body) = (ReferencePath::integrate(&drive), drive.robot.build_nominal_body());
        let radius = f64::from(body.radius);
        let scenes = [make_scene(vec![obstacle.build_obstacle(&path, radius)])];
        let (obstacles, target) =
            (&scenes[0].obstacles, obstacle.get_offset_point(&path, distance * tolerance));
        prop_assume!(measure_distance(&obstacles[0], path.samples[0].1) > radius + path.margin);
        prop_assume!(measure_distance(&obstacles[0], target).abs() > 0.002);
        // A positive margin makes arriving harder.
        let find_arrival_step = |margin: f64, occluders: &[Obstacle<f32>]| {
            let end = path.find_contact(obstacles, radius + margin).unwrap_or(path.samples.len());
            let has_arrived = |&&(_, point): &&(usize, Point)| {
                (target - point).norm() < tolerance - margin && is_visible(occluders, point, target, margin)
            };
            path.samples[..end].iter().find(has_arrived).map_or(STEP_COUNT, |&(step, _)| step)
        };
        let expected = find_arrival_step(-path.margin, obstacles)..=find_arrival_step(path.margin, obstacles);

        let mut simulation = BuiltinWheeled::new(0.0_f32, &drive.robot, &[body], &scenes);
        let mut actual = STEP_COUNT;
        for (step, outputs) in drive.outputs.iter().enumerate() {
            simulation.advance(outputs, true).unwrap();
            let trajectory = &simulation.readings().trajectory;
            if trajectory.find_arrivals(&scenes, to_array(target).into(), tolerance as f32, &mut 0.0, true) {
                actual = step;
            }
            if actual == step || simulation.readings().collided {
                break;
            }
        }
        prop_assert!(expected.contains(&actual), "step {actual} is not in {expected:?}");
        arrival_count.update(|count| count + u32::from(*expected.end() < STEP_COUNT));
        let is_occluded = find_arrival_step(path.margin, &[]) < *expected.start();
        occluded_count.update(|count| count + u32::from(is_occluded));
        Ok(())
    };
    let distance = prop_oneof![0.0..1.2, 0.98..1.02];
    let cases = (generate_drive_case(), generate_obstacle_case(), distance, prop_oneof![0.01..0.3, 0.3..1.5]);
    make_runner(1500).run(&cases, check).unwrap();
    println!("{arrival_count:?} arrivals, {occluded_count:?} occluded targets");
    assert!(arrival_count.get() > 300 && occluded_count.get() > 100);
}

proptest! {
    #![proptest_config(Config { cases: 2000, ..build_proptest_config() })]

    #[test]
    fn passes_within_measures_the_distance_to_the_arc(
        length in prop_oneof![Just(0.0), -2.0..2.0],
        turn in prop_oneof![Just(0.0), -1e-4..1e-4, -3.1..3.1],
        yaw in -PI..PI,
        point in [-2.0..2.0, -2.0..2.0],
    ) {
        let mut positions = vec![Point::zeros()];
        for index in 0..2000 {
            let heading = make_unit_vector(yaw + turn * (index as f64 + 0.5) / 2000.0);
            positions.push(positions[index] + heading * (length / 2000.0));
        }
        let distances = positions.iter().map(|position| (position - Point::from(point)).norm());
        let distance = distances.fold(f64::MAX, f64::min) as f32;
        let start = Pose::new([0.0; 2].into(), yaw as f32);
        let end = Pose::new(to_array(positions[2000]).into(), (yaw + turn) as f32);
        let passes = |tolerance| start.passes_within(end, to_array(point.into()).into(), tolerance);
        prop_assert!(passes(distance + 1e-3) && !passes(distance - 1e-3));
    }
}
