//! Each URDF element that affects an episode is used or rejected, and the cell fits the arm.

use esmac::arm::builtin::BuiltinArm;
use esmac::arm::cell::{Cell, CellLayout};
use esmac::arm::robot::{
    ArmFile, ArmWorkcell, CONTROL_PERIOD, Chain, CommandGenerator, ControlMode, Joints, MAX_JOINTS, Posture,
};
use esmac::arm::simulation::DrivenArm;
use esmac::arm::task::ArmTask;
use esmac::common::seed::Seed;
use esmac::common::yaml;
use esmac::episode::Simulation;
use esmac::lanes::Vec3;
use proptest::prelude::*;
use rand::RngExt;

use crate::arm_model::{IIWA, load_arm_file};
use crate::support::{Sandbox, build_proptest_config, get_stderr};

const LIMIT: &str = r#"<limit lower="-3.1" upper="3.1" effort="100" velocity="2"/>"#;
const TINY_BUDGET: &str =
    "--set generations=1 --set population=8 --set finals.builtin_episodes=4 --set report.builtin_episodes=9";
const MESH: &str = r#"<collision><geometry><mesh filename="package://arm/link.stl"/></geometry></collision>"#;

/// A six-axis arm with the links `l0` to `l6` and `flange`, and the joints `j1` to `j6`.
#[derive(Clone)]
pub struct TestArm {
    pub scale: f32,
    pub link_contents: [String; 7],
    pub joint_contents: [String; 6],
    pub extra_elements: String,
}

impl TestArm {
    pub fn new() -> Self {
        let joint_contents = [LIMIT; 6].map(str::to_owned);
        Self { scale: 1.0, link_contents: Default::default(), joint_contents, extra_elements: String::new() }
    }

    fn with_masses() -> Self {
        let inertial = r#"<inertial><origin xyz="0 0 0.1"/><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.005"/></inertial>"#;
        Self { link_contents: [inertial; 7].map(str::to_owned), ..Self::new() }
    }

    pub fn with_joints(self, contents: &str) -> Self {
        Self { joint_contents: [contents; 6].map(str::to_owned), ..self }
    }

    fn with_joint(mut self, number: usize, contents: &str) -> Self {
        self.joint_contents[number - 1] = contents.to_owned();
        self
    }

    fn with_link(mut self, index: usize, contents: &str) -> Self {
        self.link_contents[index] = contents.to_owned();
        self
    }

    /// Adds a link, on a joint named `{name}_joint`.
    pub fn attach(
        mut self,
        parent: &str,
        name: &str,
        joint_type: &str,
        joint_contents: &str,
        link_contents: &str,
    ) -> Self {
        self.extra_elements += &format!(
            r#"<link name="{name}">{link_contents}</link><joint name="{name}_joint" type="{joint_type}">
            <parent link="{parent}"/><child link="{name}"/>{joint_contents}</joint>"#
        );
        self
    }

    fn mount_on_world(mut self, origin: &str) -> Self {
        self.extra_elements += &format!(
            r#"<link name="world"/><joint name="mount" type="fixed"><parent link="world"/><child link="l0"/><origin {origin}/></joint>"#
        );
        self
    }

    pub fn to_file(&self) -> ArmFile {
        let mut urdf = format!(r#"<robot name="test"><link name="l0">{}</link>"#, self.link_contents[0]);
        let geometry = [
            (0.3, "0 0 1"),
            (0.05, "0 1 0"),
            (0.45, "0 1 0"),
            (0.2, "0 0 1"),
            (0.25, "0 1 0"),
            (0.08, "0 0 1"),
        ];
        for (index, (length, axis)) in geometry.into_iter().enumerate() {
            let (number, length) = (index + 1, length * self.scale);
            urdf += &format!(
                r#"<link name="l{number}">{}</link><joint name="j{number}" type="revolute"><parent link="l{index}"/>
                <child link="l{number}"/><origin xyz="0 0 {length}"/><axis xyz="{axis}"/>{}</joint>"#,
                self.link_contents[number], self.joint_contents[index]
            );
        }
        urdf += r#"<link name="flange"/><joint name="jf" type="fixed"><parent link="l6"/><child link="flange"/><origin xyz="0 0 0.03"/></joint>"#;
        ArmFile { urdf: urdf + &self.extra_elements + "</robot>", ..ArmFile::default() }
    }

    fn build_workcell(&self, mode: ControlMode) -> ArmWorkcell {
        ArmWorkcell::new(self.to_file(), Cell::default(), mode).unwrap()
    }

    fn assert_rejected(&self, mode: ControlMode, expected_words: &[&str]) {
        assert_rejected(self.to_file(), "{}", mode, expected_words);
    }
}

fn assert_rejected(file: ArmFile, cell: &str, mode: ControlMode, expected_words: &[&str]) {
    let error =
        ArmWorkcell::new(file, yaml::parse(cell).unwrap(), mode).err().expect("the arm must be rejected");
    assert_eq!(error.get_exit_status(), 2);
    assert!(expected_words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

pub fn format_box(size: &str, origin: &str) -> String {
    format!(r#"<collision><origin {origin}/><geometry><box size="{size}"/></geometry></collision>"#)
}

/// Returns the angles after each step, and whether the episode failed.
fn simulate(
    workcell: &ArmWorkcell,
    step_count: usize,
    mut get_outputs: impl FnMut(usize) -> [f32; 6],
) -> (Vec<Joints>, bool) {
    let readings =
        ArmTask::Reach.build_initial_readings(0.0, workcell, &[workcell.cell.sample_placement(Seed(0))]);
    let motion = CommandGenerator::new(workcell, &workcell.home, 0.0, &[], &[Seed(0)]);
    let mut arm = DrivenArm {
        workcell,
        command_generator: motion,
        arm: BuiltinArm::new(workcell, readings, CONTROL_PERIOD),
    };
    let mut angles = vec![workcell.home];
    for step in 0..step_count {
        arm.advance(&get_outputs(step), true).unwrap();
        angles.push(arm.readings().angles);
    }
    (angles, arm.readings().has_failed)
}

fn assert_same_cup_pose(file: &ArmFile, expected: &ArmFile) {
    let angles = [0.3, -0.4, 1.1, 0.7, -0.9, 0.2, 0.0, 0.0];
    let [chain, expected] = [file, expected].map(|file| Chain::new(file).unwrap());
    let [cup, expected_cup] = [&chain, &expected].map(|chain| Posture::new(chain, &angles).cup);
    assert_eq!(chain.joints.len(), expected.joints.len());
    assert!(
        (cup.at - expected_cup.at).length() < 1e-5 && cup.axes[2].dot(expected_cup.axes[2]) > 0.9999,
        "{cup:?}"
    );
}

fn measure_success(sandbox: &Sandbox, arm: &TestArm) -> f64 {
    sandbox.write("arm.urdf", arm.to_file().urdf);
    sandbox.run_json("evaluate line-up-and-seat --robot arm.urdf --episodes 32")["success_rate"]
        .as_f64()
        .unwrap()
}

#[test]
fn default_tool_link_lies_along_the_flange() {
    for (name, origin) in [
        ("ee_link", r#"xyz="0 0 0.03" rpy="0 -1.5707963 0""#),
        ("ee_link", r#"xyz="0 0 0.03" quat_xyzw="1 0 0 0""#),
        ("camera_optical", r#"xyz="0.05 0 0.06""#),
        ("bracket", r#"xyz="0.08 0 0.05" rpy="1 0 0""#),
    ] {
        let file = TestArm::new().attach("l6", name, "fixed", &format!("<origin {origin}/>"), "").to_file();
        assert_same_cup_pose(&file, &TestArm::new().to_file());
        assert_eq!(Chain::new(&file).unwrap().tool_link, "flange");
    }
    let plain = TestArm::new().to_file();
    let sideways = plain.urdf.replace(r#"xyz="0 0 0.03""#, r#"xyz="0 0 0.03" rpy="0 1.5707963 0""#);
    assert_same_cup_pose(&ArmFile { urdf: sideways, ..plain.clone() }, &plain);
}

#[test]
fn tool0_is_aligned_with_the_flange_unless_it_ends_a_bracket() {
    let build_file = |origin: &str| {
        TestArm::new().attach("l6", "tool0", "fixed", &format!("<origin {origin}/>"), "").to_file()
    };
    for rpy in ["0 -1.5707963 0", "1.5707963 0 1", "3.14159265 0 0"] {
        assert_same_cup_pose(
            &build_file(&format!(r#"xyz="0 0 0.03" rpy="{rpy}""#)),
            &TestArm::new().to_file(),
        );
    }
    for tool in [None, Some("tool0".to_owned())] {
        let file = ArmFile { tool, ..build_file(r#"xyz="0.04 0 0.03" rpy="0 1.5707963 0""#) };
        let chain = Chain::new(&file).unwrap();
        assert!(chain.cup.axes[2].0[0] > 0.999 && chain.tool_error.is_none());
    }
}

#[test]
fn named_tool_that_is_perpendicular_to_the_flange_is_rejected_except_in_a_stored_copy() {
    let origin = r#"<origin xyz="0 0 0.03" rpy="0 -1.5707963 0"/>"#;
    let (sandbox, urdf) =
        (Sandbox::new(), TestArm::new().attach("l6", "ee_link", "fixed", origin, "").to_file().urdf);
    sandbox.write("arm.urdf", &urdf);
    sandbox.write("arm.yaml", "{urdf: arm.urdf, tool: ee_link}");
    sandbox.assert_input_error(
        "evaluate line-up-and-seat --robot arm.yaml",
        &["`ee_link`", "perpendicular", "`tool: flange`"],
    );
    let robot = serde_json::json!({"urdf": urdf, "tool": "ee_link"});
    sandbox.write("champion.yaml", format!("robot: {robot}\nmode: ik-velocity\nstates: {{wait: {{}}}}"));
    let output = sandbox.run("evaluate champion.yaml --episodes 1");
    assert!(
        output.status.success() && get_stderr(&output).contains("perpendicular"),
        "{}",
        get_stderr(&output)
    );
}

#[test]
fn chain_ends_before_a_gripper_and_carries_its_mass() {
    let mass = r#"<inertial><mass value="0.25"/></inertial>"#;
    let mimic = format!(r#"{LIMIT}<mimic joint="a_joint" multiplier="-1"/>"#);
    for arm in [
        TestArm::new().attach("l6", "a", "prismatic", LIMIT, mass).attach(
            "l6",
            "b",
            "prismatic",
            LIMIT,
            mass,
        ),
        TestArm::new().attach("l6", "a", "revolute", LIMIT, mass).attach("l6", "b", "revolute", &mimic, mass),
        TestArm::new().attach("l6", "jaw", "revolute", LIMIT, mass).attach("jaw", "pad", "fixed", "", mass),
        TestArm::new().attach("flange", "a", "continuous", "", mass).attach("a", "b", "continuous", "", mass),
    ] {
        for tool in [None, Some("flange".to_owned())] {
            let file = ArmFile { tool, ..arm.to_file() };
            assert_same_cup_pose(&file, &TestArm::new().to_file());
            assert_eq!(Chain::new(&file).unwrap().joints[5].mass, 0.5);
        }
    }
    let forked = TestArm::new().attach("l5", "other", "revolute", LIMIT, "");
    forked.assert_rejected(
        ControlMode::IkVelocity,
        &["branches at link `l5`", "tool: LINK", "`flange`", "`other`"],
    );
    assert_same_cup_pose(
        &ArmFile { tool: Some("flange".to_owned()), ..forked.to_file() },
        &TestArm::new().to_file(),
    );
}

#[test]
fn other_kinds_of_xml_file_are_identified() {
    let wheel = |name| {
        format!(
            r#"<link name="{name}"/><joint name="{name}" type="continuous"><parent link="base"/><child link="{name}"/></joint>"#
        )
    };
    let cart =
        format!(r#"<robot name="cart"><link name="base"/>{}{}</robot>"#, wheel("left"), wheel("right"));
    let newer = TestArm::new().to_file().urdf.replace("<robot ", r#"<robot version="1.3" "#);
    for (urdf, word) in
        [(cart, "wheeled robot"), ("<sdf><model/></sdf>".to_owned(), "SDF"), (newer, "`version`")]
    {
        assert_rejected(ArmFile { urdf, ..ArmFile::default() }, "{}", ControlMode::IkVelocity, &[word]);
    }
}

#[test]
fn unused_elements_are_ignored_and_required_ones_are_named() {
    let visual = r#"<visual><geometry/><material><texture/></material></visual><inertial><mass value="1"/></inertial>"#;
    let wide = r#"<limit lower="-1e16" upper="1e16" effort="100" velocity="2"/><calibration rising="x"/>"#;
    assert_eq!(
        measure_success(&Sandbox::new(), &TestArm::new().with_link(2, visual).with_joint(6, wide)),
        1.0
    );
    for (contents, word) in [
        ("", "<limit> is missing"),
        (r#"<limit lower="-1" upper="1"/>"#, "no `velocity`"),
        (r#"<limit lower="1" upper="-1" velocity="1"/>"#, "no range"),
        (r#"<limit lower="nan" upper="1" velocity="1"/>"#, "NaN"),
        (r#"<limit lower="-1,5" upper="1" velocity="1"/>"#, "must be a number"),
        (&format!("{LIMIT}{LIMIT}"), "more than one <limit>"),
        (&format!(r#"{LIMIT}<mimic joint="j2"/>"#), "<mimic>"),
    ] {
        TestArm::new()
            .with_joint(4, contents)
            .assert_rejected(ControlMode::IkVelocity, &["joint `j4`", word]);
    }
}

#[test]
fn soft_limits_and_command_limits_hold() {
    let format_soft = |limit| {
        format!(
            r#"{LIMIT}<safety_controller k_position="2" soft_lower_limit="-{limit}" soft_upper_limit="{limit}"/>"#
        )
    };
    TestArm::new()
        .with_joints(&format_soft(1.0))
        .assert_rejected(ControlMode::IkVelocity, &["cannot hold its cup"]);
    let mut commanded = TestArm::new();
    commanded.extra_elements += r#"<ros2_control><joint name="j1"><command_interface name="position">
        <param name="min">-0.8</param><param name="max">0.8</param></command_interface></joint></ros2_control>"#;
    for (arm, approach_rate) in [(TestArm::new().with_joint(1, &format_soft(0.8)), 2.0), (commanded, 100.0)] {
        let (angles, _) = simulate(&arm.build_workcell(ControlMode::JointVelocity), 100, |_| {
            [1.0, 0.0, 0.0, 0.0, 0.0, 0.0]
        });
        assert!((0.799..=0.8).contains(&angles[100][0]), "{}", angles[100][0]);
        for pair in angles.windows(2) {
            assert!((pair[1][0] - pair[0][0]) / CONTROL_PERIOD <= approach_rate * (0.8 - pair[0][0]) + 1e-4);
        }
    }
}

#[test]
fn primitive_shapes_do_not_remove_a_mesh_links_capsule() {
    let small_box = format_box("0.02 0.02 0.02", "");
    for arm in [
        TestArm::new().with_link(2, MESH),
        TestArm::new().with_link(2, &format!("{MESH}{small_box}")),
        TestArm::new().with_link(2, MESH).attach("l2", "label", "fixed", "", &small_box),
        TestArm::new().attach("l2", "label", "fixed", "", &small_box),
    ] {
        let (_, has_failed) = simulate(&arm.build_workcell(ControlMode::JointPosition), 60, |_| {
            [0.0, 0.0, 0.887, 0.0, 0.0, 0.0]
        });
        assert!(has_failed);
    }
}

#[test]
fn fixed_shapes_are_obstacles() {
    let near_wall = format_box("0.6 0.02 0.37", r#"xyz="0.55 0.35 0.185""#);
    let far_wall = format_box("1.6 0.02 1.5", r#"xyz="0.9 0.75 0.75""#);
    let table = format_box("3 3 0.1", r#"xyz="0 0 -0.05""#);
    let attach =
        |shape: &str| TestArm::new().attach("l0", "wall", "fixed", r#"<origin xyz="0.002 0 0"/>"#, shape);
    for (arm, expected) in [
        (attach(&near_wall), true),
        (TestArm::new().with_link(0, &near_wall), true),
        (attach(&far_wall), false),
    ] {
        let (_, has_failed) =
            simulate(&arm.build_workcell(ControlMode::JointVelocity), 40, |_| [0.5, 0.0, 0.0, 0.0, 0.0, 0.0]);
        assert_eq!(has_failed, expected);
    }
    assert_eq!(measure_success(&Sandbox::new(), &attach(&(far_wall + &table))), 1.0);
    attach(MESH).assert_rejected(ControlMode::IkVelocity, &["link `wall`", "<mesh>"]);
    attach(&format_box("0.1 0.1 0.1", r#"xyz="0.55 0 0.35""#))
        .assert_rejected(ControlMode::IkVelocity, &["link `wall`", "`cell.start`"]);
    let probe =
        TestArm::new().attach("l6", "probe", "fixed", "", &format_box("0.01 0.01 0.3", r#"xyz="0.05 0 0""#));
    probe.assert_rejected(ControlMode::IkVelocity, &["link `probe`", "cup_length: 0.1"]);
}

#[test]
fn effort_limit_applies_to_each_joint_independently() {
    let weak = TestArm::with_masses().with_joint(2, &LIMIT.replace("100", "3"));
    for arm in [weak.clone(), weak.clone().with_joint(6, &LIMIT.replace("100", "0")), weak.with_link(6, "")] {
        arm.assert_rejected(ControlMode::IkVelocity, &["the `effort` of joint `j2` cannot support the arm"]);
    }
    let stiff = TestArm::with_masses().with_joint(1, &format!(r#"{LIMIT}<dynamics friction="120"/>"#));
    stiff.assert_rejected(ControlMode::IkVelocity, &["`j1`", "`friction`"]);
    let damped = TestArm::with_masses().with_joint(1, &format!(r#"{LIMIT}<dynamics damping="200"/>"#));
    let (angles, _) =
        simulate(&damped.build_workcell(ControlMode::JointVelocity), 20, |_| [1.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    assert!((0.45..=0.5).contains(&(angles[20][0] - angles[0][0])), "{angles:?}");
}

#[test]
fn cell_is_measured_from_the_arms_base() {
    for origin in [
        r#"xyz="0 0 0.75""#,
        r#"xyz="2 -1 0.75" rpy="0 0 2""#,
        r#"xyz="0 0 0.3" rpy="0.005 0 0""#,
        r#"xyz="0 0 0.75" rpy="0.05 -0.05 1""#,
    ] {
        let file = TestArm::new().mount_on_world(origin).to_file();
        assert_same_cup_pose(&file, &TestArm::new().to_file());
        assert_eq!(Chain::new(&file).unwrap().base_link, "l0");
    }
    // An arm that hangs from the ceiling keeps its pose above the root.
    let hanging =
        Chain::new(&TestArm::new().mount_on_world(r#"xyz="0 0 1.5" rpy="3.14159265 0 0""#).to_file())
            .unwrap();
    assert!((Posture::new(&hanging, &[0.0; MAX_JOINTS]).cup.at - Vec3([0.0, 0.0, 0.09])).length() < 1e-5);
}

#[test]
fn table_is_not_the_arms_base() {
    let mut file = TestArm::new().mount_on_world(r#"xyz="0 0 0.75""#).to_file();
    file.urdf = (file.urdf.replace(r#"<link name="world"/>"#, r#"<link name="world"><visual/></link>"#))
        .replace(r#""world""#, r#""table_base""#)
        .replace(r#""l0""#, r#""shoulder_mount""#);
    assert_same_cup_pose(&file, &TestArm::new().to_file());
    assert_eq!(Chain::new(&file).unwrap().base_link, "shoulder_mount");
}

#[test]
fn unreachable_cell_error_names_the_base_link_and_the_first_joints_height() {
    let mut file = TestArm::new().to_file();
    file.urdf = file.urdf.replace(r#""l0""#, r#""world""#).replace(r#"xyz="0 0 0.3""#, r#"xyz="0 0 2""#);
    for cell in ["{}", "start: [0.55, 0, 0.35]"] {
        assert_rejected(file.clone(), cell, ControlMode::IkVelocity, &["base link `world`", "2.000 m above"]);
    }
}

#[test]
fn joint_friction_holds_the_arm_until_a_torque_exceeds_it() {
    let build = |friction| {
        TestArm::with_masses()
            .with_joints(&format!(r#"{LIMIT}<dynamics friction="{friction}"/>"#))
            .build_workcell(ControlMode::JointTorque)
    };
    let workcell = build(30);
    for (torque, moves) in [(0.0, false), (0.28, false), (0.32, true)] {
        let (angles, _) = simulate(&workcell, 20, |_| [torque, 0.0, 0.0, 0.0, 0.0, 0.0]);
        assert_eq!(angles[20][0] - workcell.home[0] > 0.1, moves);
        assert!(
            (usize::from(moves)..6).all(|joint| (angles[20][joint] - workcell.home[joint]).abs() < 1e-4),
            "{angles:?}"
        );
    }
    let (angles, _) = simulate(&build(1), 10, |_| [0.0; 6]);
    assert!((angles[10][1] - angles[0][1]).abs() > 0.1);
}

#[test]
fn acceleration_deceleration_and_jerk_limits_hold_in_every_servo_mode() {
    let build = |attributes: &str| {
        TestArm::with_masses().with_joints(&LIMIT.replace("/>", &format!(" {attributes}/>")))
    };
    for (attributes, acceleration, deceleration, jerk) in [
        (r#"acceleration="0.5""#, 0.5, 0.5, f32::INFINITY),
        (r#"acceleration="3" deceleration="1""#, 3.0, 1.0, f32::INFINITY),
        (r#"jerk="40""#, f32::INFINITY, f32::INFINITY, 40.0),
    ] {
        for mode in [
            ControlMode::JointPosition,
            ControlMode::JointVelocity,
            ControlMode::IkPosition,
            ControlMode::IkVelocity,
        ] {
            // Without contacts, since a solid stops a joint at any rate.
            let mut workcell = build(attributes).build_workcell(mode);
            workcell.chain.joints[0].origin.at.0[2] += 2.0;
            workcell.cell.workspace[2] = [2.2, 2.5];
            let (mut generator, mut outputs) = (Seed(7).generator(), [0.0; 6]);
            let (angles, _) = simulate(&workcell, 300, |step| {
                if step % 25 == 0 {
                    outputs = outputs.map(|_| generator.random_range(-1.0..1.0));
                }
                outputs
            });
            let mut top_speed = 0.0_f32;
            for (window, joint) in
                angles.windows(4).flat_map(|window| (0..6).map(move |joint| (window, joint)))
            {
                let [first, second, third] =
                    [0, 1, 2].map(|index| (window[index + 1][joint] - window[index][joint]) / CONTROL_PERIOD);
                let is_braking = first.abs() > second.abs() && first * second > 0.0 && second.abs() > 0.2;
                let limit = if is_braking { deceleration } else { acceleration };
                assert!(
                    (second - first).abs() / CONTROL_PERIOD <= limit + 0.01,
                    "{attributes} {mode:?}: {first} {second}"
                );
                assert!(
                    (third - 2.0 * second + first).abs() / (CONTROL_PERIOD * CONTROL_PERIOD) <= jerk + 0.2,
                    "{mode:?}"
                );
                top_speed = top_speed.max(first.abs());
            }
            assert!(top_speed > 0.1, "{attributes} {mode:?}");
        }
    }
    let limited = build(r#"acceleration="0.5""#);
    assert_eq!(measure_success(&Sandbox::new(), &limited), 1.0);
    limited.assert_rejected(ControlMode::JointTorque, &["`acceleration`", "`j1`"]);
}

#[test]
fn default_cell_fits_the_arm() {
    let builtin = ArmWorkcell::new(load_arm_file(IIWA), Cell::default(), ControlMode::IkVelocity).unwrap();
    assert_eq!(builtin.cell, CellLayout::default());
    let (sandbox, narrow_wrist) = (Sandbox::new(), r#"<limit lower="2" upper="4.2" velocity="2"/>"#);
    for arm in [0.45, 0.6, 2.5]
        .map(|scale| TestArm { scale, ..TestArm::new() })
        .into_iter()
        .chain([TestArm::new().with_joint(6, narrow_wrist)])
    {
        assert_eq!(measure_success(&sandbox, &arm), 1.0, "scale {}", arm.scale);
        let fitted = arm.build_workcell(ControlMode::IkVelocity);
        let reloaded = ArmWorkcell::new(arm.to_file(), fitted.cell.into(), ControlMode::IkVelocity).unwrap();
        assert_eq!((reloaded.cell, reloaded.home), (fitted.cell, fitted.home));
    }
}

#[test]
fn champion_records_the_given_cell_keys_and_fits_the_others_to_each_arm() {
    let sandbox = Sandbox::new();
    sandbox.write("short.urdf", TestArm { scale: 0.6, ..TestArm::new() }.to_file().urdf);
    let run = sandbox.run_json(&format!(
        "evolve insert --set robot=short.urdf --set cell.pose_noise=0.002 {TINY_BUDGET} --out run"
    ));
    for name in ["run/champion.yaml", "run/experiment.yaml"] {
        let file: serde_yaml::Value = yaml::parse(&sandbox.read(name)).unwrap();
        let cell: Cell = yaml::from_value(file["cell"].clone()).unwrap();
        assert_eq!(cell, Cell { pose_noise: Some(0.002), ..Cell::default() }, "{name}");
    }
    assert_eq!(sandbox.run_json("evaluate run/champion.yaml --seed 0")["scores"], run["scores"]);
    sandbox.run_checked("evaluate run/champion.yaml --seed 0 --robot iiwa14");
    sandbox.run_checked("evolve --resume run --set generations=2");
}

#[test]
fn champion_reproduces_report_if_given_cell_equals_default_cell() {
    let builtin = CellLayout::default();
    let arm = TestArm { scale: 0.85, ..TestArm::new() };
    assert_ne!(arm.build_workcell(ControlMode::IkVelocity).cell, builtin);
    let sandbox = Sandbox::new();
    sandbox.write("arm.urdf", arm.to_file().urdf);
    let cell = serde_json::to_string(&Cell::from(builtin)).unwrap();
    let run = sandbox
        .run_json(&format!("evolve reach --set robot=arm.urdf --set 'cell={cell}' {TINY_BUDGET} --out run"));
    assert_eq!(sandbox.run_json("evaluate run/champion.yaml --seed 0")["scores"], run["scores"]);
}

#[test]
fn given_cell_keys_that_are_out_of_reach_are_rejected() {
    let short = TestArm { scale: 0.6, ..TestArm::new() }.to_file();
    for (cell, key) in [
        ("start: [0.7, 0, 0.35]", "`cell.start`"),
        ("area: [[0.45, 0.7], [-0.3, 0.3]]", "`cell.area`"),
        ("area: [[-0.3, 0.3], [-0.2, 0.2]]", "`cell.area`"),
        ("targets: [[0.3, 0.35], [-0.1, 0.1], [0.2, 0.9]]", "`cell.targets`"),
        ("workspace: [[2, 3], [-1, 1], [0, 1]]", "`workspace`"),
        ("start: [0.3, 0, 0.06]", "`start`"),
    ] {
        assert_rejected(short.clone(), cell, ControlMode::IkVelocity, &[key]);
    }
    // As version 0.2.0 recorded it.
    let recorded = CellLayout { start: [0.35, 0.0, 0.2], ..CellLayout::default() };
    assert_eq!(ArmWorkcell::new(short, recorded.into(), ControlMode::IkVelocity).unwrap().cell, recorded);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, ..build_proptest_config() })]

    #[test]
    fn corrupted_urdf_gives_an_input_error_or_a_finite_chain(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..10_usize), 1..4),
    ) {
        let arm = TestArm::with_masses().attach("l0", "wall", "fixed", "", &format_box("1 0.1 1", r#"xyz="0 1 0""#));
        let urdf = arm.attach("l6", "finger", "prismatic", LIMIT, MESH).to_file().urdf;
        let mut parts: Vec<&str> = urdf.split('"').collect();
        for (index, replacement) in edits {
            let index = index.index(parts.len() / 2) * 2 + 1;
            parts[index] = ["", "nan", "-1", "1e300", "0 0 0", "inf 0 nan", "l3", "fixed", "planar", "<"][replacement];
        }
        match Chain::new(&ArmFile { urdf: parts.join("\""), ..ArmFile::default() }) {
            Err(error) => prop_assert_eq!(error.get_exit_status(), 2),
            Ok(chain) => {
                let posture = Posture::new(&chain, &[0.5; MAX_JOINTS]);
                prop_assert!(chain.capsules.iter().flat_map(|capsule| capsule.compute_segment(&posture)).all(|end| end.length().is_finite()));
                prop_assert!(posture.cup.at.length().is_finite() && chain.joints.iter().all(|joint| joint.low < joint.high));
            }
        }
    }
}
