"""Generates worlds and machines of any size from a seed, so that no code is tuned to them."""

import math
import random
from typing import Any

OBSTACLES_PER_SQUARE_METRE = 0.15


def generate_world(obstacles: int, lights: int, seed: int) -> dict[str, Any]:
    """Returns a walled square whose area grows with `obstacles`, so that the obstacle density is constant."""
    generator, half = random.Random(seed), math.sqrt(obstacles / OBSTACLES_PER_SQUARE_METRE) / 2
    walls = [{"box": [2 * half, 0.1], "at": [0, side]} for side in (-half, half)]
    walls += [{"box": [0.1, 2 * half], "at": [side, 0]} for side in (-half, half)]

    def generate_obstacle() -> dict[str, Any]:
        box = {"box": [generator.uniform(0.2, 1), generator.uniform(0.2, 0.6)], "yaw": generator.uniform(-3, 3)}
        shape = box if generator.random() < 0.7 else {"cylinder": generator.uniform(0.1, 0.4)}
        return {**shape, "at": [{"uniform": [-half, half]}] * 2, "clearance": 0.3}

    return {
        "obstacles": walls + [generate_obstacle() for _ in range(obstacles - len(walls))],
        "lights": [{"at": [{"uniform": [-3, 3]}] * 2, "height": 1}] * lights,
        "start": {"at": [0, 0], "yaw": {"uniform": [-3, 3]}},
        "spacing": {"light_to_start": 2, "between_lights": 2},
    }


def generate_machine(states: int, seed: int) -> dict[str, Any]:
    """Returns a cycle of states for a wheeled robot. SIMD lanes change state at different steps."""
    generator = random.Random(seed)

    def generate_state(index: int) -> dict[str, Any]:
        outputs = {
            side: {"bias": 0.3, **{f"prox_{sensor}": generator.uniform(-0.5, 0.5) for sensor in range(12)}}
            for side in ("left", "right")
        }
        when = f"steps_in_state > {generator.randint(5, 30)} or prox_{generator.randrange(12)} > 0.15"
        return {"outputs": outputs, "transitions": [{"to": f"state_{(index + 1) % states}", "when": when}]}

    return {"states": {f"state_{index}": generate_state(index) for index in range(states)}}
