"""When the controller node accepts, reaches and drops a goal."""

import math

import pytest
from geometry_msgs.msg import PoseStamped
from stand_in import make_ranges
from std_srvs.srv import Trigger
from test_controller_safety import start_controller
from test_node_conventions import set_parameter


def assert_robot_remains_stopped(robot):
    robot.wait_until_stopped()
    robot.wait_for_periods(4)
    assert robot.get_velocity() == (0, 0)


def disable_by_service(robot):
    robot.enable(False)
    robot.enable()


def disable_by_parameter(robot):
    assert all(set_parameter(robot, "controller", "enable", value).successful for value in (False, True))


def call_reset(robot):
    assert robot.call_service(Trigger, "controller/reset").success


@pytest.mark.parametrize("interrupt", [disable_by_service, disable_by_parameter, call_reset])
def test_disabling_or_resetting_drops_goal(lab, robot, interrupt):
    start_controller(lab, robot)
    robot.wait_until_moving()
    interrupt(robot)
    robot.wait_for_status("dropped the goal")
    assert_robot_remains_stopped(robot)
    robot.send_goal(5.0, 0.0)
    robot.wait_until_moving()


def test_stale_goal_is_rejected(lab, robot):
    start_controller(lab, robot)
    robot.wait_until_moving()
    robot.send_goal(6.0, 0.0, age=3600.0)
    robot.wait_for_status("rejected a stale goal")
    assert_robot_remains_stopped(robot)


def test_goal_expires_while_robot_is_stopped(lab, robot):
    start_controller(lab, robot, enable="false", goal_timeout=1)
    robot.wait_for_status("`goal_timeout`")
    robot.enable()
    assert_robot_remains_stopped(robot)


def test_robot_stops_after_progress_timeout(lab, robot):
    def advance():
        robot.pose = (robot.pose[0] + 0.04, 0.0, 0.0)

    robot.on_scan.append(advance)
    start_controller(lab, robot, progress_timeout=1.5)
    robot.wait_until_moving()
    robot.wait_for_periods(12)
    assert robot.get_velocity() != (0, 0)
    robot.on_scan.clear()
    robot.wait_for_status("gave up")
    assert_robot_remains_stopped(robot)


def test_repeated_goal_does_not_restart_robot_after_progress_timeout(lab, robot):
    start_controller(lab, robot, progress_timeout=1)
    goal = PoseStamped()
    goal.pose.position.x = 5.0
    robot.on_scan.append(lambda: robot.goals.publish(goal))
    robot.wait_for_status("gave up")
    assert_robot_remains_stopped(robot)
    goal.pose.position.x = 6.0
    robot.wait_until_moving()


def test_goal_behind_wall_is_not_reached(lab, robot):
    robot.ranges = make_ranges(math.pi / 2, 0.15)
    start_controller(lab, robot)
    robot.send_goal(-0.032, 0.25)
    robot.wait_for_periods(4)
    robot.wait_for_status("driving")
    robot.ranges = make_ranges(math.pi / 2, 0.3)
    robot.wait_for_status("arrived")


@pytest.mark.parametrize(("position", "expected_status"), [(5.04, "arrived"), (7.0, "driving")])
def test_goal_between_two_scans_is_reached_unless_localization_jumped(lab, robot, position, expected_status):
    robot.pose = (4.96, 0.0, 0.0)
    start_controller(lab, robot, goal_tolerance=0.02)
    robot.wait_until_moving()
    robot.pose = (position, 0.0, 0.0)
    robot.wait_for_periods(4)
    robot.wait_for_status(expected_status)
