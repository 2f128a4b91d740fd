"""A worker pool on several hosts, on an unreliable network."""

import signal
import sys
from pathlib import Path

import pytest
from network import Network
from processes import format_set_flags, wait_until

RUN_SETTINGS = "generations=1000000 population=96 esmac.epoch=12 finals.builtin_episodes=64"


def wait_for_generations(lab, run, count):
    start = lab.count_generations(run)
    wait_until(lambda: lab.count_generations(run) >= start + count)


def finish_and_compare_run(lab, network, evolver, run, seed):
    """The run is practically unbounded, so that it lasts longer than the faults on any machine."""
    evolver.send_signal(signal.SIGINT)
    evolver.expect_status(1)
    last = f"generations={lab.count_generations(run) + 3}"
    lab.start_node(
        "evolver", command_prefix=network.build_command_prefix(0), discovery="subnet", resume=run, set=last
    ).expect_status(0)
    lab.assert_same_as_on_threads(run, f"{format_set_flags(RUN_SETTINGS)} --set {last} --seed {seed}")


def test_two_runs_share_32_evaluators_on_three_hosts_despite_faults(lab):
    network = Network(lab, hosts=3)
    network.set_packet_loss(0.1)

    def start_evaluator(number):
        slow = ["ESMAC_SIMD=scalar"] if number == 0 else []
        return lab.start_node(
            "evaluator",
            f"number_{number}",
            command_prefix=network.build_command_prefix(number % 3, *slow),
            discovery="subnet",
        )

    def wait_for_all(numbers, expected_text, count=1):
        for number in numbers:
            first.wait_for_log(f"number_{number} {expected_text}", count)

    first = lab.start_node(
        "evolver",
        command_prefix=network.build_command_prefix(0),
        discovery="subnet",
        simulator="builtin",
        set=RUN_SETTINGS,
        seed=1,
        out="first",
    )
    evaluators = [start_evaluator(number) for number in range(26)]
    wait_for_all(range(26), "joined")
    wait_for_generations(lab, "first", 10)

    for number in (1, 2, 3):
        evaluators[number].kill()
        evaluators[number + 3].send_signal(signal.SIGSTOP)
    evaluators += [start_evaluator(number) for number in range(26, 32)]
    second = lab.start_node(
        "evolver",
        "other",
        command_prefix=network.build_command_prefix(1),
        discovery="subnet",
        simulator="builtin",
        set=RUN_SETTINGS,
        seed=2,
        out="second",
    )
    wait_for_all(range(1, 7), "has disconnected")
    wait_for_all(range(26, 32), "joined")
    wait_for_generations(lab, "first", 10)
    for suspended in evaluators[4:7]:
        suspended.send_signal(signal.SIGCONT)
    wait_for_all(range(4, 7), "joined", count=2)

    network.set_connected(2, False)
    disconnected = range(8, 32, 3)
    wait_for_all(disconnected, "has disconnected")
    wait_for_generations(lab, "first", 10)
    network.set_connected(2, True)
    wait_for_all(disconnected, "joined", count=2)
    wait_for_generations(lab, "first", 10)
    wait_for_generations(lab, "second", 10)

    assert network.measure_packet_loss(0) == pytest.approx(0.1, abs=0.02)
    second.send_signal(signal.SIGINT)
    finish_and_compare_run(lab, network, first, "first", seed=1)
    finish_and_compare_run(lab, network, second, "second", seed=2)
    assert [number for number, evaluator in enumerate(evaluators) if evaluator.poll() is not None] == [1, 2, 3]


@pytest.mark.parametrize("variables", [[], ["ROS_STATIC_PEERS=192.0.2.2"], ["ROS_DISCOVERY_SERVER=192.0.2.2:11811"]])
def test_default_run_is_unreachable_from_another_host(lab, variables):
    network = Network(lab, hosts=2)
    lab.start_node(
        "evaluator",
        "outsider",
        command_prefix=network.build_command_prefix(1, "ROS_STATIC_PEERS=192.0.2.1"),
        discovery="subnet",
    )
    closed = lab.start_node(
        "evolver", command_prefix=network.build_command_prefix(0, *variables), simulator="builtin", out="closed"
    )
    opened = lab.start_node(
        "evolver", command_prefix=network.build_command_prefix(0), discovery="subnet", simulator="builtin", out="open"
    )
    opened.wait_for_log("outsider joined")
    closed.wait_for_log("waiting for an evaluator")
    assert "outsider" not in closed.log


@pytest.mark.parametrize("discovery_range", ["LOCALHOST", "SUBNET"])
def test_default_run_is_reachable_from_tools_on_its_host(lab, discovery_range):
    network = Network(lab, hosts=1)
    examples = Path(__file__).parents[2] / "examples"
    evolver = lab.start_node(
        "evolver",
        command_prefix=network.build_command_prefix(0),
        experiment=examples / "thermostat.yaml",
        set="generations=2",
    )
    host = network.build_command_prefix(0, f"ROS_AUTOMATIC_DISCOVERY_RANGE={discovery_range}")
    discovery = f"discovery:={discovery_range.lower()}"
    lab.start(*host, sys.executable, examples / "thermostat.py", "--ros-args", "-p", discovery)
    evolver.expect_status(0)


def test_localhost_discovery_is_rejected_where_it_cannot_hold(lab):
    evaluator = lab.start_node("evaluator", command_prefix=["env", "ROS_DISTRO=humble"])
    evaluator.expect_status(2)
    assert "cannot enforce" in evaluator.log
