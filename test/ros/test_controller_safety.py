"""When the controller node must not move a robot."""

import math
import os
import signal

import pytest
from esmac.srv import LoadController
from geometry_msgs.msg import Twist, TwistStamped
from processes import is_running, list_children
from stand_in import PERIOD, make_ranges

FORWARD = "{robot: turtlebot3-burger, task: go-to-goal, states: {go: {outputs: {left: {bias: 9}, right: {bias: 9}}}}}"


def start_controller(lab, robot, /, text=FORWARD, command_type=Twist, **parameters):
    lab.write("controller.yaml", text)
    robot.subscribe_to_commands(command_type)
    controller = lab.start_node("controller", **{"controller": "controller.yaml", "enable": "true", **parameters})
    robot.wait_for_status("")
    robot.send_goal(5.0, 0.0)
    return controller


def test_robot_moves_only_while_enabled(lab, robot):
    lab.write("controller.yaml", FORWARD)
    robot.subscribe_to_commands()
    lab.start_node("controller", controller="controller.yaml")
    robot.wait_for_status("waiting for a goal on /goal_pose")
    robot.send_goal(5.0, 0.0)
    robot.wait_for_status("disabled until /controller/enable is called; ready")
    robot.wait_for_periods(3)
    assert robot.commands == []
    robot.enable()
    robot.wait_until_moving()
    assert robot.get_velocity() == (0.22, 0), "a driver that truncates to 0.01 must not get 0.21"
    robot.enable(False)
    robot.wait_until_stopped()
    robot.wait_for_periods(5)
    robot.commands.clear()
    robot.wait_for_periods(3)
    assert robot.commands == [], "the topic is left to others"


def test_missing_topic_is_reported_and_best_effort_scan_is_received(lab, robot):
    robot.ranges = None
    controller = start_controller(lab, robot, remap=["scan:=lidar"])
    robot.wait_until(lambda: "no message has arrived on /lidar" in controller.log)
    assert robot.commands == []
    robot.scans = robot.node.create_publisher(robot.scans.msg_type, "lidar", robot.scans.qos_profile)
    robot.ranges = [3.0] * 360
    robot.wait_until_moving()


def test_zero_command_follows_within_three_periods_of_the_last_scan(lab, robot):
    robot.sim_time = 100.0
    start_controller(lab, robot, command_type=TwistStamped, stamped="true", use_sim_time="true")
    robot.wait_until_moving()
    robot.ranges = None
    robot.wait_until_stopped()
    seconds = [command.header.stamp.sec + command.header.stamp.nanosec / 1e9 for command in robot.commands[-2:]]
    assert 2 * PERIOD < seconds[1] - seconds[0] <= 3 * PERIOD + 1e-6


def test_robot_stops_on_invalid_data_and_resumes_on_valid_data(lab, robot):
    start_controller(lab, robot)
    faults = [
        ("ranges", None, "no message received on /scan"),
        ("ranges", [math.nan] * 360, "all are 0 or NaN"),
        ("ranges", [0.0] * 360, "all are 0 or NaN"),
        ("ranges", [], "all are 0 or NaN"),
        ("stamp_lag", 5.0, "the stamps on /scan"),
        ("pose", None, "is stale"),
        ("pose", (math.nan, 0.0, 0.0), "`odom` to `base_link` is not a number"),
    ]
    for name, bad, expected_text in faults:
        robot.wait_until_moving()
        good = getattr(robot, name)
        setattr(robot, name, bad)
        robot.wait_for_status(expected_text)
        robot.wait_until_stopped()
        setattr(robot, name, good)
    for goal, expected_text in [
        ((math.nan, 0.0), "the goal is not a number"),
        ((1.0, 0.0, "base_link"), "moves with the robot"),
        ((1.0, 0.0, "mars"), "does not lead from `mars` to `base_link`"),
    ]:
        robot.send_goal(5.0, 0.0)
        robot.wait_until_moving()
        robot.send_goal(*goal)
        robot.wait_for_status(expected_text)
        robot.wait_until_stopped()


def test_robot_stops_on_arrival_until_next_goal(lab, robot):
    start_controller(lab, robot)
    robot.wait_until_moving()
    robot.pose = (4.75, 0.0, 0.0)
    robot.wait_for_status("arrived")
    robot.pose = (0.0, 0.0, 0.0)
    robot.wait_for_periods(4)
    assert robot.get_velocity() == (0, 0)
    robot.send_goal(5.0, 0.0)
    robot.wait_until_moving()


def test_commands_respect_robot_limits_and_stop_distance(lab, robot):
    robot.mount_lidar()
    lab.write("slow.yaml", "{radius: 0.1, axle: 0.16, max_speed: 0.1, max_turn_rate: 0.25, proximity: {rate: 5}}")
    start_controller(
        lab, robot, FORWARD.replace("left: {bias: 9}", "left: {bias: 0}"), robot="slow.yaml", stop_distance=0.2
    )
    robot.wait_until_moving()
    assert robot.get_velocity() == (pytest.approx(0.05), 0.25)
    for ranges, speed in [
        (make_ranges(0, 0.29), 0),
        (make_ranges(math.pi, 0.13), 0.05),
        (make_ranges(0, -math.inf), 0),
        (make_ranges(0, 0.4), 0.05),
    ]:
        robot.ranges = ranges
        robot.wait_until(lambda speed=speed: robot.get_velocity() == (pytest.approx(speed), 0.25))


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_controller_stops_robot_on_exit(lab, robot, signal_number):
    controller = start_controller(lab, robot)
    robot.wait_until_moving()
    controller.send_signal(signal_number)
    robot.wait_until_stopped()
    controller.expect_status(0)


@pytest.mark.parametrize(("command_type", "stamped"), [(Twist, "false"), (TwistStamped, "true")])
def test_watchdog_stops_the_robot_when_the_controller_is_killed(lab, robot, command_type, stamped):
    lab.start_node("watchdog")
    controller = start_controller(lab, robot, command_type=command_type, stamped=stamped, use_watchdog=True)
    robot.wait_until_moving()
    controller.kill()
    robot.wait_until_stopped()
    robot.wait_for_status("no command from the controller", "watchdog")


def test_watchdog_stops_robot_on_exit_and_on_start(lab, robot):
    watchdog = lab.start_node("watchdog")
    controller = start_controller(lab, robot, use_watchdog=True)
    robot.wait_until_moving()
    watchdog.terminate()
    watchdog.expect_status(0)
    assert "wait set is empty" not in watchdog.log
    robot.wait_until_stopped()
    watchdog = lab.start_node("watchdog")
    robot.wait_until_moving()
    [failsafe] = list_children(watchdog.pid)
    watchdog.send_signal(signal.SIGSTOP)
    os.kill(failsafe, signal.SIGKILL)
    watchdog.kill()
    controller.kill()
    robot.wait_for_periods(5)
    assert robot.get_velocity() != (0, 0)
    lab.start_node("watchdog")
    robot.wait_until_stopped()


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.parametrize(("command_type", "stamped"), [(Twist, "false"), (TwistStamped, "true")])
def test_failsafe_stops_robot_of_controller_without_watchdog(lab, robot, fault, command_type, stamped):
    controller = start_controller(lab, robot, command_type=command_type, stamped=stamped)
    robot.wait_until_moving()
    [failsafe] = list_children(controller.pid)
    os.killpg(controller.pid, fault)
    robot.wait_until_stopped()
    controller.kill()
    robot.wait_until(lambda: not is_running(failsafe))


def test_robot_is_stopped_until_killed_failsafe_is_replaced(lab, robot):
    watchdog = lab.start_node("watchdog")
    start_controller(lab, robot, use_watchdog=True)
    robot.wait_until_moving()
    [failsafe] = list_children(watchdog.pid)
    robot.commands.clear()
    os.kill(failsafe, signal.SIGKILL)
    robot.wait_until(lambda: any(command.linear.x == 0 for command in robot.commands))
    robot.wait_until_moving()
    assert list_children(watchdog.pid) not in ([], [failsafe])


def test_resumed_watchdog_discards_commands_of_dead_controller(lab, robot):
    watchdog = lab.start_node("watchdog")
    controller = start_controller(lab, robot, use_watchdog=True)
    robot.wait_until_moving()
    watchdog.send_signal(signal.SIGSTOP)
    robot.wait_until_stopped()
    controller.kill()
    robot.wait_for_periods(3)
    robot.commands.clear()
    watchdog.send_signal(signal.SIGCONT)
    robot.wait_for_periods(5)
    assert all(command.linear.x == 0 for command in robot.commands)


def test_watchdog_rejects_topic_that_bypasses_it(lab):
    watchdog = lab.start_node("watchdog", cmd_vel_topic="cmd_vel_unguarded")
    watchdog.expect_status(2)
    assert "would bypass" in watchdog.log


def test_speed_parameter_caps_wheel_speeds_and_keeps_curvature(lab, robot):
    start_controller(lab, robot, speed=0.25)
    robot.wait_until_moving()
    assert robot.get_velocity() == (0.055, 0)
    lab.write("curve.yaml", FORWARD.replace("left: {bias: 9}", "left: {bias: 0}"))
    assert robot.call_service(LoadController, "controller/load", controller="curve.yaml").success
    robot.wait_until(lambda: robot.get_velocity() == pytest.approx((0.055 / 2, 0.055 / 0.16)))


@pytest.mark.parametrize("node", ["controller", "watchdog"])
def test_message_type_mismatch_with_subscriber_is_reported(lab, robot, node):
    reporter = lab.start_node("watchdog") if node == "watchdog" else None
    controller = start_controller(lab, robot, command_type=TwistStamped, use_watchdog=bool(reporter))
    robot.wait_for_status("/cmd_vel is sent as geometry_msgs/msg/Twist, but", node)
    robot.wait_until(lambda: "try stamped:=true" in (reporter or controller).log)


def test_stamps_use_node_clock_and_tolerate_backward_time_jump(lab, robot):
    start_controller(lab, robot, command_type=TwistStamped, stamped="true", use_sim_time="true")
    robot.wait_for_status("no message has arrived on /clock")
    assert robot.commands == []
    for sim_time in (5000.0, 3.0):
        robot.sim_time = sim_time
        robot.wait_until(
            lambda: robot.get_velocity() != (0, 0) and 0 <= robot.get_time() - robot.commands[-1].header.stamp.sec < 2
        )
    robot.ranges = None
    robot.wait_until_stopped()


def test_robot_stops_when_clock_and_scan_both_stop(lab, robot):
    robot.sim_time = 10.0
    start_controller(lab, robot, use_sim_time="true")
    robot.wait_until_moving()
    robot.sim_time = robot.ranges = robot.pose = None
    robot.wait_until_stopped()


def test_load_keeps_controller_on_invalid_file_and_replaces_it_on_valid_file(lab, robot):
    start_controller(lab, robot)
    robot.wait_until_moving()
    lab.write("typo.yaml", FORWARD.replace("bias", "prox_12", 1))
    lab.write("secret.txt", "hunter2")
    expected_errors = {
        "typo.yaml": "prox_12",
        "gone.yaml": "gone.yaml",
        "secret.txt": ".yaml",
        "seek-and-avoid": "`footbot`",
    }
    for file, expected_text in expected_errors.items():
        response = robot.call_service(LoadController, "controller/load", controller=file)
        assert not response.success and expected_text in response.message and "hunter2" not in response.message
    robot.commands.clear()
    robot.wait_until(lambda: robot.get_velocity()[0] > 0)
    lab.write("back.yaml", FORWARD.replace("9", "-9"))
    assert robot.call_service(LoadController, "controller/load", controller="back.yaml").success
    robot.wait_until(lambda: robot.get_velocity()[0] < 0)


@pytest.mark.parametrize(
    ("parameters", "expected_text"),
    [
        ({"controller": "gone.yaml"}, "gone.yaml"),
        ({"stop_distanse": 1}, "Did you mean `stop_distance`"),
        ({"stop_distance": -1}, "`stop_distance` is -1"),
        ({"inputs.ligth": "a"}, "Did you mean `light`"),
        ({"inputs.light": "[a, b]"}, "needs 1 or 12"),
        ({"enable": "maybe"}, "`enable`"),
    ],
)
def test_bad_parameters_are_rejected(lab, parameters, expected_text):
    controller = lab.start_node("controller", **{"controller": "seek-and-avoid", **parameters})
    controller.expect_status(2)
    assert expected_text in controller.log
