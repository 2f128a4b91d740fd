"""Kills, disk errors and faulty evaluators. After each fault, the champion equals that of a fault-free run."""

import itertools
import os
import random
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest
from esmac.msg import EvaluatorStatus, Fitness, Genomes, Outcomes, Setup
from network import Namespace
from processes import PROGRAMS, TIMEOUT, format_set_flags, list_children, wait_until

RUN_SETTINGS = (
    "generations=14 population=24 episodes=16 esmac.epoch=6 finals.builtin_episodes=16 report.builtin_episodes=64"
)
METHODS = ["esmac", "standard", "neat", "self-regulating"]


@pytest.mark.parametrize("program", ["esmac", "evolver"])
def test_hundred_random_kills_do_not_change_result(lab, program):
    def start(settings, out):
        can_resume = (lab.directory / out / "experiment.yaml").exists()
        if program == "esmac":
            return lab.start_esmac(
                f"evolve --resume {out}" if can_resume else f"evolve {format_set_flags(settings)} --out {out}"
            )
        if can_resume:
            return lab.start_node("evolver", resume=out)
        return lab.start_node("evolver", simulator="builtin", set=settings, out=out)

    if program == "evolver":
        lab.start_node("evaluator")
    generator, kill_count = random.Random(0), 0
    for number, method in enumerate(itertools.cycle(METHODS)):
        settings, start_time = f"{RUN_SETTINGS} method={method} seed={number}", time.monotonic()
        lab.run_esmac(f"evolve {format_set_flags(settings)} --out calm-{number}")
        max_lifetime = time.monotonic() - start_time
        while True:
            run = start(settings, f"run-{number}")
            try:
                assert run.wait(generator.uniform(0, max_lifetime) if kill_count < 100 else TIMEOUT) == 0, run.log
                break
            except subprocess.TimeoutExpired:
                run.kill()
                kill_count += run.wait() == -signal.SIGKILL
                # The lifetime grows, so that the run finishes however long its start-up takes.
                max_lifetime *= 1.1
                assert max_lifetime < TIMEOUT, run.log
        lab.assert_same_runs(f"run-{number}", f"calm-{number}")
        assert not list(lab.directory.glob(f"run-{number}/.esmac-draft-*"))
        if kill_count == 100:
            break


class TmpfsDisk:
    def __init__(self, lab):
        self.lab, self.namespace = lab, Namespace(lab)
        self.namespace.run("mkdir disk && mount -t tmpfs tmpfs disk")

    def remount(self, options):
        self.namespace.run(f"mount -o remount,{options} disk")

    def evolve(self, out):
        has_started = "experiment.yaml" in self.namespace.run(f"ls disk/{out} 2>/dev/null || true")
        arguments = f"--resume disk/{out}" if has_started else f"{format_set_flags(RUN_SETTINGS)} --out disk/{out}"
        run = self.lab.start(*self.namespace.command_prefix, PROGRAMS / "esmac", "evolve", *shlex.split(arguments))
        run.wait()
        return run

    def assert_matches_reference_run(self, out):
        self.namespace.run(f"cp -r disk/{out} .")
        self.lab.assert_same_as_on_threads(out, format_set_flags(RUN_SETTINGS))


def test_full_disk_gives_error_and_run_resumes(lab):
    disk, files = TmpfsDisk(lab), set()
    disk.namespace.run("echo > disk/other")
    for pages in itertools.count(1):
        disk.remount(f"size={4 * pages}k")
        run = disk.evolve("run")
        if run.returncode == 0:
            break
        assert run.returncode == 1 and "No space left on device" in run.log, run.log
        files.add(run.log.split("cannot write disk/run/")[1].split(":")[0])
    assert files >= {"experiment.yaml", "stats.csv", "champion.yaml", "checkpoint.json", "report.html"}
    disk.assert_matches_reference_run("run")


def test_read_only_directory_gives_error(lab):
    disk = TmpfsDisk(lab)
    disk.evolve("old").expect_status(0)
    disk.remount("ro")
    for out, path in [("old", "old/stats.csv"), ("new", "new")]:
        run = disk.evolve(out)
        assert run.returncode == 1 and f"cannot write disk/{path}: Read-only file system" in run.log
    disk.assert_matches_reference_run("old")


class FakeEvaluator:
    """Registers as an esmac evaluator, and passes each batch to `build_result`."""

    def __init__(self, lab, observer, name, build_result):
        version = lab.start_esmac("--version")
        version.expect_status(0)
        self.status = EvaluatorStatus(name=name, version=version.log.split()[1], simulators=["builtin"], threads=1)
        self.setups, self.batch_count, self.is_alive = observer.subscribe(Setup, "setup", latched=True), 0, True
        self.result_publisher = observer.create_publisher(Fitness, "fitness")
        self.heartbeats = observer.create_publisher(EvaluatorStatus, "evaluators")
        observer.node.create_timer(0.1, self.publish_heartbeat)
        observer.node.create_subscription(
            Genomes, f"{name}/genomes", lambda batch: self.handle_batch(batch, build_result), 16
        )

    def publish_heartbeat(self):
        self.status.setups = [setup.hash for setup in self.setups]
        if self.is_alive:
            self.heartbeats.publish(self.status)

    def handle_batch(self, batch, build_result):
        self.batch_count += 1
        jobs = build_result(batch)
        self.is_alive &= jobs is not None
        if self.is_alive:
            self.result_publisher.publish(Fitness(batch=batch.batch, evaluator=self.status.name, jobs=jobs))


def test_malformed_results_and_statuses_do_not_affect_run(lab, observer):
    def build_oversized_outcomes(job):
        count, states = job.episodes, len(job.genome.states)
        scores = [1e9] * count
        return Outcomes(score=scores, guidance=scores, success=[True] * count, state_steps=[2**31] * count * states)

    result_builders = {
        "empty": lambda _: [],
        "ragged": lambda batch: [Outcomes(score=[1.0], measures=[1.0] * 7)] * len(batch.jobs),
        "blank": lambda batch: [Outcomes()] * len(batch.jobs),
        "endless": lambda batch: [build_oversized_outcomes(job) for job in batch.jobs],
    }
    lab.start_node("evaluator")
    unbounded_run = f"{RUN_SETTINGS} generations=1000000"
    evolver = lab.start_node("evolver", simulator="builtin", set=unbounded_run, out="nodes")
    wait_until(lambda: lab.count_generations("nodes") > 0)
    fake_evaluators = [
        FakeEvaluator(lab, observer, name, build_result) for name, build_result in result_builders.items()
    ]
    fake_evaluators[0].status.threads = 2**32 - 1
    for name in ("../cmd_vel", "", "9" * 5000):
        misnamed_evaluator = FakeEvaluator(lab, observer, "stranger", lambda _: [])
        misnamed_evaluator.status.name = name
    observer.wait_until(
        lambda: (
            all(evaluator.batch_count > 1 for evaluator in fake_evaluators) and evolver.log.count("is rejected") >= 3
        )
    )
    assert "invalid result for batch" in evolver.log
    evolver.send_signal(signal.SIGINT)
    evolver.expect_status(1)
    last = f"generations={lab.count_generations('nodes') + 1}"
    lab.start_node("evolver", resume="nodes", set=last).expect_status(0)
    lab.assert_same_as_on_threads("nodes", format_set_flags(f"{RUN_SETTINGS} {last}"))


def test_job_that_crashes_every_evaluator_is_reported_and_the_run_can_resume(lab, observer):
    settings = "method=standard population=2 generations=3"
    evolver, crashed_evaluators = lab.start_node("evolver", simulator="builtin", set=settings, out="nodes"), []
    while evolver.poll() is None:
        # The evaluators start in sequence, as when the launch file respawns them.
        crashed_evaluators.append(FakeEvaluator(lab, observer, f"victim_{len(crashed_evaluators)}", lambda _: None))
        gone = f"{crashed_evaluators[-1].status.name} has disconnected"
        observer.wait_until(lambda gone=gone: gone in evolver.log or evolver.poll() is not None)
    assert evolver.returncode == 1 and "failed 3 times, last on victim_" in evolver.log
    assert "the evaluator crashed" in evolver.log and len(crashed_evaluators) < 8
    lab.start_node("evaluator")
    lab.start_node("evolver", resume="nodes").expect_status(0)
    lab.assert_same_as_on_threads("nodes", format_set_flags(settings))


@pytest.mark.gazebo
def test_gazebo_hang_or_crash_retries_one_batch(lab):
    settings = (
        "method=standard generations=5 population=4 gazebo_episodes=1 "
        "finals.gazebo_finalists=2 finals.gazebo_episodes=1 report.gazebo_episodes=1"
    )
    evaluators = [lab.start_node("evaluator") for _ in range(2)]
    evolver = lab.start_node("evolver", simulator="gazebo", set=settings, out="nodes")
    wait_until(
        lambda: lab.count_generations("nodes") > 0 and all(list_children(evaluator.pid) for evaluator in evaluators)
    )
    [hung], [crashed] = (list_children(evaluator.pid) for evaluator in evaluators)
    os.kill(hung, signal.SIGSTOP)
    os.kill(crashed, signal.SIGKILL)
    evolver.expect_status(0)
    if Path(f"/proc/{hung}").exists():
        os.kill(hung, signal.SIGKILL)
    assert evaluators[1].log.count("retrying the episode") == 1
    lab.assert_same_as_on_threads("nodes", f"{format_set_flags(settings)} --simulator gazebo")
