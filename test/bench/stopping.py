"""Times the robot's stop after random orders of kills and suspensions, under `ros2 launch` if that is installed."""

import argparse
import importlib
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import rclpy
from timing import BENCH_DIRECTORY, PROGRAMS, print_header, print_row

WATCHDOG_TIMEOUT = 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--orders", type=int, default=200)
    options = parser.parse_args()
    os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ESMAC_PROGRAMS": str(PROGRAMS)}
    # The benchmark reuses the trial and the fake robot of the tests.
    sys.path += [str(BENCH_DIRECTORY.parent), str(BENCH_DIRECTORY.parent / "ros")]
    processes, process_faults, stand_in = map(importlib.import_module, ["processes", "process_faults", "stand_in"])
    rclpy.init()
    robot, hold_times = stand_in.FakeRobot(), list[float]()
    for seed in range(options.first_seed, options.first_seed + options.orders):
        with tempfile.TemporaryDirectory() as directory:
            lab = processes.ProcessFixture(Path(directory))
            try:
                trial = process_faults.run_trial(lab, robot, seed)
            finally:
                lab.clean_up()
        hold_times.append(trial.max_hold_seconds)
        if trial.max_hold_seconds > WATCHDOG_TIMEOUT:
            print(f"seed {seed}: {trial}", file=sys.stderr)
    print_header("launcher", "orders", "stopped within the timeout", "median, s", "longest, s")
    print_row(
        "ros2 launch" if shutil.which("ros2") else "stand-in",
        str(len(hold_times)),
        str(sum(seconds <= WATCHDOG_TIMEOUT for seconds in hold_times)),
        f"{statistics.median(hold_times):.3f}",
        f"{max(hold_times):.3f}",
    )


if __name__ == "__main__":
    main()
