"""Prints MuJoCo's control steps per CPU-second for the built-in arm, holding the cube, under changing torques."""

import time
import xml.etree.ElementTree as ET
from pathlib import Path

import mujoco
import numpy as np
from mujoco import rollout

URDF = Path(__file__).resolve().parents[2] / "config/robots/iiwa14.urdf"
HOME = [0.0, 0.5077, 0.0, -1.5897, 0.0, 1.0442, 0.0]
# The built-in simulator computes the dynamics at the same rate, which is twice every 10 ms.
SUBSTEPS, STEPS, EPISODES = 10, 160, 100


def build_model() -> mujoco.MjModel:
    """The links do not collide here, which is in MuJoCo's favour: the built-in simulator checks them."""
    spec = mujoco.MjSpec.from_string(URDF.read_text())
    spec.option.timestep, spec.option.integrator = 0.05 / SUBSTEPS, mujoco.mjtIntegrator.mjINT_EULER
    for geom in spec.geoms:
        geom.contype = geom.conaffinity = 0
    box, friction = mujoco.mjtGeom.mjGEOM_BOX, [0.3, 0.005, 0.0001]
    for height, size in [(0.07, [0.01, 0.01, 0.025]), (0.121, [0.025] * 3)]:
        spec.body("link_7").add_geom(type=box, pos=[0, 0, height], size=size, friction=friction)
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[2, 2, 1], friction=friction)
    for x, y in [(1, 0), (-1, 0), (0, 1), (0, -1)]:
        size = [0.024 if x else 0.075, 0.024 if y else 0.075, 0.025]
        spec.worldbody.add_geom(type=box, pos=[0.6 + 0.051 * x, 0.051 * y, 0.025], size=size, friction=friction)
    for joint in ET.parse(URDF).findall("joint"):
        for limit in joint.findall("limit"):
            motor = spec.add_actuator(target=joint.attrib["name"], trntype=mujoco.mjtTrn.mjTRN_JOINT)
            motor.gear[0] = float(limit.attrib["effort"])
    return spec.compile()


def main() -> None:
    model = build_model()
    data = mujoco.MjData(model)
    data.qpos[:] = HOME
    mujoco.mj_forward(model, data)
    start = np.zeros(mujoco.mj_stateSize(model, mujoco.mjtState.mjSTATE_FULLPHYSICS))
    mujoco.mj_getState(model, data, start, mujoco.mjtState.mjSTATE_FULLPHYSICS)
    # Approximates gravity compensation, so that the arm moves and does not rest on the table.
    holding = data.qfrc_bias / model.actuator_gear[:, 0]
    torques = holding + np.random.default_rng(0).normal(0, 0.01, (EPISODES, STEPS, model.nu))
    controls = torques.repeat(SUBSTEPS, axis=1)
    start_time = time.process_time()
    rollout.rollout(model, data, start, controls)
    print(EPISODES * STEPS / (time.process_time() - start_time))


if __name__ == "__main__":
    main()
