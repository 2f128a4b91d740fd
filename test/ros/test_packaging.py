"""package.xml, the RViz configurations and the tutorial's commands must agree."""

import re
from pathlib import Path
from xml.etree import ElementTree

import yaml

ROOT = Path(__file__).parents[2]
TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
DEPENDENCIES = {
    element.text for element in ElementTree.parse(ROOT / "package.xml").getroot() if element.tag.endswith("depend")
}
# None of these depends on Qt, directly or transitively. Check that for a new dependency before you add it here.
HEADLESS_DEPENDENCIES = re.compile(
    r"\w+_(msgs|srvs|interfaces)|ament_(cmake|cmake_python|index_python)|rosidl_default_\w+|rcl(|_action|py)"
    r"|launch(|_ros)|ros2launch|libclang-dev|python3-(pytest|yaml)|util-linux"
)


def test_tutorial_skips_exactly_the_dependencies_that_pull_in_qt():
    [skipped] = re.findall(r'rosdep install .* --skip-keys "(.*)"', TUTORIAL)
    assert set(skipped.split()) == {name for name in DEPENDENCIES if not HEADLESS_DEPENDENCIES.fullmatch(name)}


def test_packages_that_the_launch_files_start_are_dependencies():
    sources = "".join(path.read_text() for path in (ROOT / "launch").rglob("*.py"))
    perspective = (ROOT / "config/rqt/evolve.perspective").read_text()
    packages = {*re.findall(r'package="(\w+)"', sources), *re.findall(r"'(rqt_\w+)/", perspective)}
    assert "rviz2" in packages and packages - {"esmac"} <= DEPENDENCIES


def test_tutorial_rviz_configuration_shows_the_map_and_sends_poses():
    [path] = re.findall(r'^rviz2 -d "\$\(ros2 pkg prefix --share esmac\)/(.*)"$', TUTORIAL, re.MULTILINE)
    manager = yaml.safe_load((ROOT / path).read_text())["Visualization Manager"]
    plugins = manager["Displays"] + manager["Tools"]
    topics = {plugin["Class"].split("/")[1]: plugin["Topic"] for plugin in plugins if "Topic" in plugin}
    assert manager["Global Options"]["Fixed Frame"] == "map"
    assert all(display["Enabled"] for display in manager["Displays"])
    assert {name: topic["Value"] for name, topic in topics.items()} == {
        "Map": "map",
        "LaserScan": "scan",
        "PoseWithCovariance": "amcl_pose",
        "SetInitialPose": "initialpose",
        "SetGoal": "goal_pose",
    }
    # The map server publishes once, and a lidar's driver publishes with best effort.
    assert topics["Map"]["Durability Policy"] == "Transient Local"
    assert topics["LaserScan"]["Reliability Policy"] == "Best Effort"
