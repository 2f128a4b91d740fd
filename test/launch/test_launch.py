"""The launch files under the real `ros2 launch`."""

import os
import signal

import pytest
from processes import format_set_flags, is_running, list_children, list_descendants, wait_until

SMALL_BUDGET = "generations=20 population=30"


def start_launch_file(lab, file, **arguments):
    return lab.start("ros2", "launch", "esmac", file, *(f"{name}:={value}" for name, value in arguments.items()))


def test_launch_exits_with_run_and_champion_matches_command_line(lab):
    start_launch_file(lab, "evolve.launch.py", simulator="builtin", set=SMALL_BUDGET, seed=4, out="007").expect_status(
        0
    )
    start_launch_file(lab, "evolve.launch.py", resume="007", set="generations=25", evaluators=3).expect_status(0)
    lab.run_esmac(f"evolve {format_set_flags(SMALL_BUDGET)} --set generations=25 --seed 4 --out threads")
    lab.assert_same_runs("007", "threads")


def test_second_launch_provides_evaluators(lab):
    run = start_launch_file(lab, "evolve.launch.py", simulator="builtin", set=SMALL_BUDGET, evaluators=0)
    run.wait_for_log("waiting for an evaluator")
    start_launch_file(lab, "evaluators.launch.py", evaluators=1)
    run.expect_status(0)


def test_crashed_evaluator_is_respawned(lab):
    evaluators_launch = start_launch_file(lab, "evaluators.launch.py", evaluators=1, threads=2)
    evaluators_launch.wait_for_log("is ready")
    os.kill(list_children(evaluators_launch.pid)[0], signal.SIGKILL)
    start_launch_file(lab, "evolve.launch.py", simulator="builtin", set=SMALL_BUDGET, evaluators=0).expect_status(0)


def test_bad_input_fails_the_launch(lab):
    run = start_launch_file(lab, "evolve.launch.py", experiment="fototaxis")
    run.expect_status(1)
    assert "Did you mean `phototaxis`?" in run.log
    assert not list(lab.directory.iterdir())


def test_evaluator_with_invalid_parameters_is_not_respawned(lab):
    evaluators_launch = start_launch_file(lab, "evaluators.launch.py", evaluators=1, threads=2000)
    evaluators_launch.expect_status(1)
    assert evaluators_launch.log.count("`threads` is 2000") == 1


@pytest.mark.parametrize("file", ["evolve.launch.py", "evaluators.launch.py", "replay.launch.py"])
def test_launch_rejects_distribution_without_discovery_range(lab, file):
    run = lab.start("env", "ROS_DISTRO=humble", "ros2", "launch", "esmac", file, "controller:=seek-and-avoid")
    run.expect_status(1)
    assert "humble has no discovery range" in run.log and "process started" not in run.log


def test_sigterm_saves_run_and_leaves_no_process(lab):
    run = start_launch_file(
        lab, "evolve.launch.py", simulator="builtin", set="generations=1000000", out="run", keep_alive="true"
    )
    wait_until(lambda: lab.count_generations("run") >= 1)
    nodes = list_descendants(run.pid)
    run.terminate()
    wait_until(lambda: not any(map(is_running, nodes)))
    assert (lab.directory / "run/checkpoint.json").exists()


@pytest.mark.gazebo
def test_sigint_saves_run_and_leaves_no_process(lab):
    run = start_launch_file(lab, "evolve.launch.py", experiment="gazebo-demo", evaluators=2, out="run")
    wait_until(lambda: lab.count_generations("run") >= 1)
    nodes = list_children(run.pid)
    gazebos = [gazebo for node in nodes for gazebo in list_children(node)]
    assert (len(nodes), len(gazebos)) == (3, 2)
    os.killpg(run.pid, signal.SIGINT)
    run.wait(60)
    assert "resume:=run" in run.log
    assert not any(map(is_running, nodes + gazebos))
