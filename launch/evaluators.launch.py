"""Evaluator nodes, which join any run that they can discover."""

from collections.abc import Mapping

from esmac_launch.actions import build_evaluators, declare_farm_arguments, defer
from esmac_launch.settings import Arguments, check_discovery
from launch import Action, LaunchDescription


def build_nodes(arguments: Arguments, environment: Mapping[str, str]) -> list[Action]:
    check_discovery(arguments["discovery"], environment)
    return build_evaluators(arguments)


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*declare_farm_arguments(), defer(build_nodes)])
