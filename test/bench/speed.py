"""Prints the Markdown tables of docs/performance.md. Those of nodes and Gazebo need a colcon build."""

import argparse
import os
import re
import statistics
import subprocess
import sys
from collections.abc import Callable

import inputs
from timing import (
    BENCH_DIRECTORY,
    PROGRAMS,
    Measurement,
    Settings,
    measure_idle_cpu_fraction,
    measure_on_nodes,
    measure_on_threads,
    measure_peer,
    print_header,
    print_row,
)

# The number of lights that each task needs.
WHEELED_TASKS = {"phototaxis": 1, "come-and-go": 1, "cued-choice": 2, "foraging": 2, "go-to-goal": 1}
ARM_TASKS = ["reach", "insert", "grab-and-insert"]
MODES = ["joint-position", "joint-velocity", "ik-position", "ik-velocity", "joint-torque"]
# For each method, the key that sets its number of states, hidden nodes or networks, and the key's default.
METHODS: dict[str, tuple[str, int] | None] = {
    **dict.fromkeys(["standard", "selector"], ("thesis.states", 3)),
    **dict.fromkeys(["adaptive", "adaptive-selector", "perceptron"]),
    "hidden-layer": ("thesis.hidden", 24),
    "neat": None,
    "esp": None,
    **dict.fromkeys(["self-regulating", "input-grounded", "asn-assisted"], ("esp.networks", 3)),
}
Runner = Callable[[str, Settings], Measurement]
SHORT_RUN: Settings = {"generations": 15, "episodes": 16, "finals.builtin_episodes": 16, "report.builtin_episodes": 16}


def format_millions(run: Measurement) -> str:
    return f"{run.steps_per_cpu_second / 1e6:.{1 if run.steps_per_cpu_second > 1e7 else 2}f}"


def tasks(seed: int) -> None:
    kheperax = measure_peer("kheperax")
    print_header("run", "million steps per CPU-second", "x Kheperax", "seconds", "CPU-seconds", "MB")
    print_row("Kheperax", f"{kheperax / 1e6:.3f}", "1", "", "", "")

    def report_row(label: str, experiment: str, settings: Settings, **variables: str) -> None:
        run = measure_on_threads(experiment, settings | {"seed": seed}, **variables)
        times = [f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}", f"{run.megabytes:.0f}"]
        print_row(label, format_millions(run), f"{run.steps_per_cpu_second / kheperax:.0f}", *times)

    for name in [*WHEELED_TASKS, "navigation", "thesis"]:
        report_row(f"`{name}`", name, {"robot": "footbot"})
    report_row("`phototaxis`, AVX2", "phototaxis", {}, ESMAC_SIMD="avx2")
    for method in ("selector", "hidden-layer"):
        report_row(f"`thesis`, `{method}`", "thesis", {"method": method})
    for method in METHODS:
        report_row(f"`{method}`", "phototaxis", {"method": method, "generations": 100})


def arm(seed: int) -> None:
    mujoco = measure_peer("mujoco")
    print_header("mode", "`reach`", "`insert`", "`insert`, AVX2", "`insert`, x MuJoCo")
    print_row("MuJoCo", "", f"{mujoco / 1e6:.3f}", "", "1")
    for mode in MODES:
        settings = SHORT_RUN | {"mode": mode, "generations": 20, "neat.connectivity": "full", "seed": seed}
        runs = [measure_on_threads(task, settings) for task in ("reach", "insert")]
        runs.append(measure_on_threads("insert", settings, ESMAC_SIMD="avx2"))
        print_row(f"`{mode}`", *map(format_millions, runs), f"{runs[1].steps_per_cpu_second / mujoco:.0f}")


def xor(_seed: int) -> None:
    command = ["cargo", "run", "--release", "--locked", "--quiet", "--example", "classic", "--", "xor"]
    [esmac_milliseconds] = map(
        float, re.findall(r"([\d.]+) ms", subprocess.check_output(command, cwd=BENCH_DIRECTORY, text=True))
    )
    peer_milliseconds = measure_peer("neat")
    print_header("a generation of 150 on XOR", "ms", "x neat-python")
    print_row("neat-python", f"{peer_milliseconds:.2f}", "1")
    print_row("`neat`", f"{esmac_milliseconds:.3f}", f"{peer_milliseconds / esmac_milliseconds:.0f}")


def size(seed: int) -> None:
    print_header("run", "million steps per CPU-second", "population", "episodes", "obstacles", "states")

    def report_row(
        label: str,
        name: str,
        task_settings: Settings,
        states: Callable[[int], Settings] | None,
        runner: Runner = measure_on_threads,
    ) -> None:
        def measure(changes: Settings) -> Measurement:
            return runner(name, base | changes)

        lights = WHEELED_TASKS.get(name)
        worlds = [{"worlds": [inputs.generate_world(count, lights, seed)]} for count in (8, 80) if lights]
        base = SHORT_RUN | {"population": 144, "seed": seed} | task_settings | (worlds[0] if worlds else {})
        small = measure({})

        def measure_growth(changes: Settings, before: Measurement = small) -> str:
            return f"{measure(changes).evolving_seconds / before.evolving_seconds:.1f}"

        print_row(
            label,
            format_millions(small) if runner is measure_on_threads else "",
            measure_growth({"population": 10 * base["population"]}),
            measure_growth({"episodes": 10 * base["episodes"]}),
            measure_growth(worlds[1]) if worlds else "",
            measure_growth(states(10), measure(states(1))) if states else "",
        )

    def build_machine_settings(times: int) -> Settings:
        return {"start_from": inputs.generate_machine(3 * times, seed), "esmac.max_states": 3 * times}

    def scaled(key: str, default: int) -> Callable[[int], Settings]:
        return lambda times: {key: default * times}

    for name in WHEELED_TASKS:
        report_row(f"`{name}`", name, {"robot": "footbot"}, build_machine_settings)
    for name in ARM_TASKS:
        report_row(f"`{name}`", name, {}, None)
    for method, states in METHODS.items():
        report_row(f"`{method}`", "phototaxis", {"method": method}, scaled(*states) if states else None)
    if (PROGRAMS / "evolver").exists():
        report_row(
            "`phototaxis` on two nodes", "phototaxis", {"generations": 90}, build_machine_settings, measure_on_nodes
        )


def memory(seed: int) -> None:
    print_header("MB after", "500 generations", "5,000")

    def report_row(label: str, method: str, runner: Runner) -> None:
        settings = SHORT_RUN | {"method": method, "population": 24, "episodes": 4, "seed": seed}
        runs = [runner("phototaxis", settings | {"generations": count}) for count in (500, 5000)]
        print_row(label, *(f"{run.megabytes:.0f}" for run in runs))

    for method in ["esmac", "adaptive", "neat", "self-regulating"]:
        report_row(f"`{method}`", method, measure_on_threads)
    if (PROGRAMS / "evolver").exists():
        report_row("the evolver node", "esmac", measure_on_nodes)


def nodes(seed: int) -> None:
    """Medians of three, because a shared machine's speed varies by as much as these runs differ."""

    def seconds(name: str) -> list[float]:
        on_cores = [measure_on_threads(name, {"seed": seed}, "--threads", threads).seconds for threads in "12"]
        on_nodes = measure_on_nodes(name, {"seed": seed})
        return [*on_cores, on_nodes.seconds, on_nodes.cpu_seconds]

    print_header(
        "run", "one thread, s", "two threads", "gain", "two nodes", "of two threads' speed", "the evolver's CPU"
    )
    for name in ["phototaxis", "go-to-goal", "insert", "thesis"]:
        one, two, on_nodes, evolver = map(statistics.median, zip(*(seconds(name) for _ in range(3)), strict=True))
        cells = [f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}", f"{on_nodes:.1f}", f"{two / on_nodes:.0%}"]
        print_row(f"`{name}`", *cells, f"{evolver:.2f}")


def scaling(seed: int) -> None:
    """Each cost is the difference between two runs."""

    def cpu_seconds(generations: int, population: int, count: int) -> float:
        settings = {"generations": generations, "population": population, "esmac.islands": 1, "seed": seed}
        return measure_on_nodes("phototaxis", SHORT_RUN | settings, count).cpu_seconds

    job = (cpu_seconds(135, 1288, 2) - cpu_seconds(135, 288, 2)) / (135 * 1000)
    batch = (cpu_seconds(6000, 2, 2) - cpu_seconds(1000, 2, 2)) / (5000 * 2)
    heartbeat = (measure_idle_cpu_fraction(24) - measure_idle_cpu_fraction(0)) / (24 * 4)
    print_header("the evolver's CPU time for", "µs")
    for name, seconds in [("a job", job), ("a batch", batch), ("a heartbeat", heartbeat)]:
        print_row(name, f"{seconds * 1e6:.0f}")


def controller(seed: int) -> None:
    subprocess.run([sys.executable, BENCH_DIRECTORY / "latency.py", "--seed", str(seed)], check=True)


def gazebo(seed: int) -> None:
    """On one core, as each Gazebo has when all are busy. The first episode, with Gazebo's start, is left out."""
    print_header("in Gazebo", "steps per second", "inside Gazebo's step")
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    for name, generations in [("phototaxis", 90), ("go-to-goal", 135), ("insert", 40)]:
        staged_settings = {"simulator": "staged", "finals.gazebo_finalists": 1, "report.gazebo_episodes": 30}
        log = measure_on_threads(
            name, staged_settings | {"generations": generations, "seed": seed}, ESMAC_GAZEBO_TIMING="1"
        ).log
        _, first, *_, last = re.findall(r"(\d+) control steps, ([\d.]+) s of ([\d.]+) s", log)
        steps, inside, whole = (float(after) - float(before) for before, after in zip(first, last, strict=True))
        print_row(f"`{name}`", f"{steps / whole:.0f}", f"{inside / whole:.0%}")
    os.sched_setaffinity(0, cores)


def main() -> None:
    tables = {table.__name__: table for table in (tasks, arm, xor, size, memory, nodes, scaling, controller, gazebo)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(tables)}. Default: all")
    parser.add_argument("--seed", type=int, default=0, help="of the runs, and of the generated worlds and machines")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(tables):
        parser.error(f"there is no table {unknown.pop()}")
    for name in options.tables or tables:
        if name in ("nodes", "scaling", "controller", "gazebo") and not (PROGRAMS / "evolver").exists():
            print(f"\nLeft out, for want of a colcon build: {name}")
        else:
            tables[name](options.seed)


if __name__ == "__main__":
    main()
