"""examples/thermostat.py: its genome interpreter against the Rust step function, and its node against an evolver."""

import csv
import json
import random
import runpy
import sys
from collections import Counter
from pathlib import Path

import pytest
from esmac import msg
from network import Network
from processes import wait_until

EXAMPLE = Path(__file__).parents[2] / "examples/thermostat.py"
example = runpy.run_path(str(EXAMPLE))
Controller, f32 = example["Controller"], example["f32"]

WHEELED = {
    "header": {"robot": "footbot", "task": "phototaxis", "noise": 0.2},
    "inputs": [f"{ring}_{index}" for ring in ("prox", "light") for index in range(12)],
    "outputs": ["left", "right"],
    "reductions": [f"{function}({ring})" for function in ("max", "min", "mean") for ring in ("prox", "light")],
    "lengths": [],
    "thresholds": (0, 0.4),
}
ARM = {
    "header": {"mode": "ik-velocity", "task": "grab-and-insert"},
    "inputs": [f"{vector}_{axis}" for vector in ("to_cube", "to_drop") for axis in "xyz"],
    "outputs": ["x", "y", "z"],
    "reductions": ["mean(to_cube_z)"],
    "lengths": [f"{function}({vector})" for vector in ("to_cube", "to_drop") for function in ("length", "horizontal")],
    "thresholds": (0, 3.5),
}
STATES = ["s0", "s1", "s2", "s3"]


def make_setup(inputs, outputs):
    return msg.Setup(inputs=[msg.Input(name=name) for name in inputs], outputs=outputs)


class RandomController:
    """Each method returns one part of a controller twice: as a message, and as the content of a file."""

    def __init__(self, task, seed):
        self.task, self.random = task, random.Random(seed)

    def make_perceptron(self, sources):
        terms = {name: f32(self.random.gauss(0, 0.5)) for name in ["bias", *self.random.sample(sources, 4)]}
        return msg.Perceptron(bias=terms["bias"], weights=[terms.get(name, 0.0) for name in sources]), terms

    def make_comparison(self):
        signals = self.random.choice([self.task["inputs"], self.task["reductions"] + self.task["lengths"], None])
        signal = self.random.choice(signals or ["steps_in_state"])
        value = f32(self.random.uniform(*self.task["thresholds"]) if signals else self.random.randrange(1, 5))
        comparator = self.random.choice(["<", ">", "<=", ">=", "=="])
        return msg.Comparison(signal=signal, comparator=comparator, value=value), f"{signal} {comparator} {value:.12f}"

    def make_transition(self, target):
        clauses = [[self.make_comparison() for _ in range(self.random.randint(1, 2))] for _ in range(2)]
        any_of = [msg.Clause(all_of=[message for message, _ in clause]) for clause in clauses]
        condition = " or ".join(" and ".join(text for _, text in clause) for clause in clauses)
        return msg.Transition(to=target, any_of=any_of), {"to": STATES[target], "when": condition}

    def make_state(self, has_selector):
        state, content = msg.State(), {"outputs": {}}
        for name in self.task["outputs"]:
            perceptron, content["outputs"][name] = self.make_perceptron(self.task["inputs"])
            state.outputs.append(perceptron)
        for target in self.random.sample(range(len(STATES)), 3):
            if has_selector:
                vote, content.setdefault("selector", {})[STATES[target]] = self.make_perceptron(self.task["inputs"])
                state.selector.append(msg.Choice(to=target, vote=vote))
            else:
                transition, transition_content = self.make_transition(target)
                state.transitions.append(transition)
                content.setdefault("transitions", []).append(transition_content)
        return state, content

    def make_network(self, inputs, outputs):
        hidden = ["h0", "h1"]
        nodes, content = [], {"hidden": {}, "outputs": {}}
        for name in hidden + outputs:
            perceptron, terms = self.make_perceptron(inputs + hidden + outputs)
            time_constant = self.random.choice([1.0, 1.0, 3.0])
            nodes.append(msg.Node(name=name, perceptron=perceptron, time_constant=time_constant))
            content["hidden" if name in hidden else "outputs"][name] = {**terms, "time_constant": time_constant}
        return nodes, content

    def make_team(self, design):
        inputs = self.task["inputs"] + self.task["lengths"]
        preferences = [] if design == "input-grounded" else ["activation", "termination"]
        genome, content = msg.Genome(design=design), {"kind": "team", "design": design, "networks": {}}
        for name in STATES:
            nodes, content["networks"][name] = self.make_network(inputs, self.task["outputs"] + preferences)
            genome.members.append(msg.Member(name=name, nodes=nodes))
        if design != "self-regulating":
            planner_inputs = [f"{name}.{preference}" for name in STATES for preference in preferences] or inputs
            genome.nodes, content["planner"] = self.make_network(planner_inputs, STATES)
        return genome, content

    def make_genome(self, kind):
        if kind == "network":
            nodes, content = self.make_network(self.task["inputs"], self.task["outputs"])
            return msg.Genome(nodes=nodes), {"kind": "network", **content}
        if kind not in ("first", "random", "selector"):
            return self.make_team(kind)
        states, contents = zip(*(self.make_state(kind == "selector") for _ in STATES), strict=True)
        ties, start = "random" if kind == "random" else "first", self.random.randrange(len(STATES))
        content = {"kind": "state-machine", "ties": ties, "start": STATES[start]}
        content["states"] = dict(zip(STATES, contents, strict=True))
        return msg.Genome(states=states, ties=ties, start=start), content


class RecordedTieBreaker:
    """The example has its own random stream, so this takes Rust's choice wherever that is one of the targets."""

    def __init__(self, state):
        self.state = state

    def choice(self, targets):
        return self.state if self.state in targets else targets[0]


@pytest.mark.parametrize("task", [WHEELED, ARM], ids=["groups", "vectors"])
@pytest.mark.parametrize(
    "kind", ["first", "random", "selector", "network", "self-regulating", "input-grounded", "asn-assisted"]
)
def test_interpreter_reproduces_rust_traces(lab, task, kind):
    state_change_count = 0
    for seed in range(30):
        genome, content = RandomController(task, f"{kind} {seed}").make_genome(kind)
        lab.write("controller.yaml", json.dumps({"format": 1, **task["header"], **content}))
        lab.run_esmac(f"evaluate controller.yaml --episodes 1 --trace {seed}.csv")
        controller = Controller(genome, make_setup(task["inputs"], task["outputs"]), "")
        expected_steps = Counter()
        for row in list(csv.DictReader(lab.read(f"{seed}.csv").splitlines()))[:100]:
            expected_state = 0 if kind == "network" else STATES.index(row["state"])
            expected_steps[expected_state] += 1
            state_change_count += expected_state != controller.state
            controller.tie_breaker = RecordedTieBreaker(expected_state)
            # The setup's order must count, and not the dictionary's.
            outputs = controller.step({name: float(row[name]) for name in reversed(task["inputs"])})
            assert controller.state == expected_state, (seed, row["step"])
            assert outputs == pytest.approx([float(row[name]) for name in task["outputs"]], abs=1e-5), seed
        assert expected_steps and Counter(dict(enumerate(controller.state_steps))) == expected_steps
    assert kind == "network" or state_change_count > 20


def make_machine(ties, *conditions):
    """State 0 has a transition to state i + 1 under conditions[i], which is a list of comparisons."""
    transitions = [
        msg.Transition(to=target, any_of=[msg.Clause(all_of=comparisons)])
        for target, comparisons in enumerate(conditions, 1)
    ]
    return msg.Genome(ties=ties, states=[msg.State(transitions=transitions), *(msg.State() for _ in conditions)])


def test_random_ties_are_uniform_and_repeat_with_the_seed():
    def sample_state(seed):
        controller = Controller(make_machine("random", [], [], []), make_setup(["a"], []), str(seed))
        controller.step({"a": 0})
        return controller.state

    states = [sample_state(seed) for seed in range(900)]
    assert states == [sample_state(seed) for seed in range(900)]
    assert all(250 < states.count(state) < 350 for state in (1, 2, 3))


@pytest.mark.parametrize(
    ("signal", "expected"),
    [("max(p)", 0.2), ("min(p)", 0.1), ("mean(p2)", 0.7), ("p2", 0.7), ("length(a)", 13), ("horizontal(a)", 5)],
)
def test_signals_group_adjacent_inputs_and_compare_in_single_precision(signal, expected):
    inputs = {"p_0": 0.1, "p_1": 0.2, "p2": 0.7, "p_2": 0.9, "a_x": 3, "a_y": 4, "a_z": 12}
    bounds = [msg.Comparison(signal=signal, comparator=symbol, value=f32(expected)) for symbol in ("<=", ">=")]
    controller = Controller(make_machine("first", bounds), make_setup(inputs, []), "")
    controller.step(inputs)
    assert controller.state == 1


def write_experiment(lab, inputs):
    task = {"name": "thermostat", "inputs": {name: [-1, 1] for name in inputs}, "outputs": ["heater"]}
    experiment = {"task": {"external": {**task, "measures": ["final_error"]}}, "generations": 2, "population": 8}
    episodes = {"episodes": 1, "finals": {"builtin_episodes": 2}, "report": {"builtin_episodes": 2}}
    lab.write("experiment.yaml", json.dumps({**experiment, **episodes}))


def test_every_method_finishes_a_run_with_vectors_and_groups(lab):
    inputs = ["a_x", "a_y", "a_z", "b_0", "b_1", "c2"]
    write_experiment(lab, inputs)
    readings = ", ".join(f'"{name}": too_cold / {divisor}' for divisor, name in enumerate(inputs, 1))
    lab.write("task.py", EXAMPLE.read_text().replace('"too_cold": too_cold', readings))
    evaluator = lab.start(sys.executable, "task.py")
    settings = [f"method={method}" for method in lab.run_esmac("list")["methods"]]
    settings.append("method=esmac esmac.islands=4 esmac.epoch=5 generations=15 population=16")
    evolvers = [
        lab.start_node("evolver", name=f"evolver_{index}", experiment="experiment.yaml", set=setting, out=f"run{index}")
        for index, setting in enumerate(settings)
    ]
    for evolver in evolvers:
        evolver.expect_status(0)
    assert "Traceback" not in evaluator.log


def test_inputs_that_differ_from_the_task_end_the_run_with_their_names(lab):
    write_experiment(lab, ["a_x", "a_y", "a_z"])
    lab.start(sys.executable, EXAMPLE)
    evolver = lab.start_node("evolver", experiment="experiment.yaml", out="run")
    evolver.expect_status(1)
    assert "`play` gives the inputs ['too_cold'], but the task has ['a_x', 'a_y', 'a_z']" in evolver.log


PRINT_HEARTBEATS = """
import rclpy
from esmac.msg import EvaluatorStatus
rclpy.init()
node = rclpy.create_node("listener")
node.create_subscription(EvaluatorStatus, "/esmac/evaluators", lambda status: print(status.name, flush=True), 16)
rclpy.spin(node)
"""


def test_another_host_discovers_the_example_only_with_discovery_subnet(lab):
    network = Network(lab, hosts=2)
    python = [
        [*network.build_command_prefix(host, "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET"), sys.executable] for host in (0, 1)
    ]
    listener = lab.start(*python[0], "-c", PRINT_HEARTBEATS)
    lab.start(*python[1], EXAMPLE).wait_for_log("discovery: localhost")
    lab.start(*python[1], EXAMPLE, "--ros-args", "-p", "discovery:=subnet").wait_for_log("discovery: subnet")
    wait_until(lambda: listener.log.count("thermostat_") >= 16)
    assert len({line for line in listener.log.splitlines() if line.startswith("thermostat_")}) == 1


def test_misspelled_discovery_is_rejected(lab):
    evaluator = lab.start(sys.executable, EXAMPLE, "--ros-args", "-p", "discovery:=subnett")
    evaluator.expect_status(1)
    assert "`discovery` must be localhost or subnet" in evaluator.log
