//! Continuous collision detection for the arm, against a finely stepped reference.

use std::f32::consts::FRAC_PI_2;

use esmac::arm::builtin::BuiltinArm;
use esmac::arm::cell::{Cell, CellLayout, Placement};
use esmac::arm::robot::{
    ArmCommand, ArmFile, ArmReadings, ArmWorkcell, CONTROL_PERIOD, CUP_WIDTH, ControlMode, Joints, Posture,
};
use esmac::arm::simulation::ArmSimulation;
use esmac::arm::task::ArmTask;
use esmac::common::seed::Seed;
use esmac::lanes::Vec3;
use rand::RngExt;

use crate::arm_urdf::{TestArm, format_box};

const SAMPLES_PER_SUBSTEP: u32 = 200;
/// The reference leaves contacts that are shallower or nearer than this, in metres, undecided.
const TOLERANCE: f32 = 1.5e-3;
const DISTANT: Vec3 = Vec3([50.0, 50.0, 0.025]);

fn build_fast_arm() -> TestArm {
    TestArm::new().with_joints(r#"<limit lower="-3.1" upper="3.1" velocity="40"/>"#)
}

fn sample_path(path: &[Joints]) -> impl Iterator<Item = Joints> {
    path.windows(2).flat_map(|ends| {
        (0..=SAMPLES_PER_SUBSTEP).map(move |sample| {
            let fraction = sample as f32 / SAMPLES_PER_SUBSTEP as f32;
            std::array::from_fn(|joint| ends[0][joint] + (ends[1][joint] - ends[0][joint]) * fraction)
        })
    })
}

/// The signed distance from a point to an axis-aligned box.
fn compute_box_distance(point: Vec3, centre: Vec3, half_size: Vec3) -> f32 {
    let excess = ((point - centre).abs() - half_size).0;
    Vec3(excess.map(|value| value.max(0.0))).length() + excess.into_iter().fold(f32::MIN, f32::max).min(0.0)
}

/// Commands the joints to `goal` in one step, without a held cube.
fn run_step<'a>(
    workcell: &'a ArmWorkcell,
    start: Joints,
    goal: Joints,
    objects: [Vec3; 2],
    period: f32,
) -> BuiltinArm<'a, f32> {
    let placement =
        Placement { hole: objects[0], cube: objects[1], ..workcell.cell.sample_placement(Seed(0)) };
    let readings = ArmReadings {
        angles: start,
        cup: Posture::new(&workcell.chain, &start).cup,
        ..ArmTask::GrabAndInsert.build_initial_readings(0.0, workcell, &[placement])
    };
    let mut arm = BuiltinArm::new(workcell, readings, period);
    arm.execute_command(&ArmCommand { from: goal, to: goal, stalled_joint: -1.0 }, true).unwrap();
    arm
}

#[test]
fn link_collision_with_a_thin_obstacle_matches_the_reference() {
    let (mut skipped_count, mut clear_count) = (0, 0);
    for seed in 0..12 {
        let mut generator = Seed(seed).generator();
        let half_size = Vec3([
            generator.random_range(0.02..0.2),
            generator.random_range(0.0005..0.01),
            generator.random_range(0.02..0.1),
        ]);
        let centre = Vec3([0.5, generator.random_range(0.15..0.3), generator.random_range(0.3..0.6)]);
        let format_vector = |Vec3([x, y, z]): Vec3| format!("{x} {y} {z}");
        let wall = format_box(
            &format_vector(half_size.scale_by(2.0)),
            &format!(r#"xyz="{}""#, format_vector(centre)),
        );
        let file = build_fast_arm().attach("l0", "wall", "fixed", "", &wall).to_file();
        let file = ArmFile { link_radius: generator.random_range(0.002..0.04), ..file };
        let workcell = ArmWorkcell::new(file, Cell::default(), ControlMode::JointPosition).unwrap();
        let compute_clearance = |angles: Joints| {
            let posture = Posture::new(&workcell.chain, &angles);
            let cup = [-workcell.chain.cup_length, -CUP_WIDTH / 2.0]
                .map(|z| posture.cup.transform_point(Vec3([0.0, 0.0, z])));
            let links = workcell
                .chain
                .capsules
                .iter()
                .map(|capsule| (capsule.compute_segment(&posture), capsule.radius));
            let mut clearance = f32::MAX;
            for ([start, end], radius) in links.chain([(cup, CUP_WIDTH / 2.0)]) {
                // Sphere tracing along the segment, in steps of at least 0.5 mm.
                let (length, mut position) = ((end - start).length(), 0.0);
                while position < length + 5e-4 {
                    let point = start + (end - start).scale_by((position / length).min(1.0));
                    let distance = compute_box_distance(point, centre, half_size) - radius;
                    clearance = clearance.min(distance);
                    position += (distance - 2.0 * TOLERANCE).max(5e-4);
                }
            }
            clearance
        };
        for _ in 0..12 {
            let mut goal = workcell.home;
            goal[..6].iter_mut().for_each(|angle| *angle += generator.random_range(-0.2..0.2));
            goal[0] = generator.random_range(-0.2..1.6);
            let arm = run_step(
                &workcell,
                workcell.home,
                goal,
                [DISTANT; 2],
                [0.01, CONTROL_PERIOD, 0.1][generator.random_range(0..3)],
            );
            let clearance = sample_path(arm.get_path()).map(compute_clearance).fold(f32::MAX, f32::min);
            if clearance.abs() > TOLERANCE {
                assert_eq!(
                    arm.get_readings().has_failed,
                    clearance < 0.0,
                    "seed {seed}, clearance {clearance}"
                );
            }
            skipped_count +=
                u32::from(clearance < -TOLERANCE && compute_clearance(arm.get_readings().angles) > 0.0);
            clear_count += u32::from(clearance > TOLERANCE);
        }
    }
    assert!(skipped_count >= 10 && clear_count >= 10, "{skipped_count} {clear_count}");
}

/// The workcell of an arm whose cup starts at `height`. Turning the first joint keeps that height.
fn build_low_workcell(height: f32) -> ArmWorkcell {
    let cell = Cell { start: Some([0.55, 0.0, 0.2]), ..Cell::default() };
    let mut workcell =
        ArmWorkcell::new(build_fast_arm().to_file(), cell, ControlMode::JointPosition).unwrap();
    workcell.chain.joints[0].origin.at.0[2] += height - 0.2;
    workcell
}

#[test]
fn fast_cup_cannot_cross_the_block_or_the_cube_and_grips_in_passing() {
    let CellLayout { cube, block, .. } = CellLayout::default();
    let (mut collision_count, mut grip_count, mut clear_count) = (0, 0, 0);
    for (seed, height) in (0..).zip([0.03, 0.045, 0.053, 0.06]) {
        let (workcell, mut generator) = (build_low_workcell(height), Seed(seed).generator());
        for case in 0..60 {
            let (mut goal, bearing) = (workcell.home, generator.random_range(0.35..0.6_f32));
            goal[0] += generator.random_range(0.9..FRAC_PI_2);
            let is_block = case % 2 == 0;
            let radius = 0.55 + generator.random_range(-1.0..1.0) * if is_block { 0.13 } else { 0.04 };
            let centre = Vec3([radius * bearing.cos(), radius * bearing.sin(), cube / 2.0]);
            let arm = run_step(
                &workcell,
                workcell.home,
                goal,
                if is_block { [centre, DISTANT] } else { [DISTANT, centre] },
                CONTROL_PERIOD,
            );

            let unobstructed = run_step(&workcell, workcell.home, goal, [DISTANT; 2], CONTROL_PERIOD);
            let tips: Vec<_> = sample_path(unobstructed.get_path())
                .map(|angles| Posture::new(&workcell.chain, &angles).cup.at)
                .collect();
            let half_size = Vec3(if is_block { [block, block, cube] } else { [cube; 3] }).scale_by(0.5);
            let distance =
                tips.iter().map(|&tip| compute_box_distance(tip, centre, half_size)).fold(f32::MAX, f32::min);
            let offset =
                tips.iter().map(|&tip| (tip - centre).0).map(|[x, y, _]| x.hypot(y)).fold(f32::MAX, f32::min);
            let (readings, context) = (arm.get_readings(), format!("height {height}, case {case}"));
            if distance < -TOLERANCE {
                assert!(readings.has_failed, "{context}");
                collision_count += 1;
            } else if height == 0.053 && !is_block && offset < 0.015 - TOLERANCE {
                assert!(readings.is_held, "{context}");
                grip_count += 1;
            } else if distance > CUP_WIDTH
                || (height > cube && (is_block || offset > 0.015 + TOLERANCE || height > 0.055))
            {
                assert!(!readings.has_failed && !readings.is_held, "{context}");
                clear_count += 1;
            }
        }
    }
    assert!(
        collision_count >= 30 && grip_count >= 3 && clear_count >= 30,
        "{collision_count} {grip_count} {clear_count}"
    );
}

#[test]
fn cup_that_dips_into_the_table_between_two_steps_collides() {
    let mut workcell = build_low_workcell(0.2);
    // The forearm swings through its lowest point, which is 1 cm below the table or above it.
    let (start, goal) =
        ([0.0, FRAC_PI_2, 0.6, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, FRAC_PI_2, 2.45, 0.0, 0.0, 0.0, 0.0, 0.0]);
    for (lowest_height, expected) in [(-0.01, true), (0.01, false)] {
        // Offset along x, so that the cup clears the base.
        workcell.chain.joints[0].origin.at = Vec3([1.0, 0.0, 0.61 - 0.05 + lowest_height]);
        let arm = run_step(&workcell, start, goal, [DISTANT; 2], 0.1);
        assert_eq!(arm.get_readings().has_failed, expected, "{lowest_height}");
        assert!(expected || arm.get_readings().cup.at.0[2] > 0.16);
    }
}
