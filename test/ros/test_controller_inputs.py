"""How the controller node converts a robot's topics to inputs."""

import math

import pytest
from sensor_msgs.msg import Illuminance, Range
from stand_in import make_ranges, make_transform
from std_msgs.msg import Bool, Float32, Float32MultiArray
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

STILL = "{robot: turtlebot3-burger, task: go-to-goal, states: {still: {}}}"


def start_controller(lab, robot, text=STILL, goal=(5.0, 0.0), **parameters):
    lab.write("controller.yaml", text)
    robot.subscribe_to_commands()
    lab.start_node("controller", controller="controller.yaml", enable="true", **parameters)
    robot.wait_for_status("")
    if goal:
        robot.send_goal(*goal)


def find_active_sensors(inputs, ring, above=0.0):
    return {int(name.split("_")[1]) for name, value in inputs.items() if name.startswith(f"{ring}_") and value > above}


def publish_with_each_scan(robot, topic, message):
    publisher = robot.node.create_publisher(type(message), topic, 1)
    robot.on_scan.append(lambda: publisher.publish(message))
    return message


def test_beams_are_binned_by_angle_and_follow_rep_117(lab, robot):
    start_controller(lab, robot)
    for beams, first, clear in [(360, 0.0, math.inf), (227, -math.pi, 0.0), (1081, 1.0, math.nan), (400, -6.0, 9.0)]:
        robot.first_angle, robot.ranges = first, make_ranges(math.radians(105), 0.4, beams, first, clear)
        inputs = robot.wait_for_inputs()
        assert find_active_sensors(inputs, "prox") == {3}
        # The rim is 0.092 m from the lidar in that direction.
        assert inputs["prox_3"] == pytest.approx(1 - (0.4 - 0.092) / 0.6, abs=0.002)
    robot.first_angle, robot.ranges = 0.0, make_ranges(math.radians(15), -math.inf)
    assert robot.wait_for_inputs()["prox_0"] == 1


def test_rotated_or_inverted_lidar_follows_tf(lab, robot):
    start_controller(lab, robot)
    robot.ranges = make_ranges(math.radians(45), 0.4)
    mount = make_transform("base_link", "base_scan", yaw=math.pi)
    robot.tf_static.publish(TFMessage(transforms=[mount]))
    assert find_active_sensors(robot.wait_for_inputs(), "prox") == {7}
    mount.transform.rotation.x, mount.transform.rotation.z, mount.transform.rotation.w = 1.0, 0.0, 0.0
    robot.tf_static.publish(TFMessage(transforms=[mount]))
    assert find_active_sensors(robot.wait_for_inputs(), "prox") == {10}


def test_range_sensor_poses_come_from_tf(lab, robot):
    robot.ranges = None
    start_controller(lab, robot, range_topics="[left, right]")
    for side, distance in [("left", 0.2), ("right", math.inf)]:
        publish_with_each_scan(robot, side, Range(range=distance, min_range=0.02, max_range=2.0)).header.frame_id = side
    robot.wait_for_status("does not lead from `base_link` to `left`")
    mounts = [
        make_transform("base_link", "left", y=0.1, yaw=1.4),
        make_transform("base_link", "right", y=-0.1, yaw=-1.4),
    ]
    robot.tf_static.publish(TFMessage(transforms=mounts))
    assert find_active_sensors(robot.wait_for_inputs(), "prox") == {2}


def test_range_topic_for_each_sensor_needs_no_tf(lab, robot):
    robot.ranges = None
    for sensor in range(12):
        publish_with_each_scan(robot, f"ir{sensor}", Range(range=0.25 if sensor == 7 else math.inf, max_range=0.5))
    start_controller(lab, robot, "states: {still: {}}", range_topics=[f"ir{sensor}" for sensor in range(12)], timeout=1)
    inputs = robot.wait_for_inputs()
    assert (find_active_sensors(inputs, "prox"), inputs["prox_7"]) == ({7}, pytest.approx(math.exp(-0.25), abs=1e-4))


def test_goal_inputs_come_from_tf_while_stopped(lab, robot):
    robot.pose = (1.0, 2.0, math.pi / 2)
    start_controller(lab, robot, goal=(-30.0, 2.0))
    inputs = robot.wait_for_inputs()
    assert find_active_sensors(inputs, "light", above=0.8) == {2, 3} and find_active_sensors(inputs, "light") == set(
        range(6)
    )


def test_lights_and_the_cue_come_from_their_topics(lab, robot):
    for sensor in range(12):
        publish_with_each_scan(robot, f"lux{sensor}", Illuminance(illuminance=100.0 * sensor))
    ring = publish_with_each_scan(robot, "light2", Float32MultiArray(data=[0.5] * 12))
    cue = publish_with_each_scan(robot, "button", Float32(data=1.0))
    bindings = {"inputs.light": [f"lux{sensor}" for sensor in range(12)], "inputs.cue": "button"}
    text = "{robot: turtlebot3-burger, task: cued-choice, states: {go: {outputs: {left: {bias: 1}}}}}"
    start_controller(lab, robot, text, goal=None, **bindings)
    inputs = robot.wait_for_inputs()
    assert [inputs[name] for name in ("light_5", "light_11", "light2_0", "cue")] == [0.5, 1, 0.5, 1]
    cue.data = math.nan
    robot.wait_for_status("/button has a value that is not a number")
    cue.data, ring.data = 0.0, [0.5] * 8
    robot.wait_for_status("/light2 has 8 values, but needs 12")
    ring.data = [0.5] * 12
    robot.wait_until_moving()
    robot.wait_until(lambda: robot.steps and robot.steps[-1].step >= 31)
    assert robot.steps[-1].step <= 33, "the task locks the wheels for 30 steps"


def test_topic_of_the_wrong_type_is_reported(lab, robot):
    publish_with_each_scan(robot, "cue", Bool(data=True))
    start_controller(lab, robot, "{task: cued-choice, states: {still: {}}}", goal=None)
    robot.wait_for_status("/cue must be std_msgs/msg/Float32, but another node has it as std_msgs/msg/Bool")


def test_transition_is_published_with_condition_and_reset_restores_start_state(lab, robot):
    transitions = "[{to: other, when: prox_6 > 0.1}, {to: other, when: prox_0 > 0.5 and light_0 > 0.5}]"
    start_controller(lab, robot, STILL.replace("still: {}", f"first: {{transitions: {transitions}}}, other: {{}}"))
    robot.wait_for_inputs()
    robot.ranges = make_ranges(0.25, 0.2)
    robot.wait_until(lambda: robot.transitions and robot.steps and robot.steps[-1].state == "other")
    [change] = robot.transitions
    assert (change.from_state, change.to_state, change.condition) == (
        "first",
        "other",
        "prox_0 > 0.5 and light_0 > 0.5",
    )
    robot.ranges = make_ranges(0, math.inf)
    robot.wait_for_inputs()
    assert robot.call_service(Trigger, "controller/reset").success
    robot.send_goal(5.0, 0.0)
    robot.wait_until(lambda: robot.steps[-1].state == "first")


def test_composed_task_zones_are_followed_in_order(lab, robot):
    task = "{composed: {zones: [{at: [2, 0]}, {at: [0, 0], radius: 0.5}], score: {zones: 1}}}"
    start_controller(lab, robot, STILL.replace("go-to-goal", task), goal=None)
    assert find_active_sensors(robot.wait_for_inputs(), "light", above=0.8) == {0, 11}
    robot.pose = (1.8, 0.0, 0.0)
    assert find_active_sensors(robot.wait_for_inputs(), "light", above=0.8) == {5, 6}
    robot.pose = (0.4, 0.0, 0.0)
    robot.wait_for_status("arrived")
