"""A fake robot in rclpy, which publishes a TurtleBot's topics and records the commands that it receives."""

import math
import time

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from esmac.msg import ControllerState, StateChange
from geometry_msgs.msg import PoseStamped, TransformStamped, Twist
from processes import wait_until
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_srvs.srv import SetBool
from tf2_msgs.msg import TFMessage

LATCHED = QoSProfile(depth=256, durability=DurabilityPolicy.TRANSIENT_LOCAL)
PERIOD = 0.2


def make_transform(parent, child, x=0.0, y=0.0, yaw=0.0):
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    message.transform.translation.x, message.transform.translation.y = x, y
    message.transform.rotation.z, message.transform.rotation.w = math.sin(yaw / 2), math.cos(yaw / 2)
    return message


def make_ranges(angle, distance, beams=360, first_angle=0.0, clear_range=math.inf):
    """Returns ranges of `distance` within 5 degrees of `angle`, and of `clear_range` elsewhere."""
    angles = [first_angle + beam * math.tau / beams for beam in range(beams)]
    return [
        distance if abs(math.remainder(beam_angle - angle, math.tau)) < 0.09 else clear_range for beam_angle in angles
    ]


class Listener:
    def __init__(self, namespace=""):
        self.node = rclpy.create_node("stand_in", namespace=namespace)
        self.steps = self.subscribe(ControllerState, "controller/state")
        self.transitions = self.subscribe(StateChange, "controller/transitions", LATCHED)
        self.statuses = {}
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self.record_statuses, 10)

    def record_statuses(self, message):
        self.statuses.update({status.name.rsplit("/")[-1]: status.message for status in message.status})

    def subscribe(self, message_type, topic, qos=1000):
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def wait_until(self, condition):
        try:
            wait_until(condition, pause=lambda: rclpy.spin_once(self.node, timeout_sec=0.005))
        except AssertionError as error:
            raise AssertionError(f"timed out, with {self.statuses}") from error

    def wait_for_status(self, expected_text, node="controller"):
        self.statuses.pop(node, None)
        self.wait_until(lambda: expected_text in self.statuses.get(node, ""))

    def call_service(self, service_type, name, **request):
        client = self.node.create_client(service_type, name)
        self.wait_until(client.service_is_ready)
        future = client.call_async(service_type.Request(**request))
        self.wait_until(future.done)
        return future.result()

    def enable(self, is_enabled=True):
        assert self.call_service(SetBool, "controller/enable", data=is_enabled).success


class FakeRobot(Listener):
    """Ticks only while a test waits. If `sim_time` is set, each tick advances it by a quarter of `PERIOD`."""

    def __init__(self, namespace="", tf_topic="/tf", frame_prefix="", has_mount=True):
        super().__init__(namespace)
        self.frame_prefix, self.scan_frame, self.min_range = frame_prefix, f"{frame_prefix}base_scan", 0.12
        self.ranges, self.first_angle, self.pose = [math.inf] * 360, 0.0, (0.0, 0.0, 0.0)
        self.sim_time, self.stamp_lag, self.ticks, self.scans_sent = None, 0.0, 0, 0
        self.on_scan = []
        self.clock = self.node.create_publisher(Clock, "/clock", 1)
        self.scans = self.node.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
        self.tf = self.node.create_publisher(TFMessage, tf_topic, 100)
        self.tf_static = self.node.create_publisher(TFMessage, f"{tf_topic}_static", LATCHED)
        if has_mount:
            self.mount_lidar(x=-0.032)
        self.goals = self.node.create_publisher(PoseStamped, "goal_pose", 10)
        self.commands = []
        self.node.create_timer(PERIOD / 4, self.tick)

    def mount_lidar(self, **pose):
        self.tf_static.publish(
            TFMessage(transforms=[make_transform(f"{self.frame_prefix}base_link", self.scan_frame, **pose)])
        )

    def subscribe_to_commands(self, message_type=Twist, topic="cmd_vel"):
        self.commands = self.subscribe(message_type, topic)

    def get_time(self):
        return time.time() if self.sim_time is None else self.sim_time

    def make_stamp(self, lag=0.0):
        return Time(nanoseconds=round((self.get_time() - lag) * 1e9)).to_msg()

    def tick(self):
        self.ticks += 1
        if self.sim_time is not None:
            self.sim_time += PERIOD / 4
            self.clock.publish(Clock(clock=self.make_stamp()))
        if self.pose:
            odom, base = f"{self.frame_prefix}odom", f"{self.frame_prefix}base_link"
            transforms = [make_transform("map", odom), make_transform(odom, base, *self.pose)]
            for stamped_transform in transforms:
                stamped_transform.header.stamp = self.make_stamp()
            self.tf.publish(TFMessage(transforms=transforms))
        if self.ticks % 4 == 0:
            for publish in self.on_scan:
                publish()
            if self.ranges is not None:
                self.send_scan()

    def send_scan(self):
        scan = LaserScan(ranges=self.ranges, range_min=self.min_range, range_max=3.5, angle_min=self.first_angle)
        scan.angle_increment = math.tau / max(len(self.ranges), 1)
        scan.header.frame_id, scan.header.stamp = self.scan_frame, self.make_stamp(self.stamp_lag)
        self.scans.publish(scan)
        self.scans_sent += 1

    def send_goal(self, x, y, frame="map", age=0.0):
        self.wait_until(lambda: self.goals.get_subscription_count() > 0)
        goal = PoseStamped()
        goal.header.frame_id, goal.pose.position.x, goal.pose.position.y = frame, x, y
        goal.header.stamp = self.make_stamp(age)
        self.goals.publish(goal)

    def get_velocity(self):
        """Returns the linear and angular velocity of the last command, which a motor driver would hold."""
        twist = getattr(self.commands[-1], "twist", self.commands[-1]) if self.commands else Twist()
        return twist.linear.x, twist.angular.z

    def wait_until_moving(self):
        self.wait_until(lambda: self.get_velocity() != (0, 0))

    def wait_until_stopped(self):
        self.wait_until(lambda: self.get_velocity() == (0, 0))

    def wait_for_periods(self, periods):
        end = self.ticks + 4 * periods
        self.wait_until(lambda: self.ticks >= end)

    def wait_for_inputs(self):
        """Returns the inputs by name, from a step that began after this call."""
        self.wait_for_periods(2)
        self.steps.clear()
        self.wait_until(lambda: self.steps)
        return dict(zip(self.steps[-1].input_names, self.steps[-1].inputs, strict=True))
