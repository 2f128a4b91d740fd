"""Kills, suspends and resumes the processes of controller.launch.py in a random order."""

import contextlib
import itertools
import os
import random
import shutil
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from geometry_msgs.msg import Twist
from processes import get_process_name, is_running, list_children, list_descendants, wait_until

FORWARD = "{robot: turtlebot3-burger, task: go-to-goal, states: {go: {outputs: {left: {bias: 9}, right: {bias: 9}}}}}"
TARGETS = ["launch", "controller", "watchdog", "esmac-failsafe"]
SIGNALS = [signal.SIGKILL, signal.SIGKILL, signal.SIGSTOP, signal.SIGSTOP, signal.SIGCONT, signal.SIGTERM]
PAUSES = [0.02, 0.05, 0.1, 0.3, 0.6]


@dataclass
class TrialResult:
    events: list
    # The longest time for which the robot held a non-zero command.
    max_hold_seconds: float


def sample_events(seed):
    """Returns (target, signal, pause) tuples. The controller always fails, so the robot must stay stopped."""
    generator = random.Random(seed)
    count = generator.randint(1, 5)
    events = [(generator.choice(TARGETS), generator.choice(SIGNALS), generator.choice(PAUSES)) for _ in range(count)]
    resumptions = [index for index, event in enumerate(events) if event[:2] == ("controller", signal.SIGCONT)]
    failure = ("controller", generator.choice([signal.SIGKILL, signal.SIGSTOP]), generator.choice(PAUSES))
    events.insert(generator.randint(max(resumptions, default=-1) + 1, count), failure)
    return events


def start_launch(lab, *arguments):
    if shutil.which("ros2"):
        return lab.start("ros2", "launch", "esmac", "controller.launch.py", *arguments)
    return lab.start(sys.executable, Path(__file__).with_name("launch_stand_in.py"), *arguments)


def start_driving(lab, robot, is_moving):
    """Returns the launch once `is_moving` is true."""
    lab.write("forward.yaml", FORWARD)
    launch = start_launch(lab, "controller:=forward.yaml", "enable:=true")

    def send_goal():
        assert launch.poll() is None, launch.log
        robot.send_goal(5.0, 0.0)
        pause(robot, 0.1)

    wait_until(is_moving, pause=send_goal)
    return launch


def pause(robot, seconds):
    deadline = time.monotonic() + seconds
    robot.wait_until(lambda: time.monotonic() >= deadline)


def run_trial(lab, robot, seed):
    """Returns once the robot has stopped and every process has ended, and fails if either never happens."""
    commands = []

    def record_command(command, information):
        commands.append((information["received_timestamp"] / 1e9, command.linear.x != 0))

    def find_processes():
        """Returns the running descendants of the launch, including orphaned processes."""
        known_pids.update(*(list_descendants(pid) for pid in [launch.pid, *known_pids] if is_running(pid)))
        return [pid for pid in known_pids if is_running(pid)]

    subscription = robot.node.create_subscription(Twist, "cmd_vel", record_command, 1000)
    launch, known_pids = start_driving(lab, robot, lambda: commands and commands[-1][1]), set()
    assert len(list_children(launch.pid)) == 2
    pause(robot, random.Random(seed).uniform(0, 0.2))

    events = sample_events(seed)
    for target, signal_number, seconds in events:
        pids = [pid for pid in find_processes() if get_process_name(pid) == target]
        for pid in [launch.pid] if target == "launch" and launch.poll() is None else pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal_number)
        if target == "launch" and signal_number == signal.SIGKILL:
            launch.wait()
        pause(robot, seconds)
    pause(robot, 0.6)
    robot.wait_until(lambda: not commands[-1][1])
    find_processes()
    launch.kill()
    robot.wait_until(lambda: not find_processes())
    pause(robot, 0.05)
    robot.node.destroy_subscription(subscription)
    assert not commands[-1][1], events
    holds = [end - start for (start, is_moving), (end, _) in itertools.pairwise(commands) if is_moving]
    return TrialResult(events, max(holds))
