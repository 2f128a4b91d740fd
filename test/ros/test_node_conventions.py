"""Parameters, logs and QoS overrides, as rclcpp nodes have them."""

import os
import re
import signal

import pytest
import yaml
from processes import PROGRAMS, is_running, list_children, wait_until
from rcl_interfaces.msg import Log, ParameterEvent
from rcl_interfaces.srv import (
    DescribeParameters,
    GetParameters,
    GetParameterTypes,
    ListParameters,
    SetParameters,
    SetParametersAtomically,
)
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import ReliabilityPolicy
from stand_in import LATCHED

NODE_PARAMETERS = {
    "controller": {"controller": "seek-and-avoid"},
    "watchdog": {},
    "robot_sim": {},
    "evolver": {"simulator": "builtin"},
    "evaluator": {},
}


def start_node(lab, program, **arguments):
    return lab.start_node(program, "subject", remap=["__ns:=/"], **(NODE_PARAMETERS[program] | arguments))


def get_parameters(listener, node):
    names = listener.call_service(ListParameters, f"{node}/list_parameters").result.names
    values = listener.call_service(GetParameters, f"{node}/get_parameters", names=names).values
    return dict(zip(names, map(parameter_value_to_python, values), strict=True))


def set_parameter(listener, node, name, value):
    request = [Parameter(name, value=value).to_parameter_msg()]
    return listener.call_service(SetParameters, f"{node}/set_parameters", parameters=request).results[0]


def write_parameter_file(lab, sections, name="params.yaml"):
    lab.write(
        name, yaml.safe_dump({key: {"ros__parameters": value} for key, value in sections.items()}, sort_keys=False)
    )
    return ["--params-file", name]


@pytest.mark.parametrize("program", NODE_PARAMETERS)
def test_parameters_are_listed_described_and_can_be_loaded_again(lab, listener, program):
    node = start_node(lab, program)
    values = get_parameters(listener, "subject")
    descriptors = listener.call_service(
        DescribeParameters, "subject/describe_parameters", names=list(values)
    ).descriptors
    types = listener.call_service(GetParameterTypes, "subject/get_parameter_types", names=list(values)).types
    assert values["use_sim_time"] is False and None not in values.values()
    assert [descriptor.type for descriptor in descriptors] == list(types)
    for descriptor in descriptors:
        result = set_parameter(listener, "subject", descriptor.name, values[descriptor.name] or False)
        assert descriptor.description
        assert ("read-only" in result.reason) == descriptor.read_only
    assert "unknown parameter" in set_parameter(listener, "subject", "colour", 1).reason
    node.send_signal(signal.SIGINT)
    node.wait()
    lab.start_node(program, "copy", remap=["__ns:=/"], options=write_parameter_file(lab, {"/copy": values}))
    assert get_parameters(listener, "copy") == values


def test_changed_parameter_applies_and_is_announced(lab, robot):
    events = robot.subscribe(ParameterEvent, "/parameter_events")
    lab.write("go.yaml", "{robot: turtlebot3-burger, task: go-to-goal, states: {go: {outputs: {left: {bias: 9}}}}}")
    robot.subscribe_to_commands()
    lab.start_node("controller", controller="go.yaml", enable="true")
    robot.send_goal(5.0, 0.0)
    robot.wait_until(lambda: robot.get_velocity()[0] == 0.11)
    assert "must be from 0.01 to 1" in set_parameter(robot, "controller", "speed", 2).reason
    request = [Parameter(name, value=0.1).to_parameter_msg() for name in ("speed", "timeout")]
    result = robot.call_service(
        SetParametersAtomically, "controller/set_parameters_atomically", parameters=request
    ).result
    assert not result.successful and get_parameters(robot, "controller")["speed"] == 1
    assert set_parameter(robot, "controller", "speed", 0.5).successful
    robot.wait_until(lambda: robot.get_velocity()[0] == 0.055)
    robot.enable(False)

    def list_changes():
        changes = [change for event in events if event.node == "/controller" for change in event.changed_parameters]
        return [(change.name, parameter_value_to_python(change.value)) for change in changes]

    robot.wait_until(lambda: list_changes() == [("speed", 0.5), ("enable", False)])


def test_node_patterns_match_as_in_rclcpp(lab, listener):
    matching = ["/**", "/**/controller", "/a/**", "/*/*/controller", "/a/*/*", "a/b/controller", "controller"]
    others = ["/*", "/*/controller", "/controller", "/b/**", "/**/other", "b/controller"]
    names = ["timeout", "pose_timeout", "input_timeout", "goal_timeout", "progress_timeout"]
    names += ["goal_tolerance", "stop_distance"]
    sections = {pattern: {name: 7} for pattern, name in zip(matching, names, strict=True)}
    sections |= {pattern: {"full_scale_lux": 7, "colour": "red"} for pattern in others}
    sections["/**"] |= {"max_particles": [1, 2], "qos_overrides": {"/camera": {"publisher": {"depth": 1}}}}
    options = write_parameter_file(lab, sections)
    lab.start_node("controller", remap=["__ns:=/a/b"], options=options, controller="seek-and-avoid")
    values = get_parameters(listener, "/a/b/controller")
    assert ([values[name] for name in names], values["full_scale_lux"]) == ([7] * 7, 1000)


@pytest.mark.parametrize("pattern", ["/**", "controller", "/**/controller"])
def test_later_value_wins_whatever_its_type_and_pattern(lab, listener, pattern):
    first = {"/**": {"map_frame": "first"}, pattern: {"enable": True, "stamped": False, "speed": 1.0, "timeout": 9}}
    second = {"/**": {"enable": "false", "stamped": "true", "speed": "0.5"}}
    options = write_parameter_file(lab, first) + write_parameter_file(lab, second, "second.yaml")
    lab.start_node("controller", options=options, controller="seek-and-avoid", timeout=0.25, map_frame="007")
    values = get_parameters(listener, "controller")
    expected = {"enable": False, "stamped": True, "speed": 0.5, "timeout": 0.25, "map_frame": "007"}
    assert {name: values[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("program", "sections", "expected_error"),
    [
        ("controller", {"/**/controller": {"stop_distanse": 1}}, "Did you mean `stop_distance`"),
        ("evaluator", {"/**/evaluator": {"thread": 1}}, "Did you mean `threads`"),
        ("watchdog", {"watchdog": {"qos_overrides./cmd_vel.publisher.reliabilty": "reliable"}}, "POLICY is one of"),
        ("watchdog", {"/**": {"qos_overrides./rosout.publisher.history": "all"}}, "The choices are: keep_last"),
    ],
)
def test_misspelled_key_is_rejected(lab, program, sections, expected_error):
    node = lab.start_node(program, options=write_parameter_file(lab, sections))
    node.expect_status(2)
    assert expected_error in node.log


def test_misspelled_shared_key_is_reported(lab):
    lab.start_node("watchdog", options=write_parameter_file(lab, {"/**": {"timeuot": 1}})).wait_for_log(
        "mean `timeout`"
    )


@pytest.mark.parametrize("options", [["--params-file", "gone.yaml"], ["--colour"]])
def test_invalid_ros_arguments_are_rejected_without_panic(lab, options):
    node = lab.start_node("watchdog", options=options)
    node.expect_status(2)
    assert "panicked" not in node.log


def test_qos_override_applies_to_remapped_topic(lab, listener):
    overrides = {"qos_overrides./lidar.subscription.reliability": "reliable"}
    start_node(lab, "controller", options=["-r", "scan:=lidar"], **overrides)
    listener.wait_until(lambda: listener.node.get_subscriptions_info_by_topic("/lidar"))
    [subscription] = listener.node.get_subscriptions_info_by_topic("/lidar")
    assert subscription.qos_profile.reliability == ReliabilityPolicy.RELIABLE


@pytest.mark.parametrize("program", NODE_PARAMETERS)
def test_log_has_timestamps_and_reaches_rosout(lab, listener, program):
    entries = listener.subscribe(Log, "/rosout", LATCHED)
    node = start_node(lab, program, options=["--log-level", "subject:=debug"])
    listener.wait_until(lambda: any(entry.name == "subject" for entry in entries))
    entry = next(entry for entry in entries if entry.name == "subject")
    assert (entry.level, entry.stamp.sec > 0) == (10, True)
    assert re.search(rf"\[DEBUG\] \[\d+\.\d+\] \[subject\]: {re.escape(entry.msg)}", node.log)


def test_log_level_hides_lower_levels(lab, listener):
    entries = listener.subscribe(Log, "/rosout", LATCHED)
    node = start_node(lab, "controller", options=["--log-level", "warn"])
    listener.wait_until(lambda: any(entry.name == "subject" for entry in entries))
    assert min(entry.level for entry in entries) >= 30 and "[INFO]" not in node.log


@pytest.mark.parametrize("program", NODE_PARAMETERS)
def test_suspended_node_ends_with_ros2_command(lab, listener, program):
    # Only the name of the parent's script matters.
    lab.write("ros2", '"$@" & wait')
    parent = start_node(lab, program, command_prefix=["sh", "ros2"])
    get_parameters(listener, "subject")
    [pid] = list_children(parent.pid)
    os.kill(pid, signal.SIGSTOP)
    parent.kill()
    wait_until(lambda: not is_running(pid))


def test_node_of_launch_that_has_ended_does_not_start(lab):
    launch = lab.start("true")
    launch.expect_status(0)
    node = lab.start("env", f"ESMAC_LAUNCH_PID={launch.pid}", PROGRAMS / "watchdog")
    node.expect_status(1)
    assert "the launch has ended" in node.log
