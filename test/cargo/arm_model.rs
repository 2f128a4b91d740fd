//! The arm's kinematics, trajectory and dynamics, against outside references and physical laws.

use std::path::Path;

use esmac::arm::builtin::BuiltinArm;
use esmac::arm::cell::Cell;
use esmac::arm::robot::dynamics::{GRAVITY, MotionEquations};
use esmac::arm::robot::jerk::{self, AxisState};
use esmac::arm::robot::{
    ArmCommand, ArmFile, ArmWorkcell, CONTROL_PERIOD, Chain, ControlMode, Joints, MAX_JOINTS, Posture,
};
use esmac::arm::simulation::ArmSimulation;
use esmac::arm::task::ArmTask;
use esmac::common::seed::Seed;
use esmac::lanes::Vec3;
use rand::RngExt;
use rsruckig::prelude::*;

use crate::support::Sandbox;

pub const IIWA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/config/robots/iiwa14.urdf");
pub const SIX_AXIS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/test/data/six-axis.urdf");

pub fn load_arm_file(path: &str) -> ArmFile {
    ArmFile { urdf: path.to_owned(), ..ArmFile::default() }.embed_urdf(Some(Path::new(""))).unwrap()
}

#[test]
fn forward_kinematics_agree_with_k_within_2_micrometers() {
    let mut generator = Seed(0).generator();
    for (path, last_joint) in [(IIWA, "flange_joint"), (SIX_AXIS, "tool_frame")] {
        let (actual, tree) =
            (Chain::new(&load_arm_file(path)).unwrap(), k::Chain::<f64>::from_urdf_file(path).unwrap());
        let reference = k::SerialChain::from_end(tree.find(last_joint).unwrap());
        for _ in 0..500 {
            let angles: Joints = std::array::from_fn(|_| generator.random_range(-2.0..2.0));
            reference.set_joint_positions(&angles.map(f64::from)[..actual.joints.len()]).unwrap();
            let (cup, flange) = (Posture::new(&actual, &angles).cup, reference.end_transform());
            for local in [[0.0, 0.0, 0.0], [0.1, 0.0, 0.0], [0.0, 0.1, 0.0]] {
                let expected = flange * k::nalgebra::Point3::new(local[0], local[1], local[2] + 0.05);
                let expected = Vec3([expected.x, expected.y, expected.z].map(|value| value as f32));
                assert!(
                    (cup.transform_point(Vec3(local.map(|value| value as f32))) - expected).length() < 2e-6,
                    "{path}"
                );
            }
        }
    }
}

/// The maximum position and speed errors, with new goals at random times.
fn measure_errors_against_ruckig(interface: ControlInterface) -> [f64; 2] {
    let (mut generator, mut max_error) = (Seed(1).generator(), [0.0_f64; 2]);
    for _ in 0..100 {
        let mut ruckig = Ruckig::<1, ThrowErrorHandler>::new(None, CONTROL_PERIOD.into());
        let (mut input, mut output, mut actual) =
            (InputParameter::new(None), OutputParameter::new(None), AxisState::at_rest(0.0_f32));
        input.control_interface = interface;
        [input.max_velocity[0], input.max_acceleration[0], input.max_jerk[0]] = [0.5, 2.0, 20.0];
        for _ in 0..4 {
            let goal: f32 = generator.random_range(-0.5..0.5);
            // Exactly at a limit, rsruckig may plan a suboptimal trajectory.
            [input.current_position[0], input.current_velocity[0], input.current_acceleration[0]] =
                [actual.position, actual.speed * 0.999_999, actual.acceleration * 0.999_999].map(f64::from);
            for _ in 0..generator.random_range(1..40) {
                if interface == ControlInterface::Velocity {
                    (input.target_velocity[0], actual) =
                        (goal.into(), actual.advance_to_speed(goal, CONTROL_PERIOD));
                } else {
                    input.target_position[0] = goal.into();
                    AxisState::advance_to_positions(
                        std::array::from_mut(&mut actual),
                        [goal],
                        CONTROL_PERIOD,
                    );
                }
                ruckig.update(&input, &mut output).unwrap();
                output.pass_to_input(&mut input);
                max_error[0] = max_error[0].max((output.new_position[0] - f64::from(actual.position)).abs());
                max_error[1] = max_error[1].max((output.new_velocity[0] - f64::from(actual.speed)).abs());
                assert!(
                    actual.speed.abs() < jerk::MAX_SPEED + 1e-4
                        && actual.acceleration.abs() < jerk::MAX_ACCELERATION + 1e-4
                );
            }
        }
    }
    println!("{interface:?}: {max_error:?}");
    max_error
}

#[test]
fn jerk_limiter_agrees_with_rsruckig() {
    let [position, speed] = measure_errors_against_ruckig(ControlInterface::Velocity);
    assert!(position < 1e-5 && speed < 1e-5);
    let [position, speed] = measure_errors_against_ruckig(ControlInterface::Position);
    assert!(position < 0.003 && speed < 0.03);
}

#[test]
fn undriven_undamped_arm_conserves_energy() {
    // The arm is raised above the table and never reaches its limits. It swings at realistic speeds.
    let urdf = load_arm_file(IIWA).urdf.replace("damping=\"0.5\"", "damping=\"0\"");
    let mut workcell =
        ArmWorkcell::new(ArmFile { urdf, ..ArmFile::default() }, Cell::default(), ControlMode::JointTorque)
            .unwrap();
    workcell.chain.joints[0].origin.at.0[2] += 2.0;
    workcell
        .chain
        .joints
        .iter_mut()
        .for_each(|joint| (joint.low, joint.high, joint.max_speed) = (-100.0, 100.0, 1000.0));
    let mut readings = ArmTask::GrabAndInsert.build_initial_readings(
        0.0,
        &workcell,
        &[workcell.cell.sample_placement(Seed(0))],
    );
    readings.angles = [0.3, 2.9, 0.6, -0.15, 0.4, 0.15, 0.2, 0.0];
    let mut arm = BuiltinArm::new(&workcell, readings, CONTROL_PERIOD);
    let energies = |arm: &BuiltinArm<f32>| {
        let (posture, speeds) = (Posture::new(&workcell.chain, &arm.get_readings().angles), arm.speeds());
        let mass = MotionEquations::new(&workcell.chain, &posture, speeds, (0.0, Vec3::default())).mass;
        let pairs = (0..7).flat_map(|row| (0..7).map(move |column| (row, column)));
        let kinetic: f32 = pairs
            .map(|(row, column): (usize, usize)| {
                mass[row.max(column)][row.min(column)] * speeds[row] * speeds[column] / 2.0
            })
            .sum();
        let weights = workcell.chain.joints.iter().zip(posture.links);
        (
            kinetic,
            weights
                .map(|(joint, link)| joint.mass * GRAVITY * link.transform_point(joint.center_of_mass).0[2])
                .sum::<f32>(),
        )
    };
    let (initial_energy, mut max_kinetic, mut max_error) = (energies(&arm).1, 0.0_f32, 0.0_f32);
    for _ in 0..100 {
        arm.execute_command(
            &ArmCommand { from: [0.0; MAX_JOINTS], to: [0.0; MAX_JOINTS], stalled_joint: -1.0 },
            true,
        )
        .unwrap();
        let (kinetic, potential) = energies(&arm);
        (max_kinetic, max_error) =
            (max_kinetic.max(kinetic), max_error.max((kinetic + potential - initial_energy).abs()));
    }
    println!("off by {max_error} J of {max_kinetic} J");
    assert!(max_kinetic > 1.0 && max_error < 0.01 * max_kinetic);
}

#[test]
fn vendor_urdf_inserts_cube_and_is_embedded_in_run() {
    let sandbox = Sandbox::new();
    sandbox.write("arms/six.urdf", std::fs::read(SIX_AXIS).unwrap());
    sandbox.write("arms/six.yaml", "urdf: six.urdf\ncup_length: 0.08");
    for robot in ["arms/six.urdf", "arms/six.yaml"] {
        assert_eq!(
            sandbox.run_json(&format!("evaluate line-up-and-seat --robot {robot} --episodes 64"))["success_rate"],
            1.0
        );
    }
    let small = "--set generations=2 --set population=8 --set finals.builtin_episodes=4 --set report.builtin_episodes=9";
    let run = sandbox.run_json(&format!("evolve reach --set robot=arms/six.yaml --set cell.latency=0.1 --set malfunctioning_joints=[] {small} --out run"));
    std::fs::remove_dir_all(sandbox.path("arms")).unwrap();
    assert_eq!(sandbox.run_json("evaluate run/champion.yaml --episodes 9")["fitness"], run["fitness"]);
    sandbox.run_checked("evolve --resume run --set generations=3");
}

#[test]
fn invalid_urdf_error_names_link_or_joint() {
    let (sandbox, valid_urdf) = (Sandbox::new(), load_arm_file(SIX_AXIS).urdf);
    let finger = r#"<link name="finger"><inertial><mass value="1"/></inertial></link>
        <joint name="grip" type="revolute"><parent link="elbow_link"/><child link="finger"/><mimic joint="elbow_joint"/>
        <limit lower="0" upper="1" effort="1" velocity="1"/></joint></robot>"#;
    let cases: [(&str, &str, &str, &[&str]); 10] = [
        ("ik-velocity", "</robot>", finger, &["`grip`", "<mimic>", "`elbow_joint`"]),
        ("ik-velocity", "</robot>", r#"<link name="stray"/></robot>"#, &["not a serial chain", "`stray`"]),
        ("ik-velocity", r#"<child link="base"/>"#, r#"<child link="tool0"/>"#, &["`tool0` has two parents"]),
        ("ik-velocity", r#" lower="-6.28" upper="6.28""#, "", &["`shoulder_pan_joint`", "`lower`"]),
        (
            "ik-velocity",
            r#"<limit effort="28" velocity="3.14"/>"#,
            "",
            &["`wrist_3_joint`", "<limit> is missing"],
        ),
        ("ik-velocity", "continuous", "prismatic", &["`wrist_3_joint`", "prismatic"]),
        ("ik-velocity", "0.1625", "${height}", &["xacro"]),
        (
            "ik-velocity",
            r#"lower="-6.28" upper="6.28""#,
            r#"lower="-0.1" upper="0.1""#,
            &["cannot hold its cup"],
        ),
        ("joint-torque", r#"<mass value="2.846"/>"#, r#"<mass value="0"/>"#, &["`elbow_link`", "<inertial>"]),
        ("joint-torque", r#"effort="28""#, r#"effort="0""#, &["`wrist_1_joint`", "`effort`"]),
    ];
    for (mode, old, new, expected_texts) in cases {
        sandbox.write("bad.urdf", valid_urdf.replace(old, new));
        sandbox.assert_input_error(
            &format!("evolve insert --set robot=bad.urdf --set mode={mode}"),
            &[&["bad"], expected_texts].concat(),
        );
    }
    sandbox.write("massless.urdf", valid_urdf.replace(r#"<mass value="2.846"/>"#, r#"<mass value="0"/>"#));
    sandbox.run_checked("evaluate line-up-and-seat --robot massless.urdf --episodes 1");
}

#[test]
fn urdf_too_large_to_embed_is_rejected() {
    let (sandbox, urdf) = (Sandbox::new(), load_arm_file(IIWA).urdf);
    sandbox
        .write("long.urdf", urdf.replace("</robot>", &format!("<!--{}--></robot>", "a\n".repeat(1 << 20))));
    sandbox.assert_input_error("evolve insert --set robot=long.urdf", &["copied in", "4 MiB"]);
}
