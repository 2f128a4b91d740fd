"""controller.launch.py and replay.launch.py under the real `ros2 launch`."""

import os
import signal
import subprocess

import pytest
import rclpy
import yaml
from geometry_msgs.msg import Twist, TwistStamped
from process_faults import FORWARD
from processes import TIMEOUT, is_running, list_children, list_descendants
from stand_in import FakeRobot
from test_launch import start_launch_file
from tf2_msgs.msg import TFMessage


@pytest.fixture
def robot(request):
    rclpy.init()
    stand_in = FakeRobot(**getattr(request, "param", {}))
    yield stand_in
    stand_in.node.destroy_node()
    rclpy.shutdown()


def find_child(parent, name):
    [pid] = [pid for pid in list_children(parent.pid) if os.readlink(f"/proc/{pid}/exe").endswith(name)]
    return pid


@pytest.mark.parametrize("termination", ["kill", "terminate", signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_robot_waits_for_enable_and_stops_after_any_termination(lab, robot, termination):
    lab.start_esmac("init .").expect_status(0)
    lab.write("params.yaml", lab.read("params.yaml") + "    enable: true\n")
    robot.subscribe_to_commands(TwistStamped)
    arguments = {"controller": "controller.yaml", "params_file": "params.yaml", "enable": "false", "stamped": "true"}
    run = start_launch_file(lab, "controller.launch.py", **arguments)
    robot.wait_for_status("waiting for a goal")
    robot.send_goal(3.0, 0.0)
    robot.wait_for_status("; ready")
    assert robot.get_velocity() == (0, 0)
    robot.enable()
    robot.wait_until_moving()
    nodes = list_descendants(run.pid)
    if termination == "kill":
        os.kill(find_child(run, "controller"), signal.SIGKILL)
    elif termination == "terminate":
        run.terminate()
    else:
        os.killpg(run.pid, termination)
    robot.wait_until(lambda: run.poll() is not None and not any(map(is_running, nodes)))
    robot.wait_for_periods(1)
    assert robot.get_velocity() == (0, 0)


def write_parent_launch(lab, file, remapped_topic):
    lab.write(
        "parent.launch.yaml",
        f"""launch:
- set_remap: {{from: cmd_vel, to: {remapped_topic}}}
- set_parameter: {{name: autostart, value: "true"}}
- include:
    file: $(find-pkg-share esmac)/launch/{file}
    arg: [{{name: controller, value: forward.yaml}}]
""",
    )


def test_watchdog_stays_in_path_under_enclosing_remapping(lab, robot):
    lab.write("forward.yaml", FORWARD)
    write_parent_launch(lab, "controller.launch.py", "/base/cmd_vel")
    robot.subscribe_to_commands(topic="/base/cmd_vel")
    lab.start("ros2", "launch", "parent.launch.yaml", "enable:=true")
    robot.send_goal(5.0, 0.0)
    robot.wait_until_moving()
    publishers = {publisher.node_name for publisher in robot.node.get_publishers_info_by_topic("/base/cmd_vel")}
    assert "watchdog" in publishers and "controller" not in publishers


def test_replay_ignores_enclosing_remapping(lab, robot):
    lab.write("forward.yaml", FORWARD)
    write_parent_launch(lab, "replay.launch.py", "/cmd_vel")
    robot.subscribe_to_commands()
    run = lab.start("ros2", "launch", "parent.launch.yaml")
    robot.wait_until(lambda: "the episode ended" in run.log or run.poll() is not None)
    assert (run.poll(), robot.commands) == (None, [])


@pytest.mark.parametrize("robot", [{"namespace": "r1", "tf_topic": "tf"}], indirect=True)
@pytest.mark.parametrize("watchdog", ["local", "remote"])
def test_every_controller_argument_applies(lab, robot, watchdog):
    lab.write("forward.yaml", FORWARD)
    robot.sim_time = 100.0
    robot.subscribe_to_commands(Twist, "base/cmd_vel")
    arguments = {"controller": "forward.yaml", "robot": "turtlebot3-burger-lds02", "enable": "true", "speed": 0.5}
    arguments |= {"use_sim_time": "true", "namespace": "r1", "watchdog": watchdog}
    if watchdog == "local":
        arguments |= {"cmd_vel_topic": "base/cmd_vel", "watchdog_timeout": 0.7}
    else:
        lab.start_node("watchdog", remap=["__ns:=/r1"], cmd_vel_topic="base/cmd_vel", timeout=0.7)
    start_launch_file(lab, "controller.launch.py", **arguments)
    robot.send_goal(5.0, 0.0)
    robot.wait_until(lambda: robot.get_velocity() == (0.11, 0))
    assert "0.7" in run_ros2_param("get", "/r1/watchdog", "timeout")


def run_ros2_param(verb, *arguments):
    command = ["ros2", "param", verb, "--no-daemon", "--spin-time", "1.5", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=TIMEOUT, check=True).stdout


@pytest.mark.parametrize(
    ("program", "name", "value"),
    [
        ("controller", "speed", 0.5),
        ("watchdog", "timeout", 0.25),
        ("robot_sim", "lockstep", True),
        ("evolver", "keep_alive", True),
        ("evaluator", "threads", None),
    ],
)
def test_ros2_param_commands_succeed(lab, program, name, value):
    parameters = {"controller": "seek-and-avoid"} if program == "controller" else {}
    lab.start_node(program, "subject", remap=["__ns:=/"], **parameters)
    assert name in run_ros2_param("list", "/subject").split()
    assert ("Read only: true" in run_ros2_param("describe", "/subject", name)) == (value is None)
    if value is not None:
        assert "successful" in run_ros2_param("set", "/subject", name, str(value))
    assert str(value or 1) in run_ros2_param("get", "/subject", name)
    assert yaml.safe_load(run_ros2_param("dump", "/subject"))["/subject"]["ros__parameters"][name] == (value or 1)


@pytest.mark.parametrize("simulator", ["builtin", pytest.param("gazebo", marks=pytest.mark.gazebo)])
def test_replay_reaches_goal_and_publishes_nothing_to_real_robot(lab, robot, simulator):
    lab.start_esmac("init .").expect_status(0)
    lab.write("near.yaml", "lights: [{at: [1.2, 0.3]}]")
    robot.pose = None
    robot.subscribe_to_commands()
    poses, goals = robot.subscribe(TFMessage, "/tf"), robot.subscribe(robot.goals.msg_type, "/goal_pose")
    run = start_launch_file(
        lab, "replay.launch.py", controller="controller.yaml", world="near.yaml", simulator=simulator, namespace="/"
    )
    robot.wait_until(lambda: "ended in success" in run.log or run.poll() is not None)
    assert "ended in success" in run.log
    assert (robot.commands, poses, goals, robot.node.count_publishers("/cmd_vel")) == ([], [], [], 0)


def test_arm_replay_inserts_cube(lab):
    start_launch_file(lab, "replay.launch.py", controller="line-up-and-seat").wait_for_log("ended in success")


@pytest.mark.parametrize(
    ("file", "arguments", "expected_text"),
    [
        ("controller.launch.py", {"controller": "gone.yaml"}, "gone.yaml"),
        ("controller.launch.py", {"controller": "seek-and-avoid", "params_file": "gone.yaml"}, "no file gone.yaml"),
        ("controller.launch.py", {"controller": "seek-and-avoid", "watchdog_timeout": "soon"}, "must be a number"),
        ("replay.launch.py", {"controller": "seek-and-avoid", "world": "mars"}, "unknown world `mars`"),
    ],
)
def test_bad_input_fails_the_launch(lab, file, arguments, expected_text):
    run = start_launch_file(lab, file, **arguments)
    run.expect_status(1)
    assert expected_text in run.log
