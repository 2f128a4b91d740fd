"""The controller node against robot_sim, in a separate namespace and on this host only."""

from collections.abc import Mapping

from esmac_launch.actions import build_node, build_rviz, build_watchdog, declare_optional, defer, fail_launch
from esmac_launch.settings import (
    REPLAY_NAMESPACE,
    ROBOT_SIM_PARAMETERS,
    Arguments,
    build_viewer_environment,
    check_discovery,
    list_replay_remappings,
    parse_flag,
    plan_replay,
)
from launch import Action, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, UnsetLaunchConfiguration

# An enclosing launch's SetRemap or SetParameter could connect the replay to a real robot's topics.
INHERITED_CONFIGURATIONS = ("ros_remaps", "global_params")


def build_nodes(arguments: Arguments, environment: Mapping[str, str]) -> list[Action]:
    check_discovery("localhost", environment)
    robot_sim, controller, watchdog = plan_replay(arguments)
    nodes = [
        build_node(robot_sim, on_exit=fail_launch),
        build_node(controller, on_exit=fail_launch),
        build_watchdog(watchdog),
    ]
    if parse_flag(arguments, "rviz"):
        rviz = build_rviz(
            "replay.rviz",
            build_viewer_environment("localhost", environment),
            namespace=REPLAY_NAMESPACE,
            remappings=list_replay_remappings(),
            parameters=[{"use_sim_time": True}],
        )
        nodes.append(rviz)
    return [GroupAction([*map(UnsetLaunchConfiguration, INHERITED_CONFIGURATIONS), *nodes])]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("controller", description="A controller file, or a built-in controller's name."),
            *declare_optional(ROBOT_SIM_PARAMETERS),
            DeclareLaunchArgument("rviz", default_value="false", description="true to open RViz."),
            defer(build_nodes),
        ]
    )
