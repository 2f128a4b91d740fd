"""Prints the milliseconds that neat-python takes for a generation of 150 on XOR, over whole searches."""

import configparser
import random
import tempfile
import time
from typing import Any

import neat

RUNS, MAX_GENERATIONS = 5, 300
CASES = [((0.0, 0.0), 0.0), ((0.0, 1.0), 1.0), ((1.0, 0.0), 1.0), ((1.0, 1.0), 0.0)]


def build_gene_config(name: str, mean: float, spread: float, rate: float, replace_rate: float) -> dict[str, float]:
    values = {"init_mean": mean, "init_stdev": spread, "mutate_rate": rate, "mutate_power": spread / 2}
    values |= {"replace_rate": replace_rate, "min_value": -30, "max_value": 30}
    return {f"{name}_{key}": value for key, value in values.items()}


def build_config() -> Any:
    """With the values of neat-python's own example for XOR."""
    genome: dict[str, Any] = {"num_inputs": 2, "num_outputs": 1, "num_hidden": 0, "feed_forward": True}
    genome |= {"initial_connection": "full", "single_structural_mutation": False}
    genome |= {"structural_mutation_surer": "default", "enabled_default": True, "enabled_mutate_rate": 0.01}
    genome |= {"enabled_rate_to_true_add": 0, "enabled_rate_to_false_add": 0}
    genome |= {"compatibility_disjoint_coefficient": 1, "compatibility_weight_coefficient": 0.5}
    genome |= {"conn_add_prob": 0.5, "conn_delete_prob": 0.5, "node_add_prob": 0.2, "node_delete_prob": 0.2}
    genome |= (
        build_gene_config("bias", 0, 1, 0.7, 0.1)
        | build_gene_config("weight", 0, 1, 0.8, 0.1)
        | build_gene_config("response", 1, 0, 0, 0)
    )
    genome |= {f"{name}_init_type": "gaussian" for name in ("bias", "weight", "response")}
    for name, only in [("activation", "sigmoid"), ("aggregation", "sum")]:
        genome |= {f"{name}_default": only, f"{name}_options": only, f"{name}_mutate_rate": 0}
    ending = {"fitness_criterion": "max", "fitness_threshold": 3.9, "no_fitness_termination": False}
    sections: dict[str, dict[str, Any]] = {
        "NEAT": {"pop_size": 150, "reset_on_extinction": False, **ending},
        "DefaultGenome": genome,
        "DefaultSpeciesSet": {"compatibility_threshold": 3},
        "DefaultStagnation": {"species_fitness_func": "max", "max_stagnation": 20, "species_elitism": 2},
        "DefaultReproduction": {"elitism": 2, "survival_threshold": 0.2, "min_species_size": 2},
    }
    parser = configparser.ConfigParser()
    parser.read_dict(sections)
    with tempfile.NamedTemporaryFile("w") as file:
        parser.write(file)
        file.flush()
        kinds = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        return neat.Config(*kinds, file.name)


def main() -> None:
    generations = 0

    def score(genomes: list[tuple[int, Any]], config: Any) -> None:
        nonlocal generations
        generations += 1
        for _, genome in genomes:
            network = neat.nn.FeedForwardNetwork.create(genome, config)
            genome.fitness = 4 - sum((network.activate(inputs)[0] - expected) ** 2 for inputs, expected in CASES)

    start_time = time.process_time()
    for seed in range(RUNS):
        random.seed(seed)
        neat.Population(build_config()).run(score, MAX_GENERATIONS)
    print(1000 * (time.process_time() - start_time) / generations)


if __name__ == "__main__":
    main()
