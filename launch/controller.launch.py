"""The controller node on a real robot's topics, with a watchdog between the controller and the robot."""

from collections.abc import Mapping

from esmac_launch.actions import build_controller, build_watchdog, declare_optional, defer
from esmac_launch.settings import CONTROLLER_PARAMETERS, Arguments, plan_controller, plan_watchdog
from launch import Action, LaunchDescription
from launch.actions import DeclareLaunchArgument


def build_nodes(arguments: Arguments, _: Mapping[str, str]) -> list[Action]:
    controller, watchdog = plan_controller(arguments), plan_watchdog(arguments)
    return [build_controller(controller), *([build_watchdog(watchdog)] if watchdog else [])]


def generate_launch_description() -> LaunchDescription:
    descriptions = {
        **CONTROLLER_PARAMETERS,
        "params_file": "The nodes' parameters, as in config/nodes/controller.yaml. An argument overrides the file.",
        "namespace": "The robot's namespace. Default: none.",
        "cmd_vel_topic": "The topic of the robot's driver. Default: cmd_vel.",
        "watchdog_timeout": "The watchdog stops the robot within this many seconds of the last command. Default: 0.5.",
    }
    watchdog = DeclareLaunchArgument(
        "watchdog",
        default_value="local",
        choices=["local", "remote"],
        description="remote if `ros2 run esmac watchdog` runs on the robot, and this launch on another machine.",
    )
    return LaunchDescription([*declare_optional(descriptions), watchdog, defer(build_nodes)])
