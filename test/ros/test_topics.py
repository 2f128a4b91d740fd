"""The topics that a run publishes."""

import copy
import csv
import signal

import pytest
from esmac.msg import Champion, EvaluatorStatus, Fitness, Genomes, Setup, Stats

TINY_BUDGET = (
    "method=standard generations=2 population=3 episodes=1 finals.gazebo_finalists=2 finals.gazebo_episodes=1 "
    "finals.builtin_episodes=2 report.gazebo_episodes=2 report.builtin_episodes=2"
)


def observe_run(lab, observer, simulator):
    """Returns the evolver, which keeps running, and the lists of batches and results."""
    batches, results = observer.subscribe(Genomes, "one/genomes"), observer.subscribe(Fitness, "fitness")
    statuses, champions = (
        observer.subscribe(EvaluatorStatus, "evaluators"),
        observer.subscribe(Champion, "champion", True),
    )
    setups = observer.subscribe(Setup, "setup", latched=True)
    # The run takes milliseconds, so it must not begin before both nodes know our subscriptions. A node that
    # has reached a later one knows the earlier ones.
    evaluator = lab.start_node("evaluator", "one")
    observer.wait_until(lambda: statuses)
    evaluator.send_signal(signal.SIGSTOP)
    evolver = lab.start_node("evolver", simulator=simulator, set=TINY_BUDGET, out="run", keep_alive="true")
    observer.wait_until(lambda: setups)
    evaluator.send_signal(signal.SIGCONT)
    observer.wait_until(lambda: champions and champions[-1].scores)
    return evolver, batches, results


@pytest.mark.parametrize("simulator", ["builtin", pytest.param("gazebo", marks=pytest.mark.gazebo)])
def test_rclpy_node_reads_genomes_fitness_stats_and_champion(lab, observer, simulator):
    evolver, batches, results = observe_run(lab, observer, simulator)
    stats, champions = observer.subscribe(Stats, "stats", latched=True), observer.subscribe(Champion, "champion", True)
    observer.wait_until(lambda: len(stats) == 2 and champions and batches and results)
    observer.wait_until(lambda: batches and results and batches[-1].batch == results[-1].batch)

    batch, result = batches[-1], results[-1]
    assert (batch.simulator, result.evaluator, result.error) == (simulator, "one", "")
    assert [len(output.weights) for state in batch.jobs[0].genome.states for output in state.outputs] == [24] * 6
    assert [len(outcomes.score) for outcomes in result.jobs] == [job.episodes for job in batch.jobs]
    assert 0 < result.jobs[0].score[0] < 600

    for message, row in zip(stats, csv.DictReader(lab.read("run/stats.csv").splitlines()), strict=True):
        assert (message.generation, message.simulator) == (int(row["generation"]), simulator)
        assert message.best_fitness == pytest.approx(float(row["best_fitness"]))
        assert message.header.stamp.sec > 0

    [champion] = champions
    assert champion.file == lab.read("run/champion.yaml")
    assert champion.genome == batch.jobs[0].genome
    assert [(score.simulator, score.episodes) for score in champion.scores] == [(simulator, 2)]
    evolver.send_signal(signal.SIGINT)
    evolver.expect_status(0)


def test_malformed_batch_returns_error_and_evaluator_continues(lab, observer):
    _, batches, results = observe_run(lab, observer, "builtin")
    setups = observer.subscribe(Setup, "setup", latched=True)
    observer.wait_until(lambda: setups and batches)
    assert (setups[0].hash, setups[0].task) == (batches[0].setup, "phototaxis")
    assert "worlds:" in setups[0].description
    publisher = observer.create_publisher(Genomes, "one/genomes")
    observer.wait_until(lambda: publisher.get_subscription_count() == 2)

    corruptions = {
        "no setup": lambda batch: setattr(batch, "setup", 1),
        "webots": lambda batch: setattr(batch, "simulator", "webots"),
        "`episodes`": lambda batch: setattr(batch.jobs[0], "episodes", 2**32 - 1),
        "start state": lambda batch: setattr(batch.jobs[0].genome, "start", 9),
        "needs 24": lambda batch: batch.jobs[0].genome.states[0].outputs[0].weights.pop(),
        "NaN": lambda batch: setattr(batch.jobs[0].genome.states[0].outputs[0], "bias", float("nan")),
        "": lambda batch: None,
    }
    for number, (cause, corrupt) in enumerate(corruptions.items()):
        batch = copy.deepcopy(batches[0])
        batch.batch = number
        corrupt(batch)
        publisher.publish(batch)
        observer.wait_until(lambda number=number: results and results[-1].batch == number)
        assert cause in results[-1].error
        assert bool(results[-1].jobs) == (cause == "")


def test_evaluator_of_another_version_is_rejected_by_name(lab, observer):
    evolver = lab.start_node("evolver", simulator="builtin", set=TINY_BUDGET)
    publisher = observer.create_publisher(EvaluatorStatus, "evaluators")
    status = EvaluatorStatus(name="ancient", version="0.0.1", simulators=["builtin"], threads=1)
    observer.node.create_timer(0.1, lambda: publisher.publish(status))
    observer.wait_until(lambda: "ancient is rejected: it runs esmac 0.0.1" in evolver.log)
    assert observer.node.count_publishers("ancient/genomes") == 0
