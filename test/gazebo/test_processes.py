"""The child processes that host Gazebo."""

import csv
import os
import signal
from pathlib import Path

import pytest
from processes import format_set_flags, is_running, list_children, wait_until

pytestmark = pytest.mark.gazebo

TINY_BUDGET = format_set_flags(
    "method=standard population=4 gazebo_episodes=1 "
    "finals.gazebo_finalists=2 finals.gazebo_episodes=1 report.gazebo_episodes=1"
)


def start_with_two_gazebo_workers(lab, generations, out):
    esmac = lab.start_esmac(
        f"evolve --simulator gazebo {TINY_BUDGET} --set generations={generations} --threads 2 --out {out}"
    )
    wait_until(lambda: lab.count_generations(out) >= 1 and len(list_children(esmac.pid)) == 2)
    return esmac, list_children(esmac.pid)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_each_gazebo_has_own_loopback_partition_and_exits_with_parent(lab, signal_number):
    esmac, gazebos = start_with_two_gazebo_workers(lab, 1000, "run")
    environments = [set(Path(f"/proc/{pid}/environ").read_text().split("\0")) for pid in gazebos]
    assert all("GZ_IP=127.0.0.1" in environment for environment in environments)
    assert [line.split("=")[0] for line in environments[0] ^ environments[1]] == ["GZ_PARTITION"] * 2

    # Signals the whole process group, as a terminal does on Ctrl-C.
    os.killpg(esmac.pid, signal_number)
    esmac.expect_status(1 if signal_number == signal.SIGINT else -signal_number)
    wait_until(lambda: not any(map(is_running, gazebos)))


def test_gazebo_crash_does_not_change_result(lab):
    esmac, gazebos = start_with_two_gazebo_workers(lab, 4, "crashed")
    os.kill(gazebos[0], signal.SIGKILL)
    esmac.expect_status(0)
    assert "retrying the episode" in esmac.log
    lab.run_esmac(f"evolve --simulator gazebo {TINY_BUDGET} --set generations=4 --threads 1 --out calm")
    lab.assert_same_runs("crashed", "calm")


def test_staged_run_continues_evolution_in_gazebo(lab):
    run = lab.run_esmac(
        f"evolve --simulator staged {TINY_BUDGET} --set generations=3 --set gazebo_generations=2 --out run"
    )
    rows = list(csv.DictReader(lab.read("run/stats.csv").splitlines()))
    assert [row["simulator"] for row in rows] == ["builtin"] * 3 + ["gazebo"] * 2
    assert (run["generations"], int(rows[-1]["total_episodes"])) == (5, 3 * 4 * 4 + 2 * 4)
