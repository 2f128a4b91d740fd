"""The launch files' logic. test/launch runs the files themselves, where `ros2 launch` is installed."""

import pytest
import yaml
from esmac_launch import settings
from test_node_conventions import get_parameters, write_parameter_file


def start_planned_node(lab, node):
    """As launch_ros does it: the user's file, and then a file with the arguments as text."""
    options = ["--params-file", node.parameter_file] if node.parameter_file else []
    options += write_parameter_file(lab, {"/**": node.parameters}, f"{node.executable}-arguments.yaml")
    lab.start_node(node.executable, options=options)


@pytest.mark.parametrize("pattern", ["/**", "controller", "/**/controller"])
def test_every_controller_argument_wins_over_parameter_file(lab, listener, pattern):
    in_file = {"controller": "gone.yaml", "robot": "gone.yaml", "enable": True, "stamped": False, "speed": 1}
    write_parameter_file(lab, {pattern: in_file | {"use_sim_time": True, "use_watchdog": False, "timeout": 9}})
    expected = {"controller": "seek-and-avoid", "robot": "footbot", "enable": False, "stamped": True, "speed": 0.5}
    expected |= {"use_sim_time": False}
    assert set(expected) == set(settings.CONTROLLER_PARAMETERS)
    arguments = {name: str(value) for name, value in expected.items()} | {"params_file": lab.directory / "params.yaml"}
    start_planned_node(lab, settings.plan_controller(arguments))
    start_planned_node(lab, settings.plan_watchdog(arguments))
    assert get_parameters(listener, "controller").items() >= (expected | {"use_watchdog": True, "timeout": 9}).items()
    assert get_parameters(listener, "watchdog").items() >= {"timeout": 0.5, "use_sim_time": False}.items()


@pytest.mark.parametrize(
    ("document", "arguments", "expected"),
    [
        ({"/**": {"ros__parameters": {"timeout": 9}}}, {}, {"timeout": "0.5"}),
        ({"/r1": {"watchdog": {"ros__parameters": {"timeout": 0.2}}}}, {"namespace": "r1"}, {"timeout": "0.2"}),
        ({"/r1/watchdog": {"ros__parameters": {"timeout": 0.2}}}, {"ros_namespace": "/r1"}, {"timeout": "0.2"}),
        ({"/r2/watchdog": {"ros__parameters": {"timeout": 9}}}, {"namespace": "r1"}, {"timeout": "0.5"}),
        ({"/sim/controller": {"ros__parameters": {"use_sim_time": True}}}, {}, {"timeout": "0.5"}),
        (
            {"/**/watchdog": {"ros__parameters": {"timeout": 0.3}}, "/**": {"ros__parameters": {"timeout": 3}}},
            {},
            {"timeout": "0.3"},
        ),
        ({"watchdog": {"ros__parameters": {"timeout": 0.2}}}, {"watchdog_timeout": "1"}, {"timeout": "1"}),
        ({"controller": {"ros__parameters": {"use_sim_time": True}}}, {}, {"timeout": "0.5", "use_sim_time": "True"}),
        ({}, {"cmd_vel_topic": "base/cmd_vel"}, {"timeout": "0.5", "cmd_vel_topic": "base/cmd_vel"}),
    ],
)
def test_watchdog_parameters(tmp_path, document, arguments, expected):
    path = tmp_path / "params.yaml"
    path.write_text(yaml.safe_dump(document))
    assert settings.plan_watchdog(arguments | {"params_file": str(path)}).parameters == expected


def test_remote_watchdog_is_not_started_and_takes_no_arguments():
    assert settings.plan_watchdog({"watchdog": "remote"}) is None
    with pytest.raises(ValueError, match=r"-p timeout:=0\.2"):
        settings.plan_watchdog({"watchdog": "remote", "watchdog_timeout": "0.2"})


def test_missing_parameter_file_is_rejected(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.yaml"):
        settings.plan_controller({"params_file": str(tmp_path / "gone.yaml")})


def test_no_argument_connects_replay_to_real_robot():
    robot_arguments = {"namespace": "/", "cmd_vel_topic": "/cmd_vel", "params_file": "p.yaml", "discovery": "subnet"}
    assert settings.plan_replay({"controller": "c.yaml"} | robot_arguments) == settings.plan_replay(
        {"controller": "c.yaml"}
    )
    for node in settings.plan_replay({"controller": "c.yaml"}):
        assert (node.namespace, node.parameters["discovery"]) == ("/esmac_replay", "localhost")
        assert ("/tf", "/esmac_replay/tf") in node.remappings


@pytest.mark.parametrize(
    ("arguments", "core_count", "expected_threads"),
    [({}, 2, ["1"] * 2), ({}, 40, ["3"] * 14), ({"threads": "4"}, 8, ["4"] * 2), ({"evaluators": "0"}, 8, [])],
)
def test_evaluators_fill_cores(arguments, core_count, expected_threads):
    nodes = settings.plan_evaluators(arguments | {"discovery": "subnet"}, core_count)
    assert [node.parameters for node in nodes] == [
        {"threads": text, "discovery": "subnet"} for text in expected_threads
    ]


@pytest.mark.parametrize("arguments", [{"threads": "0"}, {"evaluators": "-1"}, {"threads": "two"}])
def test_invalid_evaluator_counts_are_rejected(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        settings.plan_evaluators(arguments | {"discovery": "localhost"}, 2)


def test_evolver_gets_only_given_arguments_and_waits_for_viewer():
    arguments = {"seed": "3", "out": "", "rviz": "True", "discovery": "localhost"}
    assert settings.plan_evolver(arguments).parameters == {"seed": "3", "viewer": "True", "discovery": "localhost"}
    with pytest.raises(ValueError, match="rqt is `yes`"):
        settings.plan_evolver(arguments | {"rqt": "yes"})


@pytest.mark.parametrize("environment", [{"RMW_IMPLEMENTATION": "rmw_zenoh_cpp"}, {"ROS_DISTRO": "humble"}])
def test_localhost_discovery_is_rejected_where_it_cannot_hold(environment):
    with pytest.raises(ValueError, match=f"{next(iter(environment.values()))} has no discovery range"):
        settings.check_discovery("localhost", environment)
    settings.check_discovery("subnet", environment)


def test_viewer_environment_excludes_remote_peers():
    environment = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_DISCOVERY_SERVER": "192.0.2.1", "HOME": "/"}
    expected = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DISCOVERY_SERVER": ""}
    assert settings.build_viewer_environment("localhost", environment) == expected
