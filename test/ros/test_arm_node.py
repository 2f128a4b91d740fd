"""The controller node on an arm, against robot_sim and against a fake ros2_control."""

import itertools
import math
import shutil
import signal
from pathlib import Path

import pytest
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState
from stand_in import LATCHED
from std_msgs.msg import Bool, Float64MultiArray
from std_srvs.srv import SetBool, Trigger
from test_robot_sim import run_first_episode

COMMANDS = "forward_position_controller/commands"
NAMES = [f"joint_{number}" for number in range(1, 8)]
HOME = [0.0, 0.5077, 0.0, -1.5897, 0.0, 1.0442, 0.0]
SIDEWAYS = "{mode: ik-velocity, task: reach, states: {go: {outputs: {y: {bias: 0.2}}}}}"


class FakeJoints:
    """Joints that follow commands unless `is_stuck`. States are published in reverse order, beside a gripper's."""

    def __init__(self, listener, command_order=None):
        """With `command_order`, it has the parameter `joints`, as a forward position controller does."""
        self.command_order, self.report_angle = command_order or NAMES, lambda angle: angle
        if command_order:
            listener.node.declare_parameter("joints", command_order)
        self.angles, self.is_stuck, self.is_silent, self.ticks = list(HOME), False, False, 0
        self.listener, self.commands = listener, listener.subscribe(Float64MultiArray, COMMANDS)
        self.suction = listener.subscribe(Bool, "suction", LATCHED)
        self.states = listener.node.create_publisher(JointState, "joint_states", 10)
        self.goals = listener.node.create_publisher(PoseStamped, "goal_pose", 1)
        listener.node.create_timer(0.01, self.tick)

    def tick(self):
        self.ticks += 1
        if self.commands and not self.is_stuck:
            self.angles = [self.commands[-1].data[self.command_order.index(name)] for name in NAMES]
        self.goals.publish(PoseStamped())
        if not self.is_silent:
            self.states.publish(JointState(name=NAMES[::-1], position=[*map(self.report_angle, self.angles[::-1])]))
        self.states.publish(JointState(name=["finger"], position=[0.0]))

    def wait_until_moving(self):
        first = self.angles[0]
        self.listener.wait_until(lambda: abs(self.angles[0] - first) > 0.01)

    def assert_held(self):
        """Asserts that no further command arrives, and that the suction was never released."""
        for _ in range(2):
            count, end = len(self.commands), self.ticks + 40
            self.listener.wait_until(lambda end=end: self.ticks >= end)
        assert len(self.commands) == count and all(signal.data for signal in self.suction)


def start_controller(lab, text=SIDEWAYS, **parameters):
    lab.write("arm.yaml", text)
    # These tolerances allow for a fake arm in Python on a busy machine.
    tolerances = {"timeout": 0.5, "tracking_tolerance": 0.1}
    return lab.start_node("controller", **{"controller": "arm.yaml", "enable": "true", **tolerances, **parameters})


@pytest.mark.parametrize("simulator", ["builtin", pytest.param("gazebo", marks=pytest.mark.gazebo)])
@pytest.mark.parametrize("controller", ["line-up-and-seat", "grab-and-insert.yaml"])
def test_cube_is_inserted_on_robot_sim(lab, listener, controller, simulator):
    shutil.copy(Path(__file__).parents[1] / "data/grab-and-insert.yaml", lab.directory)
    assert run_first_episode(lab, listener, controller, sim={"simulator": simulator}, speed=1).success == [True], (
        listener.statuses
    )


def test_builtin_grab_and_insert_champion_succeeds_through_node(lab, listener):
    shutil.copy(Path(__file__).parents[1] / "data/grab-and-insert-champion.yaml", lab.directory / "champion.yaml")
    assert run_first_episode(lab, listener, "champion.yaml", speed=1).success == [True], listener.statuses
    assert len({step.state for step in listener.steps}) > 1


def test_team_switches_members_and_receives_goal_inputs(lab, listener):
    level = "x: {to_drop_x: 0.8}, y: {to_drop_y: 0.8}"
    over = (
        f"over: {{outputs: {{{level}, termination: {{bias: 0.01, horizontal(to_drop): -1}}, activation: {{bias: 1}}}}}}"
    )
    down = f"down: {{outputs: {{{level}, z: {{to_drop_z: 0.3, bias: 0.3, goal_to_drop_z: 1}}}}}}"
    goal = "goal: {readings: {to_drop_z: -0.3}, as_inputs: true}"
    lab.write(
        "team.yaml", f"{{mode: ik-velocity, kind: team, design: self-regulating, {goal}, networks: {{{over}, {down}}}}}"
    )
    assert run_first_episode(lab, listener, "team.yaml", speed=1).success == [True], listener.statuses
    listener.wait_until(lambda: listener.transitions)
    change = listener.transitions[0]
    assert (change.from_state, change.to_state, change.condition) == ("over", "down", "self-regulating")


def test_arm_holds_on_missing_or_nan_joint_states_and_then_resumes(lab, listener):
    joints = FakeJoints(listener)
    start_controller(lab, speed=0.1, tracking_tolerance=1)
    joints.wait_until_moving()
    joints.is_silent = True
    listener.wait_for_status("no message received on /joint_states")
    joints.assert_held()
    assert joints.suction and joints.commands[-1].data == joints.commands[-2].data, "it must not go back"
    joints.is_silent = False
    joints.wait_until_moving()
    joints.is_stuck, joints.angles[3] = True, math.nan
    listener.wait_for_status("not a number")
    joints.assert_held()


def test_arm_waits_for_start_pose(lab, listener):
    joints = FakeJoints(listener)
    joints.angles[1] += 0.2
    start_controller(lab)
    listener.wait_for_status("move the arm to its start pose first: joint_1 0.000, joint_2 0.508")
    assert (joints.commands, joints.suction) == ([], [])
    joints.angles = list(HOME)
    joints.wait_until_moving()


def test_tracking_error_holds_the_measured_pose_until_a_reset(lab, listener):
    joints = FakeJoints(listener)
    joints.is_stuck = True
    start_controller(lab, tracking_tolerance=0.01)
    listener.wait_for_status("forward_position_controller/commands is inactive")
    joints.assert_held()
    assert joints.suction == []
    assert list(joints.commands[-1].data) == pytest.approx(HOME, abs=1e-6)
    joints.is_stuck = False
    joints.assert_held()
    assert listener.call_service(Trigger, "controller/reset").success
    joints.wait_until_moving()


def test_status_names_jammed_joint(lab, listener):
    joints = FakeJoints(listener)
    start_controller(lab)
    joints.wait_until_moving()
    joints.report_angle = lambda angle: angle + 0.3 * (angle < -1)
    listener.wait_for_status("joint `joint_4` does not follow its commands")


def test_commands_follow_joint_order_of_position_controller(lab, listener):
    joints = FakeJoints(listener, command_order=[*NAMES[3:], *NAMES[:3]])
    start_controller(lab)
    joints.wait_until_moving()
    assert list(joints.commands[0].data) == pytest.approx([*HOME[3:], *HOME[:3]], abs=0.01)


@pytest.mark.parametrize(
    ("command_order", "parameters", "expected_status"),
    [
        ([*NAMES, "finger"], {}, "joint_7, finger, but the arm has joint_1"),
        (NAMES[::-1], {"joints": NAMES}, "differ in their parameter `joints`"),
    ],
)
def test_arm_does_not_move_if_position_controller_has_other_joints(
    lab, listener, command_order, parameters, expected_status
):
    joints = FakeJoints(listener, command_order)
    start_controller(lab, **parameters)
    listener.wait_for_status(expected_status)
    assert (joints.commands, joints.suction) == ([], [])


def test_arm_does_not_move_while_joint_order_is_unknown(lab, listener):
    joints = FakeJoints(listener)
    for service in list(listener.node.services):
        listener.node.destroy_service(service)
    start_controller(lab)
    listener.wait_for_status("does not answer the request for its parameter `joints`")
    assert (joints.commands, joints.suction) == ([], [])


@pytest.mark.parametrize("is_wrapped", [True, False])
def test_continuous_joint_is_unwrapped(lab, listener, is_wrapped):
    urdf = (Path(__file__).parents[2] / "config/robots/iiwa14.urdf").read_text()
    lab.write("arm.urdf", urdf.replace('name="joint_1" type="revolute"', 'name="joint_1" type="continuous"'))
    joints = FakeJoints(listener)
    if is_wrapped:
        # The angle wraps just after the start, as for a joint that starts near pi.
        joints.report_angle = lambda angle: angle - math.tau * (0.02 < angle == joints.angles[0])
    else:
        joints.angles[0] += 2 * math.tau
    start_angle = joints.angles[0]
    start_controller(lab, robot="arm.urdf")
    listener.wait_until(lambda: joints.angles[0] > start_angle + 0.1 or "follow" in str(listener.statuses))
    angles = [start_angle, *(command.data[0] for command in joints.commands)]
    assert "follow" not in str(listener.statuses)
    assert max(abs(second - first) for first, second in itertools.pairwise(angles)) < 0.05


def test_arm_stops_after_progress_timeout(lab, listener):
    joints = FakeJoints(listener)
    start_controller(lab, "{mode: ik-velocity, task: reach, states: {still: {}}}", progress_timeout=0.5)
    listener.wait_for_status("gave up")
    joints.assert_held()


def test_arm_stays_within_workspace(lab, listener):
    joints = FakeJoints(listener)
    start_controller(lab, SIDEWAYS.replace("states", "cell: {workspace: [[0.3, 0.8], [-0.1, 0.03], [0, 1]]}, states"))
    listener.wait_for_status("would leave `cell.workspace`")
    joints.assert_held()
    assert 0.02 < 0.55 * math.tan(max(command.data[0] for command in joints.commands)) < 0.032


def test_arm_defaults_to_quarter_speed_interpolates_commands_and_holds_on_exit(lab, listener):
    joints = FakeJoints(listener)
    controller = start_controller(lab, SIDEWAYS.replace("0.2", "0.05"))

    def measure_mean_period():
        listener.steps.clear()
        listener.wait_until(lambda: len(listener.steps) > 8)
        stamps = [step.header.stamp.sec + step.header.stamp.nanosec / 1e9 for step in listener.steps]
        return (stamps[-1] - stamps[0]) / (len(stamps) - 1)

    assert measure_mean_period() > 0.19
    assert len(joints.commands) > 4 * len(listener.steps)
    assert listener.call_service(SetBool, "controller/full_speed", data=True).success
    assert measure_mean_period() < 0.15
    controller.send_signal(signal.SIGINT)
    controller.expect_status(0)
    joints.assert_held()


@pytest.mark.parametrize(
    ("text", "parameters", "expected_text"),
    [
        ("{mode: joint-torque, states: {a: {}}}", {}, "joint torques cannot drive a real arm"),
        (SIDEWAYS, {"joints": "[joint_1, joint_2]"}, "must have each of joint_1"),
        (SIDEWAYS, {"speed": 2}, "`speed` is 2"),
    ],
)
def test_torque_controller_and_bad_parameters_are_rejected(lab, text, parameters, expected_text):
    controller = start_controller(lab, text, **parameters)
    controller.expect_status(2)
    assert expected_text in controller.log
