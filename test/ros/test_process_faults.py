"""The robot stops, and no process is left, whichever processes fail. test/bench/stopping.py times the stop."""

import contextlib
import os
import signal

import pytest
from process_faults import run_trial, start_driving
from processes import get_process_name, is_running, list_children, list_descendants, wait_until
from test_controller_safety import start_controller


@pytest.mark.parametrize("seed", range(15))
def test_robot_stops_after_random_kills_and_suspensions(lab, robot, seed):
    assert run_trial(lab, robot, seed).max_hold_seconds > 0


def test_restarted_watchdog_ends_if_suspended_while_loading_after_launch_was_killed(lab, robot):
    robot.subscribe_to_commands()
    launch = start_driving(lab, robot, lambda: robot.get_velocity() != (0, 0))

    def find_watchdogs():
        return {pid for pid in list_children(launch.pid) if get_process_name(pid) == "watchdog"}

    [first_pid] = find_watchdogs()
    os.kill(first_pid, signal.SIGKILL)
    wait_until(lambda: find_watchdogs() - {first_pid}, pause=lambda: None)
    [second_pid] = find_watchdogs()
    os.kill(second_pid, signal.SIGSTOP)
    descendants = list_descendants(launch.pid)
    launch.kill()
    launch.wait()
    with contextlib.suppress(ProcessLookupError):
        os.kill(second_pid, signal.SIGSTOP)
    wait_until(lambda: not any(map(is_running, descendants)))


@pytest.mark.parametrize("failsafe_signal", [signal.SIGSTOP, signal.SIGKILL])
def test_robot_stops_when_failsafe_fails_while_both_nodes_are_suspended(lab, robot, failsafe_signal):
    watchdog = lab.start_node("watchdog", timeout=2)
    controller = start_controller(lab, robot, use_watchdog=True)
    robot.wait_until_moving()
    [failsafe] = list_children(watchdog.pid)
    for node in (watchdog, controller):
        node.send_signal(signal.SIGSTOP)
    os.kill(failsafe, failsafe_signal)
    robot.wait_until_stopped()


@pytest.mark.parametrize("repetition", range(3))
def test_controller_recovers_from_suspension_after_watchdog_was_killed(lab, robot, repetition):
    watchdog = lab.start_node("watchdog")
    controller = start_controller(lab, robot, use_watchdog=True)
    robot.wait_until_moving()
    watchdog.kill()
    controller.send_signal(signal.SIGSTOP)
    robot.wait_until_stopped()
    lab.start_node("watchdog")
    robot.wait_for_periods(2 + 3 * repetition)
    controller.send_signal(signal.SIGCONT)
    robot.wait_until_moving()
    with open(f"/proc/{controller.pid}/maps") as memory_map:
        assert "/dev/shm/fast" not in memory_map.read()
