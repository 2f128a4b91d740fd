"""A domain that a program registers, and the description that evaluators receive."""

import os
from pathlib import Path

from esmac.msg import Setup

TOY_DOMAIN = Path(os.environ["ESMAC_EXAMPLES"]) / "toy_domain"


def test_registered_domain_evolves_on_evaluator_nodes_as_on_threads(lab):
    lab.write("toy.yaml", "{task: centering, generations: 10, population: 24}")
    lab.start("env", "TOY_NODE=evaluator", TOY_DOMAIN)
    parameters = ["--ros-args", "-p", "experiment:=toy.yaml", "-p", "out:=nodes"]
    lab.start("env", "TOY_NODE=evolver", TOY_DOMAIN, *parameters).expect_status(0)
    lab.start(TOY_DOMAIN, "evolve", "toy.yaml", "--out", "threads").expect_status(0)
    lab.assert_same_runs("nodes", "threads")
    assert "Task centering" in lab.read("nodes/report.html")


def test_evaluator_rejects_description_that_names_a_file_or_has_a_wrong_hash(lab, observer):
    lab.write("room.yaml", "lights: [{at: [1, 1]}]")
    evaluator = lab.start_node("evaluator")
    publisher = observer.node.create_publisher(Setup, "setup", observer.build_qos(latched=True))
    for description, cause in [
        ("worlds: [room.yaml]", "reads no files"),
        ("worlds: [clutter]", "is not the hash of its `description`"),
    ]:
        publisher.publish(Setup(hash=1, description=description))
        evaluator.wait_for_log(cause)


def test_controller_node_assumes_no_robot_for_external_task(lab):
    task = "{external: {name: t, inputs: {a: [0, 1]}, outputs: [left, right]}}"
    lab.write("controller.yaml", f"task: {task}\nstates: {{go: {{}}}}")
    controller = lab.start_node("controller", controller="controller.yaml")
    controller.expect_status(2)
    assert "set `robot`" in controller.log
