"""Prints the control steps that Kheperax simulates in a CPU-second, with 12 rays in its standard maze."""

import time

import jax
from jax import numpy as jnp
from kheperax.tasks.config import KheperaxConfig
from kheperax.tasks.main import KheperaxTask

BATCH = 400
STEPS = 600
REPEATS = 5


def main() -> None:
    config = KheperaxConfig.get_default()
    config.episode_length = STEPS
    config.mlp_policy_hidden_layer_sizes = ()
    config.robot = config.robot.replace(laser_angles=jnp.linspace(0, 2 * jnp.pi, 12, endpoint=False))
    key = jax.random.PRNGKey(0)
    environment, network, score = KheperaxTask.create_default_task(config, key)
    policies = jax.vmap(network.init)(jax.random.split(key, BATCH), jnp.zeros((BATCH, environment.observation_size)))
    fitness_and_end = jax.jit(lambda policies: score(policies, key)[:2])

    def measure_cpu_seconds() -> float:
        started = time.process_time()
        jax.block_until_ready(fitness_and_end(policies))
        return time.process_time() - started

    # The best of several, which leaves out the compilation.
    print(BATCH * STEPS / min(measure_cpu_seconds() for _ in range(REPEATS)))


if __name__ == "__main__":
    main()
