"""An evaluator node for a task of your own: change `play`. docs/own-tasks.md describes the protocol.

ros2 launch esmac evolve.launch.py experiment:=examples/thermostat.yaml evaluators:=0
python3 examples/thermostat.py   # for a run on another host, add: --ros-args -p discovery:=subnet
"""

import contextlib
import ctypes
import functools
import itertools
import math
import operator
import os
import random
import re
import sys
import threading
import time
import traceback
import uuid
from collections.abc import Callable, Iterable

import rclpy
from esmac.msg import Comparison, EvaluatorStatus, Fitness, Genome, Genomes, Job, Node, Outcomes, Perceptron, Setup
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import ExternalShutdownException
from rclpy.qos import DurabilityPolicy, QoSProfile


def play(job: Job, seed: int, setup: Setup) -> Outcomes:
    """Your task goes here. This one keeps a room at its temperature, against a draught."""
    outcomes = Outcomes()
    for episode in range(job.first_episode, job.first_episode + job.episodes):
        # All that is random comes from these two, so that genomes meet the same episodes and a run repeats.
        episode_seed = f"{seed} {episode}"
        generator, controller = random.Random(episode_seed), Controller(job.genome, setup, episode_seed)
        too_cold, draught, score = generator.uniform(-1, 1), generator.uniform(0, 0.02), 0.0
        for _ in range(40):
            [heater] = controller.step({"too_cold": too_cold})
            too_cold = max(-1.0, min(1.0, too_cold + draught - 0.2 * heater))
            score -= abs(too_cold)
        outcomes.score.append(score)
        outcomes.guidance.append(score)
        outcomes.success.append(abs(too_cold) < 0.1)
        outcomes.measures.append(abs(too_cold))
        outcomes.state_steps.extend(controller.state_steps)
    return outcomes


# The genome interpreter, which follows docs/controllers.md and is the same for every task.


def f32(value: float) -> float:
    """esmac computes in single precision, and its rounding decides comparisons and ties."""
    return ctypes.c_float(value).value


def add_up(terms: Iterable[float], start: float = 0.0) -> float:
    return functools.reduce(lambda total, term: f32(total + f32(term)), terms, start)


def compute_sum(perceptron: Perceptron, values: list[float]) -> float:
    return add_up(map(operator.mul, perceptron.weights, values), perceptron.bias)


def compute_output(perceptron: Perceptron, values: list[float]) -> float:
    """tanh, in the form that saturates where esmac's does."""
    total = compute_sum(perceptron, values)
    decay = f32(math.exp(-2 * abs(total)))
    return math.copysign(f32(f32(1 - decay) / f32(1 + decay)), total)


def compute_length(parts: list[float]) -> float:
    return f32(math.sqrt(add_up(part * part for part in parts)))


COMPARATORS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": lambda reading, value: abs(f32(reading - value)) < f32(0.005),
}
REDUCTIONS: dict[str, Callable[[list[float]], float]] = {
    "max": max,
    "min": min,
    "mean": lambda members: f32(add_up(members) / len(members)),
    "length": compute_length,
    "horizontal": compute_length,
}


@functools.cache
def find_reductions(names: tuple[str, ...]) -> dict[str, list[str]]:
    """Maps each signal such as `max(prox)` or `length(to_cube)` to the names of the inputs that it reduces."""
    signals: dict[str, list[str]] = {}
    for group, run in itertools.groupby(names, lambda name: re.sub(r"_\d+$", "", name)):
        members = list(run)
        for function in ("max", "min", "mean"):
            signals.setdefault(f"{function}({group})", members)
    for index, name in enumerate(names):
        vector = name.removesuffix("_x")
        parts = [f"{vector}_{axis}" for axis in "xyz"]
        if list(names[index : index + 3]) == parts:
            signals[f"length({vector})"], signals[f"horizontal({vector})"] = parts, parts[:2]
    return signals


class Network:
    def __init__(self, nodes: list[Node], output_count: int) -> None:
        self.nodes, self.output_count, self.values = nodes, output_count, [0.0] * len(nodes)

    def step(self, inputs: list[float]) -> list[float]:
        for index, node in enumerate(self.nodes):
            value, previous = compute_output(node.perceptron, inputs + self.values), self.values[index]
            if node.time_constant != 1:
                value = add_up([f32(value - previous) * f32(1 / node.time_constant)], previous)
            self.values[index] = value
        return self.values[-self.output_count :]


class Controller:
    """Runs a state machine, a network or a team for one episode. A team's state is the member that drives."""

    def __init__(self, genome: Genome, setup: Setup, episode_seed: str) -> None:
        self.genome, self.output_count = genome, len(setup.outputs)
        self.input_names = tuple(declared.name for declared in setup.inputs)
        self.reductions = find_reductions(self.input_names)
        # A separate stream, so that a genome's ties do not change the task's random numbers.
        self.tie_breaker = random.Random(f"{episode_seed} ties")
        preference_count = 0 if genome.design == "input-grounded" else 2
        self.members = [Network(member.nodes, self.output_count + preference_count) for member in genome.members]
        self.network = Network(genome.nodes, len(self.members) or self.output_count)
        self.state, self.steps_in_state = genome.start, 0
        self.state_steps = [0] * (len(genome.states) or len(self.members) or 1)

    def step(self, inputs: dict[str, float]) -> list[float]:
        """Takes a value for each of the experiment's `inputs`, and returns its `outputs` in their order."""
        if inputs.keys() != set(self.input_names):
            raise ValueError(f"`play` gives the inputs {list(inputs)}, but the task has {list(self.input_names)}")
        self.inputs = {name: f32(inputs[name]) for name in self.input_names}
        step = self.step_machine if self.genome.states else self.step_team if self.members else self.network.step
        outputs = step(list(self.inputs.values()))
        self.state_steps[self.state] += 1
        return outputs

    def step_machine(self, values: list[float]) -> list[float]:
        state, next_state = self.genome.states[self.state], self.state
        targets = [
            transition.to
            for transition in state.transitions
            if any(all(map(self.is_true, clause.all_of)) for clause in transition.any_of)
        ]
        if targets:
            next_state = self.tie_breaker.choice(targets) if self.genome.ties == "random" else targets[0]
        elif state.selector:
            next_state = max(state.selector, key=lambda choice: compute_sum(choice.vote, values)).to
        self.state, self.steps_in_state = next_state, (self.steps_in_state + 1 if next_state == self.state else 1)
        return [compute_output(perceptron, values) for perceptron in self.genome.states[self.state].outputs]

    def step_team(self, values: list[float]) -> list[float]:
        lengths = [signal for signal in self.reductions if signal.startswith(("length(", "horizontal("))]
        values = values + [self.read_signal(signal) for signal in lengths]
        outputs = [member.step(values) for member in self.members]
        if self.genome.design == "self-regulating":
            # A member's last two outputs are its activation and its termination.
            activations = {index: output[-2] for index, output in enumerate(outputs) if output[-1] <= 0}
            if self.state not in activations or not any(self.state_steps):
                self.state = max(activations, key=activations.__getitem__, default=self.state)
        else:
            preferences = [value for output in outputs for value in output[self.output_count :]]
            votes = self.network.step(preferences if self.genome.design == "asn-assisted" else values)
            self.state = votes.index(max(votes))
        return outputs[self.state][: self.output_count]

    def is_true(self, comparison: Comparison) -> bool:
        return COMPARATORS[comparison.comparator](self.read_signal(comparison.signal), comparison.value)

    def read_signal(self, signal: str) -> float:
        if signal in self.reductions:
            return REDUCTIONS[signal.partition("(")[0]]([self.inputs[name] for name in self.reductions[signal]])
        return self.steps_in_state if signal == "steps_in_state" else self.inputs[signal]


# The node, which is the same for every task but for the task's name.


class Evaluator:
    def __init__(self) -> None:
        name = f"thermostat_{uuid.uuid4().hex[:8]}"
        self.node = rclpy.create_node(name, namespace="/esmac")
        self.status = EvaluatorStatus(name=name, simulators=["external"], threads=1)
        self.setups: dict[int, Setup] = {}
        self.answers = self.node.create_publisher(Fitness, "fitness", 256)
        self.heartbeats = self.node.create_publisher(EvaluatorStatus, "evaluators", 256)
        latched = QoSProfile(depth=16, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.node.create_subscription(Setup, "setup", self.take_setup, latched)
        self.node.create_subscription(Genomes, f"{name}/genomes", self.take_batch, 16)
        threading.Thread(target=self.send_heartbeats, daemon=True).start()

    def send_heartbeats(self) -> None:
        """In a thread of its own, so that it goes on through a long batch."""
        while rclpy.ok():
            self.heartbeats.publish(self.status)
            time.sleep(0.25)

    def take_setup(self, setup: Setup) -> None:
        if setup.task == "thermostat":
            self.setups[setup.hash] = setup
            self.status.setups = list(self.setups)

    def take_batch(self, batch: Genomes) -> None:
        self.status.batches = [batch.batch]
        answer = Fitness(batch=batch.batch, evaluator=self.status.name)
        try:
            answer.jobs = [play(job, batch.seed, self.setups[batch.setup]) for job in batch.jobs]
        except Exception as error:
            # The evolver reports the error. If this node exited instead, the run would wait for another evaluator.
            answer.error = f"{type(error).__name__}: {error}"
            traceback.print_exc()
        self.answers.publish(answer)
        self.status.batches = []


def main() -> None:
    # The middleware reads these variables before a node and its parameters exist. An official ROS 2 sets SUBNET.
    discovery = "subnet" if "discovery:=subnet" in sys.argv else "localhost"
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = discovery.upper()
    if discovery == "localhost":
        os.environ.update(ROS_STATIC_PEERS="", ROS_DISCOVERY_SERVER="")
        middleware = rclpy.get_rmw_implementation_identifier()
        if not middleware.startswith(("rmw_fastrtps", "rmw_cyclonedds")):
            sys.exit(f"{middleware} cannot limit discovery to localhost. To allow the subnet: -p discovery:=subnet")
    rclpy.init()
    node = Evaluator().node
    if node.declare_parameter("discovery", discovery, ParameterDescriptor(read_only=True)).value != discovery:
        sys.exit("`discovery` must be localhost or subnet, and be given on the command line: -p discovery:=subnet")
    node.get_logger().info(f"Waiting for a run (discovery: {discovery})")
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
