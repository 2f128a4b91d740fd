"""Runs the built-in experiments on several seeds, and prints the Markdown tables of docs/results.md."""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from timing import print_header, print_row

# For each experiment, the held-out worlds in which its champions are also evaluated.
EXPERIMENTS: dict[str, list[str]] = {
    "phototaxis": [],
    "four-scenarios": ["random-obstacles"],
    "navigation": [f"scenario-{number}" for number in range(1, 7)],
    "come-and-go": [],
    "cued-choice": [],
    "foraging": [],
}

Result = dict[str, Any]


def run_esmac(program: str, *arguments: str) -> Result:
    output = subprocess.check_output([program, *arguments, "--json"], stderr=subprocess.DEVNULL)
    result: Result = json.loads(output)
    return result


def format_median_and_range(results: list[Result], key: str, format_spec: str) -> str:
    values = [result[key] for result in results]
    return f"{statistics.median(values):{format_spec}} ({min(values):{format_spec}} to {max(values):{format_spec}})"


def get_champion_path(run: Result) -> str:
    return str(Path(run["run_dir"]) / "champion.yaml")


def report_builtin(program: str, name: str, runs: list[Result]) -> None:
    scores = [format_median_and_range(runs, "success_rate", ".1%"), format_median_and_range(runs, "fitness", ".2f")]
    print_row(f"`{name}`", *scores, *(format_median_and_range(runs, key, ".0f") for key in ("states", "weights")))
    for world in EXPERIMENTS[name]:
        evaluations = [
            run_esmac(program, "evaluate", get_champion_path(run), "--world", world, "--noise", "0.2") for run in runs
        ]
        print_row(
            f"... in `{world}`",
            format_median_and_range(evaluations, "success_rate", ".1%"),
            format_median_and_range(evaluations, "fitness", ".2f"),
            "",
            "",
        )


def report_gazebo(program: str, name: str, runs: list[Result]) -> None:
    evaluations = [
        run_esmac(program, "evaluate", get_champion_path(run), "--simulator", "staged", "--episodes", "100")
        for run in runs
    ]
    by_simulator = zip(*(result["scores"] for result in evaluations), strict=True)
    print_row(f"`{name}`", *(", ".join(f"{score['success_rate']:.0%}" for score in scores) for scores in by_simulator))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", default=list(EXPERIMENTS))
    parser.add_argument("--esmac", default="target/release/esmac", help="the program")
    parser.add_argument("--seeds", type=int, default=10, help="runs of each experiment, with seeds from 0")
    parser.add_argument(
        "--gazebo", type=int, default=0, help="how many of each experiment's first champions to try there"
    )
    parser.add_argument("--out", help="a folder to keep the runs in")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary_directory:
        runs: dict[str, list[Result]] = {}
        print_header("experiment", "success", "fitness", "states", "weights")
        for name in options.experiments:
            runs[name] = [
                run_esmac(
                    options.esmac,
                    "evolve",
                    name,
                    "--seed",
                    str(seed),
                    "--out",
                    f"{options.out or temporary_directory}/{name}-{seed}",
                )
                for seed in range(options.seeds)
            ]
            report_builtin(options.esmac, name, runs[name])
        if options.gazebo:
            print_header("experiment", "success built in", "success in Gazebo")
            for name in options.experiments:
                report_gazebo(options.esmac, name, runs[name][: options.gazebo])


if __name__ == "__main__":
    main()
