"""Evolves a TurtleBot on each Nav2 map, and prints the Markdown tables of its success and of the speed."""

import argparse
import re
import statistics
import tempfile
from pathlib import Path

from results import format_median_and_range, get_champion_path, run_esmac
from timing import measure_on_threads, print_header, print_row

TILES = 4


def write_tiled_map(map_file: Path, directory: Path) -> Path:
    """A map of TILES x TILES copies of one with a binary PGM image. Episodes lie in every copy."""
    keys = map_file.read_text()
    name = re.findall(r"image: *(\S+)", keys)[0]
    pgm = (map_file.parent / name).read_bytes()
    width, height = map(int, re.sub(rb"#.*", b"", pgm[:200]).split()[1:3])
    pixels = pgm[-width * height :]
    band = b"".join(pixels[row * width : (row + 1) * width] * TILES for row in range(height))
    (directory / "tiled.pgm").write_bytes(f"P5 {width * TILES} {height * TILES} 255 ".encode() + band * TILES)
    (directory / "tiled.yaml").write_text(keys.replace(name, "tiled.pgm") + "\nfloor: all\n")
    return directory / "tiled.yaml"


def report_speed(label: str, map_file: Path, variables: dict[str, str]) -> None:
    measurements = [
        measure_on_threads("go-to-goal", {"worlds": str(map_file), "seed": seed}, **variables) for seed in (0, 1)
    ]
    steps_per_cpu_second = statistics.median(run.steps_per_cpu_second for run in measurements)
    seconds = statistics.median(run.seconds for run in measurements)
    print_row(
        label,
        f"{steps_per_cpu_second / 1e6:.1f} million",
        f"{seconds:.1f}",
        f"{max(run.megabytes for run in measurements):.0f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="+", type=lambda path: Path(path).resolve())
    parser.add_argument("--esmac", default="target/release/esmac", help="the program for the first table")
    parser.add_argument("--seeds", type=int, default=10, help="runs on each map, with seeds from 0")
    parser.add_argument("--gazebo", type=int, default=0, help="how many of the first champions to try there")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary_directory:
        print_header("map", "success", "states", "weights", "success in Gazebo")
        for index, path in enumerate(options.maps):
            evolve = [options.esmac, "evolve", "go-to-goal", "--set", f"worlds={path}"]
            runs = [
                run_esmac(*evolve, "--seed", str(n), "--out", f"{temporary_directory}/{index}-{n}")
                for n in range(options.seeds)
            ]
            evaluations = [
                run_esmac(options.esmac, "evaluate", get_champion_path(run), "--simulator", "gazebo")
                for run in runs[: options.gazebo]
            ]
            sizes = [format_median_and_range(runs, key, ".0f") for key in ("states", "weights")]
            in_gazebo = ", ".join(f"{result['success_rate']:.0%}" for result in evaluations)
            print_row(f"`{path.stem}`", format_median_and_range(runs, "success_rate", ".1%"), *sizes, in_gazebo)
        print_header("map", "steps per CPU-second", "seconds", "MB")
        for path in options.maps:
            report_speed(f"`{path.stem}`", path, {})
            report_speed(f"`{path.stem}`, {TILES * TILES} copies", write_tiled_map(path, Path(temporary_directory)), {})
            report_speed(f"`{path.stem}`, AVX2", path, {"ESMAC_SIMD": "avx2"})


if __name__ == "__main__":
    main()
