"""Turns settings into launch actions."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ament_index_python import get_package_share_path
from launch import Action, LaunchContext
from launch.actions import DeclareLaunchArgument, OpaqueFunction, TimerAction
from launch.events.process import ProcessExited
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from esmac_launch.settings import END_WITH_LAUNCH, WATCHDOG_RESTART_TIME, Arguments, NodeSettings, plan_evaluators

# The exit status of every esmac program that rejects its input.
BAD_INPUT = 2


def declare_optional(descriptions: Mapping[str, str]) -> list[DeclareLaunchArgument]:
    return [DeclareLaunchArgument(name, default_value="", description=text) for name, text in descriptions.items()]


def declare_farm_arguments() -> list[DeclareLaunchArgument]:
    descriptions = {
        "evaluators": "The number of evaluator nodes to start on this machine. Default: enough for its cores.",
        "threads": "The thread count of each evaluator. Default: 1, or more on a machine with over 16 cores.",
    }
    discovery = DeclareLaunchArgument(
        "discovery",
        default_value="localhost",
        choices=["localhost", "subnet"],
        description="Which hosts can discover and reach the nodes.",
    )
    return [*declare_optional(descriptions), discovery]


def defer(build_actions: Callable[[Arguments, Mapping[str, str]], Sequence[Action]]) -> OpaqueFunction:
    """Calls `build_actions` with the launch arguments and the environment, once those are known."""
    return OpaqueFunction(function=lambda context: build_actions(context.launch_configurations, context.environment))


def build_node(settings: NodeSettings, **options: Any) -> Node:
    parameters = {name: ParameterValue(text, value_type=str) for name, text in settings.parameters.items()}
    return Node(
        package="esmac",
        executable=settings.executable,
        namespace=settings.namespace,
        parameters=[settings.parameter_file, parameters] if settings.parameter_file else [parameters],
        remappings=settings.remappings,
        additional_env={"ESMAC_LAUNCH_PID": str(os.getpid())},
        output="screen",
        **options,
    )


def build_evaluators(arguments: Arguments) -> list[Node]:
    """A crashed evaluator is restarted, so that a job which crashes every evaluator is detected and reported."""
    return [
        build_node(settings, respawn=True, respawn_delay=1.0, on_exit=fail_on_bad_input)
        for settings in plan_evaluators(arguments, len(os.sched_getaffinity(0)))
    ]


def build_controller(settings: NodeSettings) -> Node:
    def fail_later(event: ProcessExited, context: LaunchContext) -> TimerAction | None:
        failure = OpaqueFunction(function=lambda later_context: fail_launch(event, later_context))
        return None if context.is_shutdown else TimerAction(period=WATCHDOG_RESTART_TIME, actions=[failure])

    return build_node(settings, on_exit=fail_later)


def build_watchdog(settings: NodeSettings) -> Node:
    """A restarted watchdog may still be loading when the launch ends, so it needs `END_WITH_LAUNCH`."""
    prefix = [END_WITH_LAUNCH, LaunchConfiguration("launch-prefix", default="")]
    return build_node(settings, prefix=prefix, exec_name="watchdog", respawn=True, on_exit=fail_on_bad_input)


def build_rviz(configuration_name: str, environment: Mapping[str, str], **options: Any) -> Node:
    configuration = get_package_share_path("esmac") / "config/rviz" / configuration_name
    return Node(
        package="rviz2",
        executable="rviz2",
        arguments=["--display-config", str(configuration)],
        exec_name="rviz2",
        prefix=END_WITH_LAUNCH,
        additional_env=environment,
        **options,
    )


def fail_launch(event: ProcessExited, context: LaunchContext) -> None:
    """An exception is the only way to give `ros2 launch` an exit status."""
    if not context.is_shutdown:
        raise RuntimeError(f"{event.process_name} ended with status {event.returncode}")


def fail_on_bad_input(event: ProcessExited, context: LaunchContext) -> None:
    """Fails the launch if the node rejected its input, because a restart would fail in the same way."""
    if event.returncode == BAD_INPUT:
        fail_launch(event, context)
