"""Times whole processes of esmac, on the command line or as nodes."""

import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCH_DIRECTORY = Path(__file__).resolve().parent
PROGRAMS = Path(os.environ.get("ESMAC_PROGRAMS", BENCH_DIRECTORY.parents[1] / "target/release"))

Settings = dict[str, Any]


@dataclass
class Measurement:
    steps: int
    seconds: float
    # Excludes start-up, the report and shutdown.
    evolving_seconds: float
    cpu_seconds: float
    megabytes: float
    log: str

    @property
    def steps_per_cpu_second(self) -> float:
        return self.steps / self.cpu_seconds


def format_overrides(settings: Settings) -> list[str]:
    return [f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in settings.items()]


def monitor_memory(pid: int, peaks: list[float]) -> None:
    """Appends peak RSS in MB until the process exits. `ru_maxrss` would include the RSS of the forked Python."""
    with contextlib.suppress(OSError):
        while found := re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            peaks.append(int(found[0]) / 1024)
            time.sleep(0.02)


def measure_command(command: list[str], variables: dict[str, str]) -> tuple[Measurement, str]:
    """Returns the measurement and standard output, from which the caller sets `steps`."""
    with tempfile.TemporaryDirectory() as directory, (Path(directory) / "log").open("w+") as log:
        start_time = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=directory, env=os.environ | variables, stdout=subprocess.PIPE, stderr=log
        )
        peaks = [0.0]
        threading.Thread(target=monitor_memory, args=(process.pid, peaks), daemon=True).start()
        output = process.stdout.read().decode() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start_time
        log.seek(0)
        if status != 0:
            raise RuntimeError(f"{command[:3]} failed: {log.read()}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Measurement(0, seconds, seconds, cpu_seconds, peaks[-1], log.read()), output


def measure_on_threads(experiment: str, settings: Settings, *options: str, **variables: str) -> Measurement:
    arguments = [word for pair in format_overrides(settings) for word in ("--set", pair)]
    measurement, output = measure_command(
        [str(PROGRAMS / "esmac"), "evolve", experiment, *arguments, *options, "--json"], variables
    )
    result = json.loads(output)
    measurement.steps, measurement.evolving_seconds = result["steps"], result["seconds"]
    return measurement


@contextlib.contextmanager
def start_evaluators(count: int) -> Iterator[None]:
    processes = [subprocess.Popen([PROGRAMS / "evaluator"], stderr=subprocess.DEVNULL) for _ in range(count)]
    try:
        yield
    finally:
        for evaluator in processes:
            evaluator.send_signal(signal.SIGINT)
        for evaluator in processes:
            evaluator.wait()


def build_evolver_command(**parameters: str) -> list[str]:
    arguments = [word for name, value in parameters.items() for word in ("-p", f"{name}:={json.dumps(value)}")]
    return [str(PROGRAMS / "evolver"), "--ros-args", *arguments]


def measure_idle_cpu_fraction(count: int, seconds: float = 10) -> float:
    """Returns the CPU fraction of an idle evolver that receives heartbeats from `count` evaluators."""
    with start_evaluators(count), tempfile.TemporaryDirectory() as directory:
        process = subprocess.Popen(
            build_evolver_command(simulator="external"), cwd=directory, stderr=subprocess.DEVNULL
        )
        readings = []
        for pause in (5, seconds):
            time.sleep(pause)
            threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
            readings.append(sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9)
        process.terminate()
        process.wait()
    return (readings[1] - readings[0]) / seconds


def measure_on_nodes(experiment: str, settings: Settings, count: int = 2) -> Measurement:
    """CPU time and memory cover only the evolver. The evaluators start at the same time, as in a launch."""
    with start_evaluators(count):
        command = build_evolver_command(
            experiment=experiment, simulator="builtin", set=" ".join(format_overrides(settings))
        )
        measurement, output = measure_command(command, {})
    [(steps, seconds)] = re.findall(r"([\d,]+) steps, ([\d.]+) s", output)
    measurement.steps, measurement.evolving_seconds = int(steps.replace(",", "")), float(seconds)
    return measurement


def measure_peer(name: str) -> float:
    """Runs the peer on one core, so that idle threads do not add to its CPU time."""
    core, python = str(min(os.sched_getaffinity(0))), BENCH_DIRECTORY.parents[1] / ".deps/peers/bin/python"
    return float(subprocess.check_output(["taskset", "-c", core, python, BENCH_DIRECTORY / f"{name}_speed.py"]))


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
