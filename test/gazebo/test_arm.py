"""Gazebo's arm matches the built-in arm, within the differences between the physics engines."""

import math
import shutil
from pathlib import Path

import pytest
from test_physics import record_trace, trace_both_simulators

pytestmark = pytest.mark.gazebo

DATA = Path(__file__).parents[1] / "data"
CUBE = slice(10, 13)


def test_torques_move_the_arm_as_in_gazebo(lab):
    """For half a second, nearly holding the arm against gravity, and with two joints at their top speed."""
    torques = "joint_1: {bias: 0.02}, joint_2: {bias: -0.17}, joint_3: {bias: 0.01}, joint_4: {bias: 0.14}"
    wrist = "joint_5: {bias: 0.002}, joint_6: {bias: -0.01}, joint_7: {bias: 0.1}"
    lab.write(
        "torques.yaml", f"{{mode: joint-torque, task: reach, states: {{a: {{outputs: {{{torques}, {wrist}}}}}}}}}"
    )
    [(builtin, gazebo)] = trace_both_simulators(lab, "torques.yaml --episodes 1")
    assert max(abs(now - first) for now, first in zip(gazebo[10][:6], gazebo[0][:6], strict=True)) > 0.4
    max_error = max(abs(a - b) for step in range(11) for a, b in zip(builtin[step][:7], gazebo[step][:7], strict=True))
    print(f"largest difference: {max_error} rad")
    assert max_error < 0.04


@pytest.mark.parametrize("arm", ["iiwa14", "six-axis.urdf"])
def test_cube_is_grabbed_and_inserted_along_same_path(lab, arm):
    for name in ("six-axis.urdf", "grab-and-insert.yaml"):
        shutil.copy(DATA / name, lab.directory)
    assert (
        lab.run_esmac(f"evaluate grab-and-insert.yaml --robot {arm} --simulator gazebo --episodes 8")["success_rate"]
        == 1
    )
    for builtin, gazebo in trace_both_simulators(lab, f"line-up-and-seat --robot {arm} --episodes 4"):
        assert (
            max(
                math.dist(builtin_row[CUBE], gazebo_row[CUBE])
                for builtin_row, gazebo_row in zip(builtin, gazebo, strict=True)
            )
            < 0.002
        )


@pytest.mark.parametrize(
    ("lateral_offset", "descent", "height", "collision_rate"),
    [(0.024, "to_drop_z: 0.2", 0.075, 0), (0, "bias: -9", 0.025, 1)],
)
def test_misaligned_cube_rests_on_rim_and_fast_impact_is_detected(lab, lateral_offset, descent, height, collision_rate):
    level = f"x: {{to_drop_x: 0.8, bias: {lateral_offset}}}, y: {{to_drop_y: 0.8}}"
    states = f"over: {{outputs: {{{level}}}, transitions: [{{to: down, when: steps_in_state > 50}}]}}"
    lab.write(
        "off.yaml", f"{{mode: ik-velocity, states: {{{states}, down: {{outputs: {{{level}, z: {{{descent}}}}}}}}}}}"
    )
    result = lab.run_esmac("evaluate off.yaml --simulator staged --episodes 4")
    assert [(score["success_rate"], score["collision_rate"]) for score in result["scores"]] == [(0, collision_rate)] * 2
    assert all(abs(episode[-1][CUBE][2] - height) < 0.003 for episode in record_trace(lab, "off.yaml --episodes 4"))


def write_edited_arm(lab, *replacements):
    urdf = (DATA / "six-axis.urdf").read_text()
    for old, new in replacements:
        assert old in urdf
        urdf = urdf.replace(old, new)
    lab.write("arm.urdf", urdf)


def test_joint_friction_holds_unpowered_arm(lab):
    write_edited_arm(lab, ("<limit ", '<dynamics friction="60"/><limit '), ('effort="28"', 'effort="150"'))
    lab.write("limp.yaml", "{mode: joint-torque, task: reach, states: {limp: {}}}")
    [episodes] = trace_both_simulators(lab, "limp.yaml --robot arm.urdf --episodes 1")
    for episode in episodes:
        assert len(episode) == 600 and math.dist(episode[0][:6], episode[-1][:6]) < 0.01


def test_fast_arm_collides_with_a_thin_wall_of_its_urdf(lab):
    shape = '<origin xyz="0 0.6 0.2"/><geometry><box size="0.002 0.4 0.4"/></geometry>'
    write_edited_arm(lab, ('<link name="world"/>', f'<link name="world"><collision>{shape}</collision></link>'))
    lab.write("turn.yaml", "{mode: joint-velocity, task: reach, states: {turn: {outputs: {joint_1: {bias: 9}}}}}")
    [(builtin, gazebo)] = trace_both_simulators(lab, "turn.yaml --robot arm.urdf --episodes 1")
    assert len(builtin) < 15 and abs(len(gazebo) - len(builtin)) <= 1


def test_acceleration_limit_holds_on_an_arm_with_incomplete_dynamics(lab):
    write_edited_arm(
        lab,
        ("<limit ", '<limit acceleration="1" '),
        ('effort="28"', 'effort="0"'),
        ('<mass value="0.365"/>', ""),
        ('<inertia ixx="0.0044" iyy="0.0037" izz="0.0015" ixy="0.0002" ixz="0" iyz="0"/>', ""),
    )
    [(builtin, gazebo)] = trace_both_simulators(lab, "line-up-and-seat --robot arm.urdf --episodes 1")
    assert math.dist(builtin[-1][9:12], gazebo[-1][9:12]) < 0.002
    for first, second, third in zip(gazebo[:20], gazebo[1:], gazebo[2:], strict=False):
        assert all(abs(first[joint] - 2 * second[joint] + third[joint]) / 0.05**2 < 1.05 for joint in range(6))


def test_episode_repeats_exactly_after_others(lab):
    shutil.copy(DATA / "grab-and-insert.yaml", lab.directory)
    alone, together = (
        record_trace(lab, f"grab-and-insert.yaml --episodes 12 --threads {threads}") for threads in (1, 2)
    )
    assert alone == together


@pytest.mark.parametrize("experiment", ["reach", "insert"])
def test_network_from_builtin_simulator_succeeds_in_gazebo(lab, experiment):
    settings = "--set generations=80 --set finals.gazebo_finalists=1 --set report.gazebo_episodes=10"
    run = lab.run_esmac(f"evolve {experiment} --simulator staged {settings}")
    assert run["simulator"] == "gazebo" and run["success_rate"] >= 0.8
