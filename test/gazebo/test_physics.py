"""Gazebo's foot-bot matches the built-in foot-bot, within the differences between the physics engines."""

import csv
import math
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.gazebo

ROOM = """
obstacles:
  - {box: [0.3, 1], at: [0.5, 0.1], yaw: 0.3}
  - {cylinder: 0.2, at: [-0.4, 0.2], height: 1}
  - {box: [8, 0.1], at: [0, -0.3], height: 0.01}
lights: [{at: [-3, 1]}]
start: {yaw: {uniform: [-3, 3]}}
"""


def write_constant_controller(lab, left, right):
    lab.write("wheels.yaml", f"states: {{go: {{outputs: {{left: {{bias: {left}}}, right: {{bias: {right}}}}}}}}}")
    return "wheels.yaml"


def record_trace(lab, arguments, simulator="gazebo"):
    """Returns the trace rows of each episode, from the column `x` onwards."""
    lab.run_esmac(f"evaluate {arguments} --noise 0 --simulator {simulator} --trace trace.csv")
    episodes = {}
    for episode, _, _, *numbers in list(csv.reader(lab.read("trace.csv").splitlines()))[1:]:
        episodes.setdefault(episode, []).append([float(number) for number in numbers])
    return list(episodes.values())


def trace_both_simulators(lab, arguments):
    return zip(record_trace(lab, arguments, "builtin"), record_trace(lab, arguments), strict=True)


def test_rays_shadows_and_contacts_agree_for_boxes_and_cylinders(lab):
    lab.write("room.yaml", ROOM)
    errors, collisions = [], 0
    for builtin, gazebo in trace_both_simulators(
        lab, f"{write_constant_controller(lab, 1, 1)} --world room.yaml --episodes 12"
    ):
        errors += [
            abs(builtin_sample - gazebo_sample)
            for builtin_sample, gazebo_sample in zip(builtin[0], gazebo[0], strict=True)
        ]
        assert sum(reading > 0 for reading in gazebo[0][3:15]) >= 6
        assert abs(len(builtin) - len(gazebo)) <= 1
        collisions += len(gazebo) < 600
    assert collisions >= 8
    # A ray that grazes an edge may hit in one simulator only.
    assert sum(error > 0.015 for error in errors) <= 2


@pytest.mark.parametrize(("left", "right"), [(1, 1), (-2, 2), (0.5, 2), (-1, -0.8)])
def test_wheels_move_the_robot_as_in_the_builtin_model(lab, left, right):
    lab.write("open.yaml", "lights: [{at: [3, 1]}]\nstart: {at: [100, -50], yaw: 0.7}")
    [(builtin, gazebo)] = trace_both_simulators(
        lab, f"{write_constant_controller(lab, left, right)} --world open.yaml --episodes 1"
    )
    assert len(gazebo) == 600
    assert builtin != gazebo
    assert math.dist(builtin[30][:2], gazebo[30][:2]) < 0.05
    assert abs(math.remainder(builtin[30][2] - gazebo[30][2], math.tau)) < 0.1


def test_episode_repeats_exactly_after_two_hundred_others(lab):
    lab.write("fixed.yaml", ROOM.replace("{uniform: [-3, 3]}", "0.2"))
    lab.write("varied.yaml", "obstacles: [{cylinder: {uniform: [0.1, 0.2]}, at: [0.4, 0]}]\nlights: [{at: [1, 1]}]")
    episodes = record_trace(
        lab,
        f"{write_constant_controller(lab, 1, 1.2)} --world fixed.yaml --world varied.yaml --episodes 201 --threads 1",
    )
    assert 5 < len(episodes[0]) < 600
    assert all(episode == episodes[0] for episode in episodes[::2])
    assert len({str(episode) for episode in episodes[1::2]}) == 100


@pytest.mark.parametrize("experiment", ["come-and-go", "cued-choice", "foraging"])
def test_champion_from_builtin_simulator_succeeds_in_gazebo(lab, experiment):
    shutil.copy(Path(__file__).parents[1] / f"data/{experiment}-champion.yaml", lab.directory / "champion.yaml")
    assert lab.run_esmac("evaluate champion.yaml --simulator gazebo --episodes 20")["success_rate"] >= 0.7


def test_champion_of_staged_run_succeeds_in_gazebo(lab):
    settings = "--set finals.gazebo_finalists=1 --set report.gazebo_episodes=20"
    run = lab.run_esmac(f"evolve phototaxis --simulator staged {settings}")
    assert [(score["simulator"], score["episodes"]) for score in run["scores"]] == [("builtin", 1000), ("gazebo", 20)]
    assert run["simulator"] == "gazebo"
    assert run["success_rate"] == run["scores"][1]["success_rate"] >= 0.7


def test_turtlebot_on_a_map_senses_moves_and_crashes_as_in_the_builtin_model(lab):
    lab.write_map()
    controller = write_constant_controller(lab, 2, 3)
    arguments = f"{controller} --robot turtlebot3-burger --task go-to-goal --world room.yaml --episodes 8"
    errors = []
    for builtin, gazebo in trace_both_simulators(lab, arguments):
        assert abs(len(builtin) - len(gazebo)) <= 1
        for builtin_sample, gazebo_sample in zip(builtin[:-1], gazebo[:-1], strict=False):
            assert math.dist(builtin_sample[:2], gazebo_sample[:2]) < 0.03
            errors += [abs(a - b) for a, b in zip(builtin_sample[3:15], gazebo_sample[3:15], strict=True) if a or b]
    assert len(errors) > 500
    assert sum(error > 0.05 for error in errors) < 0.05 * len(errors)


def test_floor_extends_under_long_drive(lab):
    lab.write("open.yaml", "lights: [{at: [3, 1]}]")
    lab.write("fast.yaml", "{radius: 0.2, axle: 0.3, max_speed: 1.5, max_acceleration: 1, proximity: {beams: 12}}")
    [(builtin, gazebo)] = trace_both_simulators(
        lab, f"{write_constant_controller(lab, 9, 9)} --robot fast.yaml --world open.yaml --episodes 1"
    )
    assert builtin[-1][0] > 85 and math.dist(builtin[-1][:2], gazebo[-1][:2]) < 2
