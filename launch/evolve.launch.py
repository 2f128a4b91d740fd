"""An evolver node and its evaluators. The launch ends when the run does."""

import sys
from collections.abc import Mapping
from pathlib import Path

from ament_index_python import get_package_share_path
from esmac_launch.actions import (
    build_evaluators,
    build_node,
    build_rviz,
    declare_farm_arguments,
    declare_optional,
    defer,
    fail_launch,
)
from esmac_launch.settings import (
    END_WITH_LAUNCH,
    EVOLVER_PARAMETERS,
    Arguments,
    build_viewer_environment,
    check_discovery,
    parse_flag,
    plan_evolver,
)
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node


def end_launch(event: ProcessExited, context: LaunchContext) -> Shutdown | None:
    if event.returncode != 0:
        fail_launch(event, context)
    return None if context.is_shutdown else Shutdown(reason="the run has ended")


def build_rqt(environment: Mapping[str, str]) -> Node:
    perspective = get_package_share_path("esmac") / "config/rqt/evolve.perspective"
    return Node(
        executable=sys.executable,
        exec_name="rqt",
        arguments=[str(Path(__file__).with_name("open_rqt.py")), "--perspective-file", str(perspective)],
        prefix=END_WITH_LAUNCH,
        additional_env=environment,
    )


def build_nodes(arguments: Arguments, environment: Mapping[str, str]) -> list[Action]:
    check_discovery(arguments["discovery"], environment)
    viewer_environment = build_viewer_environment(arguments["discovery"], environment)
    nodes = [*build_evaluators(arguments), build_node(plan_evolver(arguments), on_exit=end_launch)]
    if parse_flag(arguments, "rqt"):
        nodes.append(build_rqt(viewer_environment))
    if parse_flag(arguments, "rviz"):
        nodes.append(build_rviz("evolve.rviz", viewer_environment))
    return nodes


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *declare_optional(EVOLVER_PARAMETERS),
            DeclareLaunchArgument("rqt", default_value="false", description="true to plot the run in rqt."),
            DeclareLaunchArgument("rviz", default_value="false", description="true to show the champion in RViz."),
            *declare_farm_arguments(),
            defer(build_nodes),
        ]
    )
