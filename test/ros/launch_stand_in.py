"""Starts, restarts and stops the nodes as controller.launch.py does, for machines without `ros2 launch`."""

import os
import signal
import subprocess
import sys
import time

from esmac_launch.settings import END_WITH_LAUNCH, WATCHDOG_RESTART_TIME, plan_controller, plan_watchdog


def start_node(settings):
    parameters = [word for name, text in settings.parameters.items() for word in ("-p", f"{name}:={text}")]
    prefix = END_WITH_LAUNCH.split() if settings.executable == "watchdog" else []
    command = [*prefix, os.path.join(os.environ["ESMAC_PROGRAMS"], settings.executable), "--ros-args", *parameters]
    return subprocess.Popen(command, env=os.environ | {"ESMAC_LAUNCH_PID": str(os.getpid())})


def main():
    arguments = dict(word.split(":=") for word in sys.argv[1:])
    controller, watchdog = start_node(plan_controller(arguments)), start_node(plan_watchdog(arguments))
    deadline = None
    while deadline is None or time.monotonic() < deadline:
        time.sleep(0.01)
        if watchdog.poll() is not None:
            watchdog = start_node(plan_watchdog(arguments))
        if deadline is None and controller.poll() is not None:
            deadline = time.monotonic() + WATCHDOG_RESTART_TIME
    watchdog.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
