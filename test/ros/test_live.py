"""Monitoring and controlling a run in progress."""

import functools

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from esmac.msg import Stats
from nav_msgs.msg import OccupancyGrid
from processes import format_set_flags
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

UNBOUNDED_RUN = "generations=1000000 population=24 finals.builtin_episodes=16"


@functools.cache
def get_client(observer, service):
    """All calls share one client, because the evolver may exit before it discovers a new client."""
    return observer.node.create_client(Trigger, f"evolver/{service}")


def call_trigger(observer, service):
    client = get_client(observer, service)
    observer.wait_until(client.service_is_ready)
    future = client.call_async(Trigger.Request())
    observer.wait_until(future.done)
    return future.result()


def wait_for_entry(observer, reports, name, message):
    reports.clear()

    def list_entries():
        return [
            status
            for report in reports
            for status in report.status
            if status.name == name and status.message == message
        ]

    observer.wait_until(list_entries)
    return list_entries()[-1]


def test_pause_resume_and_stop_do_not_change_result(lab, observer):
    reports = observer.subscribe(DiagnosticArray, "/diagnostics")
    evolver = lab.start_node("evolver", simulator="builtin", set=UNBOUNDED_RUN, out="nodes", keep_alive="true")
    lab.start_node("evaluator", "one")
    observer.wait_until(lambda: lab.count_generations("nodes") > 3)
    assert call_trigger(observer, "pause").success
    for _ in range(4):
        wait_for_entry(observer, reports, "/esmac/evolver: one", "idle")
    paused_at = lab.count_generations("nodes")
    for _ in range(3):
        wait_for_entry(observer, reports, "/esmac/evolver", "paused")
    assert lab.count_generations("nodes") == paused_at

    assert call_trigger(observer, "resume").success
    observer.wait_until(lambda: lab.count_generations("nodes") > paused_at + 3)
    assert call_trigger(observer, "stop").success
    wait_for_entry(observer, reports, "/esmac/evolver", "the run has ended")
    assert "The champion is" in evolver.log and "fresh episodes" in lab.read("nodes/report.html")
    assert not call_trigger(observer, "pause").success
    assert call_trigger(observer, "stop").success
    evolver.expect_status(0)

    more = f"--set generations={lab.count_generations('nodes') + 2}"
    lab.run_esmac(f"evolve --resume nodes {more}")
    lab.run_esmac(f"evolve {format_set_flags(UNBOUNDED_RUN)} {more} --out threads")
    lab.assert_same_runs("nodes", "threads")


def test_diagnostics_track_evaluators_and_second_stop_needs_no_evaluator(lab, observer):
    reports = observer.subscribe(DiagnosticArray, "/diagnostics")
    evolver = lab.start_node("evolver", simulator="builtin", set=UNBOUNDED_RUN, out="run")
    assert (
        wait_for_entry(observer, reports, "/esmac/evolver", "waiting for an evaluator").level == DiagnosticStatus.WARN
    )
    evaluator = lab.start_node("evaluator", "one", threads=2)
    observer.wait_until(lambda: lab.count_generations("run") > 1)
    call_trigger(observer, "pause")
    values = {pair.key: pair.value for pair in wait_for_entry(observer, reports, "/esmac/evolver: one", "idle").values}
    assert values["threads"] == "2" and int(values["episodes"]) > 0
    evaluator.kill()
    assert wait_for_entry(observer, reports, "/esmac/evolver: one", "gone").level == DiagnosticStatus.WARN
    call_trigger(observer, "stop")
    assert call_trigger(observer, "stop").message == "stopping now"
    evolver.expect_status(1)
    assert "resume:=run" in evolver.log


@pytest.mark.parametrize(
    ("experiment", "marker_namespace"), [("phototaxis", "obstacles"), ("insert", "block"), ("go-to-goal", "lights")]
)
def test_run_waits_for_viewer_and_publishes_champion_paths(lab, observer, experiment, marker_namespace):
    lab.write_map()
    changes = "generations=3 population=12 finals.builtin_episodes=16" + " worlds=room.yaml" * (
        marker_namespace == "lights"
    )
    reports = observer.subscribe(DiagnosticArray, "/diagnostics")
    lab.start_node("evolver", experiment=experiment, simulator="builtin", set=changes, out="run", viewer="true")
    lab.start_node("evaluator", "one")
    wait_for_entry(observer, reports, "/esmac/evolver: one", "idle")
    assert lab.read("run/stats.csv") == ""
    markers, maps = observer.subscribe(MarkerArray, "markers", True), observer.subscribe(OccupancyGrid, "map", True)
    stats = observer.subscribe(Stats, "stats", True)
    observer.wait_until(lambda: markers and stats and (maps or marker_namespace != "lights"))
    paths = [marker for marker in markers[-1].markers if marker.ns == "paths"]
    assert len(paths) == 4 and all(len(path.points) == len(path.colors) > 1 for path in paths)
    assert len({(path.pose.position.x, path.pose.position.y) for path in paths}) == (1 if maps else 4)
    assert marker_namespace in {marker.ns for marker in markers[-1].markers} and stats[0].species >= 1
