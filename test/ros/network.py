"""Simulates hosts as network namespaces that are connected to an isolated bridge."""

import subprocess
from pathlib import Path

import pytest
from processes import wait_until

# Classic BPF, because not every kernel has netem. It drops a frame if a random 32-bit value is below `limit`.
DROP_AT_RANDOM = "4,32 0 0 4294963256,53 1 0 {limit},6 0 0 2,6 0 0 0"


class Namespace:
    def __init__(self, lab):
        holder = lab.start("unshare", "--net", "--mount", "sleep", "infinity")
        wait_until(lambda: holder.poll() is not None or Path(f"/proc/{holder.pid}/comm").read_text() == "sleep\n")
        if holder.poll() is not None:
            pytest.skip(f"cannot make a network namespace: {holder.log}")
        self.pid = holder.pid
        self.command_prefix = [
            "nsenter",
            f"--target={holder.pid}",
            "--net",
            "--mount",
            "env",
            f"--chdir={lab.directory}",
        ]
        self.run("ip link set lo up && mount -t tmpfs tmpfs /dev/shm")

    def run(self, script):
        return subprocess.run(
            [*self.command_prefix, "sh", "-c", script], check=True, stdout=subprocess.PIPE, text=True
        ).stdout


class Network:
    def __init__(self, lab, hosts):
        self.switch, self.hosts = Namespace(lab), [Namespace(lab) for _ in range(hosts)]
        self.switch.run("ip link add switch type bridge mcast_snooping 0 && ip link set switch up")
        for index, host in enumerate(self.hosts):
            self.switch.run(f"ip link add port{index} type veth peer name eth0 netns {host.pid}")
            self.switch.run(f"ip link set port{index} master switch up && tc qdisc add dev port{index} clsact")
            host.run(f"ip address add 192.0.2.{index + 1}/24 dev eth0 && ip link set eth0 up")
            host.run("ip route add 224.0.0.0/4 dev eth0")

    def build_command_prefix(self, host, *variables):
        """Returns a prefix that runs a command on `host`, with the discovery range of an official ROS 2."""
        return [*self.hosts[host].command_prefix, "env", "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET", *variables]

    def set_packet_loss(self, fraction):
        program = DROP_AT_RANDOM.format(limit=round(fraction * 2**32))
        for index in range(len(self.hosts)):
            self.switch.run(f"tc filter add dev port{index} egress bpf direct-action bytecode '{program}'")

    def measure_packet_loss(self, host):
        sent, dropped = self.switch.run(f"tc -s qdisc show dev port{host} parent ffff:fff1").split(" pkt (dropped ")
        sent, dropped = int(sent.split()[-1]), int(dropped.split(",")[0])
        return dropped / sent

    def set_connected(self, host, is_connected):
        self.switch.run(f"ip link set port{host} {'master switch' if is_connected else 'nomaster'}")
