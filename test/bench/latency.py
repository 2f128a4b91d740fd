"""Times the controller node from the sending of a scan to the arrival of its command, over DDS on this host."""

import argparse
import json
import math
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import inputs
import rclpy
from geometry_msgs.msg import PoseStamped, TransformStamped, Twist
from rclpy.serialization import serialize_message
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage
from timing import PROGRAMS, print_header, print_row

NAMESPACE = "/esmac_latency"


def measure_latencies(controller: Path, beams: int, uses_watchdog: bool, scans: int) -> list[float]:
    """Returns the latency of each scan, in milliseconds."""
    node = rclpy.create_node("bench", namespace=NAMESPACE)
    arrivals: list[int] = []
    node.create_subscription(Twist, "cmd_vel", lambda _, info: arrivals.append(info["received_timestamp"]), 1)
    scan_topic, goals = node.create_publisher(LaserScan, "scan", 1), node.create_publisher(PoseStamped, "goal_pose", 1)
    tf = node.create_publisher(TFMessage, "tf", 1)
    pose, goal = TransformStamped(child_frame_id="base_link"), PoseStamped()
    pose.header.frame_id, goal.pose.position.x = "map", 5.0
    ranges = [0.8 + 0.4 * math.sin(beam / 7) for beam in range(beams)]
    scan = serialize_message(LaserScan(ranges=ranges, angle_increment=math.tau / beams, range_max=3.5))

    common = ["--ros-args", "-r", f"__ns:={NAMESPACE}", "-r", f"/tf:={NAMESPACE}/tf"]
    remapping = ["-r", "cmd_vel:=cmd_vel_unguarded"] if uses_watchdog else []
    commands = [
        [str(PROGRAMS / "controller"), *common, *remapping, "-p", f"controller:={controller}", "-p", "enable:=true"]
    ]
    commands += [[str(PROGRAMS / "watchdog"), *common]] if uses_watchdog else []
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    delays, warm_up_end = list[float](), time.monotonic() + 3
    while len(delays) < scans:
        tf.publish(TFMessage(transforms=[pose]))
        goals.publish(goal)
        rclpy.spin_once(node, timeout_sec=0.01)
        arrivals.clear()
        sent = time.time_ns()
        scan_topic.publish(scan)
        rclpy.spin_once(node, timeout_sec=0.2)
        if time.monotonic() > warm_up_end:
            delays.append((arrivals[0] - sent) / 1e6 if arrivals else math.inf)
    for process in processes:
        process.terminate()
        process.wait()
    node.destroy_node()
    return delays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the machines")
    parser.add_argument("--scans", type=int, default=2000)
    options = parser.parse_args()
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rclpy.init()
    print_header("beams", "states", "path", "median, ms", "99th percentile, ms")
    for beams, states, uses_watchdog in [(360, 3, False), (360, 3, True), (3600, 30, True)]:
        machine = {"robot": "turtlebot3-burger", "task": "go-to-goal", **inputs.generate_machine(states, options.seed)}
        with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
            print(json.dumps(machine), file=file, flush=True)
            delays = measure_latencies(Path(file.name), beams, uses_watchdog, options.scans)
        times = [statistics.median(delays), statistics.quantiles(delays, n=100)[98]]
        path = "through the watchdog" if uses_watchdog else "direct"
        print_row(str(beams), str(states), path, *(f"{delay:.2f}" for delay in times))


if __name__ == "__main__":
    main()
