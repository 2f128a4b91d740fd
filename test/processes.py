"""Starts esmac's programs, and kills the processes that a test leaves running."""

import json
import math
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

PROGRAMS = Path(os.environ["ESMAC_PROGRAMS"])

# In seconds. This timeout only detects hangs: no test measures speed.
TIMEOUT = 240


def wait_until(condition, pause=lambda: time.sleep(0.01)):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        pause()


def read_process_status(pid):
    try:
        return Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def is_running(pid):
    status = read_process_status(pid)
    return bool(status) and "\nState:\tZ" not in status


def list_children(pid):
    all_pids = [int(name) for name in os.listdir("/proc") if name.isdecimal()]
    return [other for other in all_pids if f"\nPPid:\t{pid}\n" in read_process_status(other)]


def list_descendants(pid):
    return [descendant for child in list_children(pid) for descendant in [child, *list_descendants(child)]]


def get_process_name(pid):
    return read_process_status(pid).partition("\n")[0].removeprefix("Name:\t")


def format_set_flags(settings):
    """Converts `a=1 b=2` to `--set a=1 --set b=2`."""
    return " ".join(f"--set {setting}" for setting in settings.split())


class Process(subprocess.Popen):
    def __init__(self, command, directory, log):
        self.log_path = log
        with log.open("w") as output:
            super().__init__(command, cwd=directory, stdout=output, stderr=output, start_new_session=True)

    @property
    def log(self):
        return self.log_path.read_text()

    def wait_for_log(self, text, count=1):
        wait_until(lambda: self.log.count(text) >= count or self.poll() is not None)
        assert self.log.count(text) >= count, self.log

    def expect_status(self, status):
        assert self.wait(TIMEOUT) == status, self.log


class ProcessFixture:
    """Runs programs in an empty directory, and tracks their processes."""

    def __init__(self, directory):
        self.directory = directory / "lab"
        self.directory.mkdir()
        self.processes = []

    def start(self, *command):
        self.processes.append(Process(command, self.directory, self.directory.with_name(f"{len(self.processes)}.log")))
        return self.processes[-1]

    def start_esmac(self, arguments):
        return self.start(PROGRAMS / "esmac", *shlex.split(arguments))

    def run_esmac(self, arguments):
        command = [PROGRAMS / "esmac", *shlex.split(arguments), "--json"]
        result = subprocess.run(command, cwd=self.directory, stdout=subprocess.PIPE, timeout=TIMEOUT, check=True)
        return json.loads(result.stdout)

    def start_node(self, program, name=None, remap=(), command_prefix=(), options=(), **parameters):
        """`command_prefix` is a wrapper command such as `env`. `options` precede the parameters."""
        arguments = [*options]
        arguments += [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
        arguments += [word for rule in [*remap, *([f"__node:={name}"] if name else [])] for word in ("-r", rule)]
        return self.start(*command_prefix, PROGRAMS / program, "--ros-args", *arguments)

    def write_map(self):
        """Writes the map of a 5 x 4 m room with two pillars and four table legs."""
        legs = [(x, y) for x in (66, 84) for y in (20, 34)]
        is_solid = [
            (x, y) in legs or math.dist((x, y), (30, 25)) < 4 or (abs(x - 50) < 4 and abs(y - 55) < 6)
            for y in range(80)
            for x in range(100)
        ]
        (self.directory / "room.pgm").write_bytes(b"P5 100 80 255 " + bytes(0 if solid else 254 for solid in is_solid))
        keys = "resolution: 0.05\norigin: [-2, -1, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196"
        self.write("room.yaml", f"image: room.pgm\n{keys}")

    def write(self, name, text):
        (self.directory / name).write_text(text)

    def read(self, name):
        return (self.directory / name).read_text()

    def count_generations(self, run):
        stats = self.directory / run / "stats.csv"
        return stats.read_text().count("\n") - 1 if stats.exists() else 0

    def assert_same_runs(self, first, second):
        for name in ("champion.yaml", "stats.csv"):
            assert self.read(f"{first}/{name}") == self.read(f"{second}/{name}")

    def assert_same_as_on_threads(self, run, arguments):
        self.run_esmac(f"evolve {arguments} --out {run}-on-threads")
        self.assert_same_runs(run, f"{run}-on-threads")

    def clean_up(self):
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
