"""The launch files' logic, as plain functions that do not depend on the launch package."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import yaml

REPLAY_NAMESPACE = "/esmac_replay"
DEFAULT_WATCHDOG_TIMEOUT = "0.5"
# The seconds that the launch outlives the controller, so that a watchdog that also died can restart and stop the robot.
WATCHDOG_RESTART_TIME = 2.0
# `ros2 launch` leaves its processes running on SIGTERM, so this command prefix kills a process when the launch ends.
# A node replaces that signal with a clean shutdown once it has loaded.
END_WITH_LAUNCH = "setpriv --pdeathsig KILL "
# With `discovery:=localhost`, a process discovers only the first 32 processes on its host.
MAX_DEFAULT_EVALUATOR_COUNT = 16
LOCALHOST_MIDDLEWARES = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp")
DISTRIBUTIONS_WITHOUT_DISCOVERY_RANGE = ("foxy", "galactic", "humble")
# esmac's nodes restrict their own discovery range. These variables are for rqt and RViz.
LOCALHOST_ENVIRONMENT = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "ROS_STATIC_PEERS": "",
    "ROS_DISCOVERY_SERVER": "",
    "ROS2_EASY_MODE": "",
    "FASTRTPS_DEFAULT_PROFILES_FILE": "",
    "FASTDDS_DEFAULT_PROFILES_FILE": "",
    "CYCLONEDDS_URI": "",
}

# Launch arguments that are node parameters of the same name, with their descriptions. An argument that is left
# empty comes from `params_file`, or is the node's default.
CONTROLLER_PARAMETERS = {
    "controller": "A controller file, such as a run's champion.yaml, or a built-in controller's name.",
    "robot": "A built-in robot's name, or a file. Default: the controller's.",
    "enable": "true to drive as soon as sensor data arrives. Default: wait for a call to controller/enable.",
    "stamped": "true if the robot takes TwistStamped, as a TurtleBot3 on Jazzy does. Default: Twist.",
    "speed": "The fraction of its full speed that the robot may reach. Default: 1, and for an arm 0.25.",
    "use_sim_time": "true to take the time from /clock.",
}
EVOLVER_PARAMETERS = {
    "experiment": "A built-in experiment's name, or a file. Default: phototaxis.",
    "set": 'Changes to the experiment, such as "generations=50 esmac.max_states=2".',
    "simulator": "builtin, gazebo or staged. Default: the experiment's, or else staged (builtin without Gazebo).",
    "seed": "The same seed gives the same champion. Default: the experiment's, or 0.",
    "out": "The run directory, new or empty. Default: runs/NAME-N.",
    "resume": "The directory of a run to resume.",
    "keep_alive": "true to keep the evolver running after the run, for inspection.",
}
ROBOT_SIM_PARAMETERS = {
    "world": "A built-in world's name, a world file or a Nav2 map. Default: the controller's.",
    "robot": "A built-in robot's name, or a file. Default: the controller's.",
    "simulator": "builtin or gazebo. Default: builtin, or gazebo if gui is true.",
    "gui": "true to open Gazebo's window.",
    "seed": "The episodes are those of `esmac evaluate` with this seed. Default: 0.",
}

Arguments = Mapping[str, str]


@dataclass(frozen=True)
class NodeSettings:
    executable: str
    # The values are text, which the node converts. They are passed after `parameter_file`, so they override it.
    parameters: dict[str, str]
    parameter_file: Path | None = None
    namespace: str | None = None
    remappings: list[tuple[str, str]] = field(default_factory=list)


def select_given(arguments: Arguments, names: Mapping[str, str]) -> dict[str, str]:
    return {name: arguments[name] for name in names if arguments.get(name)}


def parse_flag(arguments: Arguments, name: str) -> bool:
    text = arguments.get(name) or "false"
    if text.lower() not in ("true", "false", "1", "0"):
        raise ValueError(f"{name} is `{text}`, but must be true or false")
    return text.lower() in ("true", "1")


def parse_count(arguments: Arguments, name: str) -> int | None:
    text = arguments.get(name)
    if text and not text.isdecimal():
        raise ValueError(f"{name} is `{text}`, but must be a whole number")
    return int(text) if text else None


def build_viewer_environment(discovery: str, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that give rqt or RViz this `discovery`."""
    if discovery != "localhost":
        return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    return {name: value for name, value in LOCALHOST_ENVIRONMENT.items() if value or name in environment}


def check_discovery(discovery: str, environment: Mapping[str, str]) -> None:
    """Rejects an unenforceable `localhost` before any process starts, because rqt and RViz do not check it."""
    if discovery != "localhost":
        return
    middleware, distribution = environment.get("RMW_IMPLEMENTATION"), environment.get("ROS_DISTRO")
    if middleware and middleware not in LOCALHOST_MIDDLEWARES:
        cause, remedy = f"{middleware} has no discovery range", "Set RMW_IMPLEMENTATION=rmw_fastrtps_cpp"
    elif distribution in DISTRIBUTIONS_WITHOUT_DISCOVERY_RANGE:
        cause, remedy = f"ROS 2 {distribution} has no discovery range", "Use Jazzy or later"
    else:
        return
    raise ValueError(
        f"this launch must stay on this host, but {cause}. {remedy}. An evolution can also accept other hosts, "
        "with discovery:=subnet"
    )


def plan_evaluators(arguments: Arguments, core_count: int) -> list[NodeSettings]:
    count, threads = parse_count(arguments, "evaluators"), parse_count(arguments, "threads")
    if threads == 0:
        raise ValueError("threads is 0, but must be at least 1")
    if count is None:
        threads = threads or math.ceil(core_count / MAX_DEFAULT_EVALUATOR_COUNT)
        count = math.ceil(core_count / threads)
    return [NodeSettings("evaluator", {"threads": str(threads or 1), "discovery": arguments["discovery"]})] * count


def plan_evolver(arguments: Arguments) -> NodeSettings:
    has_viewer = parse_flag(arguments, "rqt") | parse_flag(arguments, "rviz")
    fixed = {"viewer": str(has_viewer), "discovery": arguments["discovery"]}
    return NodeSettings("evolver", select_given(arguments, EVOLVER_PARAMETERS) | fixed)


def plan_controller(arguments: Arguments) -> NodeSettings:
    # A parameter and not a remapping, because an enclosing launch's rule for `cmd_vel` would match first.
    parameters = select_given(arguments, CONTROLLER_PARAMETERS) | {"use_watchdog": "true"}
    return NodeSettings("controller", parameters, find_parameter_file(arguments), arguments.get("namespace") or None)


def plan_watchdog(arguments: Arguments) -> NodeSettings | None:
    names = {"timeout": "watchdog_timeout", "cmd_vel_topic": "cmd_vel_topic"}
    parameters = {parameter: arguments[name] for parameter, name in names.items() if arguments.get(name)}
    if arguments.get("watchdog") == "remote":
        if parameters:
            options = " ".join(f"-p {name}:={value}" for name, value in parameters.items())
            raise ValueError(f"this launch cannot configure a remote watchdog: start that with `--ros-args {options}`")
        return None
    parameter_file = find_parameter_file(arguments)
    document = read_yaml(parameter_file) if parameter_file else None
    namespace = get_namespace(arguments)
    # Under a wildcard that both nodes share, `timeout` is meant for the controller.
    own_timeout = find_node_parameters(document, f"{namespace}/watchdog", is_shared_included=False).get("timeout")
    parameters.setdefault("timeout", DEFAULT_WATCHDOG_TIMEOUT if own_timeout is None else str(own_timeout))
    # Both nodes must use the same clock, so the watchdog also takes the controller's setting.
    controller_parameters = find_node_parameters(document, f"{namespace}/controller", is_shared_included=True)
    use_sim_time = arguments.get("use_sim_time") or controller_parameters.get("use_sim_time")
    if use_sim_time is not None:
        parameters["use_sim_time"] = str(use_sim_time)
    return NodeSettings("watchdog", parameters, parameter_file, arguments.get("namespace") or None)


def plan_replay(arguments: Arguments) -> list[NodeSettings]:
    """Settings for robot_sim, the controller and the watchdog. No argument can connect them to a real robot."""
    files = select_given(arguments, {"controller": "", "robot": ""})
    parameters = {
        "robot_sim": files | select_given(arguments, ROBOT_SIM_PARAMETERS),
        "controller": files | {"enable": "true", "speed": "1", "use_sim_time": "true", "use_watchdog": "true"},
        "watchdog": {"use_sim_time": "true"},
    }
    return [
        NodeSettings(executable, values | {"discovery": "localhost"}, None, REPLAY_NAMESPACE, list_replay_remappings())
        for executable, values in parameters.items()
    ]


def list_replay_remappings() -> list[tuple[str, str]]:
    """A simulated pose on the global /tf could misdirect a real robot."""
    return [(topic, REPLAY_NAMESPACE + topic) for topic in ("/tf", "/tf_static")]


def find_parameter_file(arguments: Arguments) -> Path | None:
    if not arguments.get("params_file"):
        return None
    path = Path(arguments["params_file"]).expanduser()
    # launch_ros would only warn, and the robot would run without the limits in the file.
    if not path.is_file():
        raise FileNotFoundError(f"params_file: there is no file {path}")
    return path


def read_yaml(path: Path) -> object:
    # From a stream, so that a syntax error names the file.
    with path.open("rb") as stream:
        return yaml.safe_load(stream)


def get_namespace(arguments: Arguments) -> str:
    """Has a leading slash, or is empty. `ros_namespace` is the namespace that an enclosing launch has pushed."""
    namespace = arguments.get("namespace", "")
    parts = [namespace] if namespace.startswith("/") else [arguments.get("ros_namespace", ""), namespace]
    return "".join(f"/{segment}" for part in parts for segment in part.split("/") if segment)


def list_sections(document: object, prefix: str = "") -> Iterator[tuple[str, dict[str, object]]]:
    """The node patterns of a parsed parameter file, each with its parameters."""
    for key, section in document.items() if isinstance(document, dict) else ():
        if key != "ros__parameters":
            yield from list_sections(section, f"{prefix}/{key}" if prefix else str(key))
        elif isinstance(section, dict):
            yield prefix, section


def find_node_parameters(document: object, node: str, is_shared_included: bool) -> dict[str, object]:
    """The parameters in `document` for the fully qualified name `node`, by the patterns of docs/nodes.md."""
    parameters: dict[str, object] = {}
    for pattern, section in list_sections(document):
        segments = [segment for segment in pattern.split("/") if segment]
        wildcards = {"**": r"(/\w+)*", "*": r"/\w+"}
        expression = "".join(wildcards.get(segment, f"/{re.escape(segment)}") for segment in segments)
        is_match = pattern == node.rpartition("/")[2] or re.fullmatch(expression, node)
        if is_match and (is_shared_included or not pattern.endswith("*")):
            parameters |= section
    return parameters
