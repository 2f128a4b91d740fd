import pytest
import rclpy
from processes import wait_until
from rclpy.qos import DurabilityPolicy, QoSProfile
from stand_in import FakeRobot, Listener


class Observer:
    """An rclpy node in esmac's namespace, as a user would write it."""

    def __init__(self):
        self.node = rclpy.create_node("observer", namespace="/esmac")

    def subscribe(self, message_type, topic, latched=False):
        """Returns a list to which messages are appended while `wait_until` runs."""
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, self.build_qos(latched))
        return messages

    def create_publisher(self, message_type, topic):
        return self.node.create_publisher(message_type, topic, self.build_qos(latched=False))

    def wait_until(self, condition):
        wait_until(condition, pause=lambda: rclpy.spin_once(self.node, timeout_sec=0.02))

    @staticmethod
    def build_qos(latched):
        return QoSProfile(
            depth=256, durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
        )


def manage_node(create_instance):
    rclpy.init()
    instance = create_instance()
    yield instance
    instance.node.destroy_node()
    rclpy.shutdown()


@pytest.fixture
def observer():
    yield from manage_node(Observer)


@pytest.fixture
def listener():
    yield from manage_node(Listener)


@pytest.fixture
def robot(request):
    """An indirect parameter gives the arguments of `FakeRobot`."""
    yield from manage_node(lambda: FakeRobot(**getattr(request, "param", {})))
