"""Opens rqt once this process has discovered the run, because its plugins look for topics only once."""

import contextlib
import time

import rclpy
from rqt_gui.main import main

# Fast DDS peers announce themselves every 3 s.
DISCOVERY_SECONDS = 3.5

if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        # rqt reuses this context, including the discovered topics.
        rclpy.init()
        node = rclpy.create_node("_esmac_rqt")
        time.sleep(DISCOVERY_SECONDS)
        while rclpy.ok() and not node.count_publishers("/esmac/stats"):
            time.sleep(0.1)
        if rclpy.ok():
            main()
