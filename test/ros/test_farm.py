"""After any node failure, the champion equals that of an uninterrupted run on threads."""

import signal
import sys
from pathlib import Path

import pytest
from processes import format_set_flags, is_running, list_children, wait_until

RUN_SETTINGS = "generations=150 population=60 episodes=16 esmac.epoch=12 finals.builtin_episodes=64"

ROOM = """
obstacles:
  - {cylinder: {uniform: [0.1, 0.3]}, at: [1, {uniform: [-1, 1]}], height: 2}
  - {box: [0.2, 1], at: [2, 0.3], yaw: {uniform: [0, 3]}, clearance: 0.6}
lights: [{at: [3, 0], height: 0.7, intensity: 2}]
start: {at: [0, 0.1], yaw: {uniform: [-1, 1]}}
spacing: {light_to_start: 1}
"""


def test_result_is_unchanged_when_one_of_three_evaluators_is_killed(lab):
    lab.write("room.yaml", ROOM)
    lab.write("trial.yaml", "worlds: [room.yaml, random-obstacles]\nbroken_sensors: {stuck: 1, random: 2}")
    killed_evaluator, *_ = [lab.start_node("evaluator", name) for name in ("victim", "second", "third")]
    evolver = lab.start_node(
        "evolver", experiment="trial.yaml", simulator="builtin", set=RUN_SETTINGS, seed=3, out="nodes"
    )
    evolver.wait_for_log("victim joined")
    joined_at = lab.count_generations("nodes")
    wait_until(lambda: lab.count_generations("nodes") > joined_at + 5)
    killed_evaluator.kill()
    evolver.expect_status(0)
    lab.assert_same_as_on_threads("nodes", f"trial.yaml {format_set_flags(RUN_SETTINGS)} --seed 3")


def test_evolver_tolerates_evaluators_that_exit_suspend_or_join_late(lab):
    evolver = lab.start_node("evolver", simulator="builtin", set=RUN_SETTINGS, out="nodes")
    first = lab.start_node("evaluator", "first")
    wait_until(lambda: lab.count_generations("nodes") > 3)
    first.send_signal(signal.SIGSTOP)
    evolver.wait_for_log("first has disconnected")
    evolver.wait_for_log("waiting for an evaluator")

    stalled_at = lab.count_generations("nodes")
    lab.start_node("evaluator", "late", threads=2)
    wait_until(lambda: lab.count_generations("nodes") > stalled_at)
    first.send_signal(signal.SIGCONT)
    wait_until(lambda: lab.count_generations("nodes") > stalled_at + 20)
    first.send_signal(signal.SIGINT)
    first.expect_status(0)
    evolver.expect_status(0)
    lab.assert_same_as_on_threads("nodes", format_set_flags(RUN_SETTINGS))


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_stopped_evolver_resumes_with_the_same_evaluators(lab, signal_number):
    lab.start_node("evaluator")
    lab.start_node("evaluator")
    evolver = lab.start_node("evolver", simulator="builtin", set=RUN_SETTINGS, out="nodes")
    wait_until(lambda: lab.count_generations("nodes") > 10)
    evolver.send_signal(signal_number)
    evolver.expect_status(1 if signal_number == signal.SIGINT else -signal_number)
    lab.start_node("evolver", resume="nodes").expect_status(0)
    lab.assert_same_as_on_threads("nodes", format_set_flags(RUN_SETTINGS))


def test_every_controller_kind_and_task_runs_on_evaluator_nodes(lab):
    lab.start_node("evaluator", threads=2)
    for number, choice in enumerate(
        [
            "method=hidden-layer task=come-and-go",
            "method=adaptive-selector task=cued-choice",
            "method=standard task=foraging",
        ]
    ):
        settings = f"{choice} worlds=null generations=8 population=20 finals.builtin_episodes=16"
        lab.start_node("evolver", simulator="builtin", set=settings, out=f"nodes-{number}").expect_status(0)
        lab.run_esmac(f"evolve {format_set_flags(settings)} --out threads-{number}")
        lab.assert_same_runs(f"nodes-{number}", f"threads-{number}")


@pytest.mark.gazebo
def test_staged_run_is_the_default_and_survives_an_evaluator_killed_in_gazebo(lab):
    settings = (
        "generations=45 population=60 finals.gazebo_finalists=3 finals.gazebo_episodes=4 report.gazebo_episodes=4"
    )
    killed_evaluator = lab.start_node("evaluator")
    lab.start_node("evaluator")
    evolver = lab.start_node("evolver", set=settings, out="nodes")
    wait_until(lambda: list_children(killed_evaluator.pid))
    [gazebo] = list_children(killed_evaluator.pid)
    killed_evaluator.kill()
    evolver.expect_status(0)
    assert not is_running(gazebo)
    assert "gazebo, 4 episodes" in evolver.log
    lab.assert_same_as_on_threads("nodes", f"{format_set_flags(settings)} --simulator staged")


@pytest.mark.parametrize(
    ("program", "parameters", "expected_text"),
    [
        ("evolver", {"experimnt": "thesis"}, "Did you mean `experiment`?"),
        ("evolver", {"experiment": "gone.yaml"}, "gone.yaml"),
        ("evolver", {"set": "noise=.nan"}, "NaN"),
        ("evolver", {"resume": "a", "out": "b"}, "cannot be combined with"),
        ("evaluator", {"threads": "many"}, "`threads` is `many`"),
    ],
)
def test_bad_parameters_exit_with_2_and_write_nothing(lab, program, parameters, expected_text):
    node = lab.start_node(program, **parameters)
    node.expect_status(2)
    assert expected_text in node.log
    assert not list(lab.directory.iterdir())


@pytest.mark.parametrize("task", ["go-to-goal", "{composed: {zones: [{at: [0, 0]}], score: {zones: 1, speed: 1}}}"])
def test_map_a_robot_and_a_task_reach_an_evaluator_that_has_no_files(lab, task):
    lab.write_map()
    lab.write("bot.yaml", "{radius: {uniform: [0.1, 0.12]}, axle: 0.2, max_speed: 0.3, proximity: {spacing: 0.4}}")
    lab.write("mine.yaml", f"task: {task}\nrobot: bot.yaml\nworlds: room.yaml\ngenerations: 4\npopulation: 12")
    lab.run_esmac("evolve mine.yaml --out threads")
    evolver = lab.start_node("evolver", experiment="mine.yaml", simulator="builtin", out="nodes")
    evolver.wait_for_log("the run directory is")
    for name in ("room.pgm", "room.yaml", "bot.yaml"):
        (lab.directory / name).unlink()
    lab.start_node("evaluator")
    evolver.expect_status(0)
    lab.assert_same_runs("threads", "nodes")


def test_example_rclpy_evaluator_runs_external_task_beside_builtin_evaluator(lab):
    examples = Path(__file__).parents[2] / "examples"
    lab.start_node("evaluator")
    lab.start(sys.executable, examples / "thermostat.py")
    evolver = lab.start_node("evolver", experiment=examples / "thermostat.yaml", out="run")
    evolver.expect_status(0)
    assert "external, 100 episodes: success 100.0%" in evolver.log and "final_error" in evolver.log
    assert "heater: {" in lab.read("run/champion.yaml")


def test_arm_and_neat_give_the_same_run_on_nodes(lab):
    lab.write("six.urdf", (Path(__file__).parents[1] / "data/six-axis.urdf").read_text())
    changes = "robot=six.urdf generations=5 population=20 neat.network=ctrnn actuation_noise=0.1 cell.pose_noise=0.001"
    lab.run_esmac(f"evolve reach {format_set_flags(changes)} --out threads")
    lab.start_node("evaluator")
    lab.start_node("evolver", experiment="reach", set=changes, simulator="builtin", out="nodes").expect_status(0)
    lab.assert_same_runs("threads", "nodes")


def test_teams_fronts_and_goals_give_the_same_runs_on_nodes(lab):
    lab.start_node("evaluator")
    small = "generations=6 population=20 finals.builtin_episodes=16 esp.stagnation=2 esp.hidden=1"
    lab.write("way.yaml", "goal: {readings: {light_0: [0.2, 0.4], mean(light): [0.2]}, as_inputs: true}")
    for number, (experiment, changes) in enumerate(
        [
            ("grab-and-insert-front", "method=self-regulating"),
            ("grab-and-insert-front", "method=esmac esmac.epoch=5 esmac.islands=4"),
            ("grab-and-insert", "method=input-grounded"),
            ("insert-by-readings", "method=asn-assisted"),
            ("way.yaml", "method=esp"),
        ]
    ):
        settings = f"{small} {changes}"
        lab.run_esmac(f"evolve {experiment} {format_set_flags(settings)} --out threads{number}")
        evolver = lab.start_node(
            "evolver", experiment=experiment, simulator="builtin", set=settings, out=f"nodes{number}"
        )
        evolver.expect_status(0)
        lab.assert_same_runs(f"threads{number}", f"nodes{number}")
    assert lab.read("nodes0/front.svg") == lab.read("threads0/front.svg")
