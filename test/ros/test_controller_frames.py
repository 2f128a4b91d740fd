"""How the controller node locates the lidar and the robot, and how it handles missing readings."""

import math

import pytest
from stand_in import make_ranges, make_transform
from test_controller_inputs import find_active_sensors
from test_controller_safety import start_controller
from tf2_msgs.msg import TFMessage


def scan_flat_wall(distance, blind_range, missing):
    """A wall across the heading, seen by a lidar that gives `missing` for what is too near or too far."""
    ranges = [distance / max(math.cos(math.radians(degrees)), 1e-9) for degrees in range(360)]
    return [value if blind_range <= value <= 3.5 else missing for value in ranges]


@pytest.mark.parametrize("missing", [0.0, math.nan])
def test_wall_that_enters_blind_zone_stays_too_close(lab, robot, missing):
    robot.min_range, robot.ranges = 0.0, scan_flat_wall(0.5, 0.16, missing)
    start_controller(lab, robot, robot="turtlebot3-burger-lds02")
    robot.wait_until_moving()
    for distance in (0.175, 0.155, 0.14):
        robot.ranges = scan_flat_wall(distance, 0.16, missing)
        assert robot.wait_for_inputs()["prox_0"] > 0.9
        assert robot.get_velocity() == (0, 0)
    robot.ranges = scan_flat_wall(0.5, 0.16, missing)
    robot.wait_until_moving()


def test_echo_of_own_post_is_masked(lab, robot):
    robot.ranges = make_ranges(math.radians(20), 0.08)
    start_controller(lab, robot)
    robot.wait_until_moving()
    assert (robot.get_velocity(), find_active_sensors(robot.wait_for_inputs(), "prox")) == ((0.22, 0), set())
    robot.ranges = make_ranges(math.radians(20), -math.inf)
    robot.wait_until_stopped()


def test_open_space_is_distinguished_from_failed_sensor(lab, robot):
    robot.ranges = [0.0] * 360
    start_controller(lab, robot)
    robot.wait_for_status("The sensor must report one echo")
    robot.ranges = scan_flat_wall(3.3, 0.12, 0.0)
    robot.wait_until_moving()
    robot.ranges = [0.0] * 360
    robot.wait_for_periods(5)
    assert robot.get_velocity() == (0.22, 0)
    robot.ranges = scan_flat_wall(1.0, 0.12, 0.0)
    robot.wait_for_periods(3)
    robot.ranges = [0.0] * 360
    robot.wait_for_status("the sensor is covered or has failed")
    robot.wait_until_stopped()


def test_scan_in_base_frame_ignores_mount_of_robot_file(lab, robot):
    lab.write("turned.yaml", "{radius: 0.1, axle: 0.16, max_speed: 0.2, proximity: {rate: 5, mount: {yaw: 1.571}}}")
    robot.scan_frame, robot.ranges = "base_link", make_ranges(math.radians(15), 0.4)
    start_controller(lab, robot, robot="turned.yaml")
    assert find_active_sensors(robot.wait_for_inputs(), "prox") == {0}


@pytest.mark.parametrize("robot", [{"has_mount": False}], indirect=True)
def test_robot_does_not_move_without_lidar_transform(lab, robot):
    start_controller(lab, robot)
    robot.wait_for_status("does not lead from `base_link` to `base_scan`")
    assert robot.commands == []
    robot.mount_lidar(yaw=math.pi / 2)
    robot.wait_until_moving()


@pytest.mark.parametrize(
    "robot",
    [
        {"namespace": "r1", "tf_topic": "tf"},
        {"namespace": "r1", "frame_prefix": "r1/"},
        {"namespace": "r1", "tf_topic": "tf", "frame_prefix": "r1/"},
    ],
    indirect=True,
)
def test_robot_in_namespace_uses_own_transforms(lab, robot):
    other_robot = robot.node.create_publisher(TFMessage, "/tf", 10)
    at_goal = [
        make_transform("map", "odom"),
        make_transform("odom", "base_link", x=5.0),
        make_transform("base_link", "base_scan"),
    ]
    robot.on_scan.append(lambda: other_robot.publish(TFMessage(transforms=at_goal)))
    start_controller(lab, robot, remap=["__ns:=/r1"])
    robot.wait_until_moving()
    robot.pose = (4.9, 0.0, 0.0)
    robot.wait_for_status("arrived")
