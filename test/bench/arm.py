"""Prints the Markdown table of the arm's results."""

import argparse
import tempfile

from results import format_median_and_range, get_champion_path, run_esmac
from timing import print_header, print_row

EXPERIMENTS = ["reach", "insert", "grab-and-insert", "grab-and-insert-team", "insert-by-readings"]
# A `reach` champion records the fault that it was trained with.
REACH_FLAGS = [["--malfunctioning-joints", joints] for joints in ("none", "1,2,4")]


def report_results(
    program: str, experiments: list[str], seeds: int, gazebo_count: int, output_directory: str | None
) -> None:
    print_header("experiment", "seconds", "states", "weights", "success", "RMS error, mm", "in Gazebo")
    for name in experiments:
        with tempfile.TemporaryDirectory() as temporary_directory:
            prefix = f"{output_directory or temporary_directory}/{name}"
            runs = [
                run_esmac(program, "evolve", name, "--seed", str(n), "--out", f"{prefix}-{n}") for n in range(seeds)
            ]
            for flags in REACH_FLAGS if name == "reach" else [[]]:
                commands = [[program, "evaluate", get_champion_path(run), *flags] for run in runs]
                evaluations = [run_esmac(*command) for command in commands]
                gazebo_results = [run_esmac(*command, "--simulator", "gazebo") for command in commands[:gazebo_count]]
                print_row(
                    " ".join([f"`{name}`", *flags]),
                    *(format_median_and_range(runs, key, ".0f") for key in ("seconds", "states", "weights")),
                    format_median_and_range(evaluations, "success_rate", ".1%"),
                    format_median_and_range(evaluations, "rms_error_mm", ".2f"),
                    ", ".join(
                        f"{result['success_rate']:.0%} and {result['rms_error_mm']:.2f} mm" for result in gazebo_results
                    ),
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", help="by default all of the arm's")
    parser.add_argument("--esmac", default="target/release/esmac", help="the program")
    parser.add_argument("--seeds", type=int, default=10, help="runs of each experiment, with seeds from 0")
    parser.add_argument("--gazebo", type=int, default=0, help="how many of the first champions to try there")
    parser.add_argument("--out", help="a directory to keep the runs in")
    options = parser.parse_args()
    report_results(options.esmac, options.experiments or EXPERIMENTS, options.seeds, options.gazebo, options.out)


if __name__ == "__main__":
    main()
