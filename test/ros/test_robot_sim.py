"""The controller node drives robot_sim over real topics."""

import csv
import struct

import pytest
from esmac.msg import Outcomes
from nav_msgs.msg import OccupancyGrid, Odometry
from rosgraph_msgs.msg import Clock
from stand_in import LATCHED
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

# A TurtleBot whose inputs are its beams, so that a scan carries the simulator's own readings.
RAY_BOT = """{radius: 0.105, axle: 0.16, max_speed: 0.22, latency: {uniform: [0, 0.3]},
  proximity: {covers: rays, rate: 5, min_range: 0.12, max_range: 3.5, mount: {at: [-0.032, 0]}}}"""


def run_first_episode(lab, listener, controller, uses_watchdog=False, sim=(), **parameters):
    """Returns the first episode's outcome."""
    outcomes = listener.subscribe(Outcomes, "robot_sim/outcome", LATCHED)
    lab.start_node("robot_sim", controller=controller, lockstep="true", **dict(sim))
    lab.start_node("controller", controller=controller, use_sim_time="true", use_watchdog=uses_watchdog, **parameters)
    if uses_watchdog:
        lab.start_node("watchdog", use_sim_time="true")
    listener.wait_until(lambda: "; ready" in listener.statuses.get("controller", ""))
    listener.wait_until(
        lambda: not any(expected_text in str(listener.statuses) for expected_text in ("nothing subscribes", "failsafe"))
    )
    listener.enable()
    listener.wait_until(lambda: outcomes)
    return outcomes[0]


def pack_floats(numbers):
    return [struct.pack("f", float(number) + 0.0) for number in numbers]


@pytest.mark.parametrize(
    ("settings", "parameters"),
    [
        ("--set task=go-to-goal --set worlds=room.yaml --set robot=bot.yaml", {}),
        ("--set worlds=scenario-2 --set method=standard", {"inputs.light": "light"}),
        ("--set task=cued-choice --set worlds=two-lights", {}),
        ("--set task=foraging --set worlds=two-lights-and-boxes --set method=hidden-layer", {}),
    ],
)
def test_every_input_output_and_state_equals_the_simulators_bit_for_bit(lab, listener, settings, parameters):
    lab.write_map()
    lab.write("bot.yaml", RAY_BOT)
    lab.run_esmac(f"evolve {settings} --set generations=45 --set population=48 --out run")
    expected = lab.run_esmac("evaluate run/champion.yaml --episodes 1 --noise 0 --trace trace.csv")
    rows = list(csv.reader(lab.read("trace.csv").splitlines()))[1:-1]
    timeouts = dict.fromkeys(["timeout", "pose_timeout", "input_timeout", "progress_timeout"], 100)
    outcome = run_first_episode(lab, listener, "run/champion.yaml", stop_distance=0, **timeouts, **parameters)
    listener.wait_until(lambda: listener.steps and listener.steps[-1].step >= len(rows))

    # In lockstep, the topic's queue may drop steps. Each step depends on all earlier steps.
    steps = [step for step in listener.steps if step.step <= len(rows)]
    assert len(steps) > 20
    for step in steps:
        _, number, state, _, _, _, *values = rows[step.step - 1]
        assert (step.step, step.state, pack_floats([*step.inputs, *step.outputs])) == (
            int(number),
            state,
            pack_floats(values),
        )
    assert pack_floats(outcome.score) == pack_floats([expected["fitness"]])


@pytest.mark.parametrize("simulator", ["builtin", pytest.param("gazebo", marks=pytest.mark.gazebo)])
@pytest.mark.parametrize("robot", ["footbot", "turtlebot3-burger"])
def test_champion_reaches_goal_behind_pillar_through_watchdog(lab, listener, robot, simulator):
    lab.write_map()
    lab.write("across.yaml", "map: room.yaml\nstart: {at: [-1.5, 1.8], yaw: 2}\nlights: [{at: [0.7, 1.4]}]")
    lab.run_esmac(
        f"evolve go-to-goal --set robot={robot} --set worlds=[room.yaml,across.yaml] --set generations=180 --out run"
    )
    odometry = listener.subscribe(Odometry, "odom")
    sim = {"simulator": simulator, "world": "across.yaml"}
    assert run_first_episode(lab, listener, "run/champion.yaml", uses_watchdog=True, sim=sim).success == [True]
    listener.wait_for_status("arrived")
    listener.wait_until(lambda: odometry and abs(odometry[-1].twist.twist.linear.x) < 0.01)
    assert odometry[-1].pose.pose.position.x > 0.3


def test_robot_sim_publishes_scene_and_clock_and_restarts_on_reset(lab, listener):
    lab.write_map()
    lab.write("world.yaml", "map: room.yaml\nobstacles: [{cylinder: 0.2, at: [2, 2]}]")
    markers, maps = (
        listener.subscribe(MarkerArray, "markers", LATCHED),
        listener.subscribe(OccupancyGrid, "map", LATCHED),
    )
    ticks = listener.subscribe(Clock, "/clock")
    lab.start_node("robot_sim", task="go-to-goal", robot="turtlebot3-burger", world="world.yaml")
    listener.wait_until(lambda: markers and maps and len(ticks) > 1)
    assert [marker.ns for marker in markers[0].markers] == ["", "obstacles", "lights", "robot", "robot"]
    assert (maps[0].info.width, maps[0].info.origin.position.x, maps[0].data[(79 - 20) * 100 + 66]) == (100, -2, 100)
    seconds = [tick.clock.sec + tick.clock.nanosec / 1e9 for tick in ticks[-2:]]
    assert seconds[1] - seconds[0] == pytest.approx(0.2)
    assert listener.call_service(Trigger, "robot_sim/reset").success
    listener.wait_until(lambda: len(markers) == 2)
    assert markers[0].markers[2].pose != markers[1].markers[2].pose


@pytest.mark.parametrize("controller", ["line-up-and-seat", "straight.yaml"])
def test_reset_runs_next_episode(lab, listener, controller):
    lab.write("ahead.yaml", "lights: [{at: [1.2, 0]}]")
    outputs = "{left: {bias: 9}, right: {bias: 9}}"
    lab.write("straight.yaml", f"{{task: go-to-goal, worlds: ahead.yaml, states: {{go: {{outputs: {outputs}}}}}}}")
    outcomes = listener.subscribe(Outcomes, "robot_sim/outcome", LATCHED)
    run_first_episode(lab, listener, controller, speed=1)
    for episode_count in (2, 3):
        assert listener.call_service(Trigger, "robot_sim/reset").success
        listener.wait_until(lambda episode_count=episode_count: len(outcomes) == episode_count)
    assert [outcome.success for outcome in outcomes] == [[True]] * 3
