"""In Gazebo, collisions and arrivals are judged along the whole step, and never through a wall."""

import pytest

pytestmark = pytest.mark.gazebo

FAST = "{radius: 0.2, axle: 0.3, max_speed: 2, max_acceleration: 4, proximity: {rate: 1, beams: 12}}"
SMALL = "{radius: 0.03, axle: 0.06, max_speed: 5, max_acceleration: 3, proximity: {rate: 2, beams: 12}}"
SMALL_ARGOS = "{radius: 0.085, axle: 0.14, max_speed: 3, drive: argos, proximity: {beams: 12}}"


def drive_straight(lab, task, robot, world, episodes=8):
    """Returns the success rate and the collision rate."""
    lab.write("straight.yaml", f"task: {task}\nstates: {{go: {{outputs: {{left: {{bias: 9}}, right: {{bias: 9}}}}}}}}")
    lab.write("robot.yaml", robot)
    lab.write("world.yaml", world)
    options = f"--robot robot.yaml --world world.yaml --simulator gazebo --episodes {episodes} --threads 1"
    score = lab.run_esmac(f"evaluate straight.yaml {options}")
    return score["success_rate"], score["collision_rate"]


@pytest.mark.parametrize("robot", [FAST, SMALL, SMALL_ARGOS])
def test_fast_robot_does_not_tunnel_to_a_zone_behind_a_thin_wall(lab, robot):
    task = "{composed: {seconds: 10, zones: [{at: [5.1, 0], radius: 1}], score: {zones: 1}}}"
    world = "obstacles: [{box: [0.001, 20], at: [5, 0]}]\nstart: {at: [{uniform: [-1, 0]}, 0]}"
    assert drive_straight(lab, task, robot, world) == (0, 1)


def test_fast_robot_does_not_overshoot_a_goal(lab):
    assert drive_straight(lab, "go-to-goal", FAST, "lights: [{at: [{uniform: [3, 6]}, 0]}]") == (1, 0)


def test_arrival_before_a_collision_in_the_same_step_is_a_success(lab):
    world = "obstacles: [{box: [0.02, 1], at: [3, 0]}]\nlights: [{at: [2.5, 0]}]"
    assert drive_straight(lab, "go-to-goal", FAST, world, episodes=1) == (1, 0)


def test_floor_extends_under_the_longest_step(lab):
    robot = "{radius: 0.2, axle: 0.3, max_speed: 5, max_acceleration: 2, proximity: {rate: 0.5, beams: 12}}"
    task = "{composed: {seconds: 20, zones: [{at: [70, 0], radius: 3}], score: {zones: 1}}}"
    assert drive_straight(lab, task, robot, "{}", episodes=1) == (1, 0)
