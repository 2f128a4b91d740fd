<?xml version="1.0" encoding="UTF-8"?>
<!-- The Fast DDS profile of every node, as a MiniJinja template. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    {% if is_loopback %}
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>loopback</transport_id>
        <type>UDPv4</type>
        <!-- As many processes as ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST looks for. -->
        <maxInitialPeersRange>32</maxInitialPeersRange>
        <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
      </transport_descriptor>
    </transport_descriptors>
    {% endif %}
    <participant profile_name="esmac" is_default_profile="true">
      <rtps>
        <!-- UDP alone. After a kill, a process on the same host may write to the dead one's shared memory for ever. -->
        <defaultUnicastLocatorList><locator><udpv4/></locator></defaultUnicastLocatorList>
        {% if is_loopback %}
        <userTransports><transport_id>loopback</transport_id></userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
        <builtin>
          <!-- A new process may find this one only at its next announcement, and `ros2 param` waits less than the default 3 s. -->
          <discovery_config><leaseAnnouncement><sec>0</sec><nanosec>400000000</nanosec></leaseAnnouncement></discovery_config>
          <!-- A unicast locator turns the default multicast locator off. -->
          <metatrafficUnicastLocatorList><locator><udpv4/></locator></metatrafficUnicastLocatorList>
          <initialPeersList><locator><udpv4><address>127.0.0.1</address></udpv4></locator></initialPeersList>
        </builtin>
        {% else %}
        <propertiesPolicy>
          <properties>
            <!-- One Ethernet frame. A larger datagram is lost whole with any of its fragments. -->
            <property><name>fastdds.max_message_size</name><value>1400</value></property>
          </properties>
        </propertiesPolicy>
        {% endif %}
      </rtps>
    </participant>
    <data_writer profile_name="esmac" is_default_profile="true">
      <!-- A loss is noticed only at the next heartbeat, which by default is 3 s away. -->
      {% set heartbeat = "heartbeatPeriod" if is_version_2 else "heartbeat_period" %}
      <times>
        <{{ heartbeat }}><sec>0</sec><nanosec>20000000</nanosec></{{ heartbeat }}>
      </times>
    </data_writer>
  </profiles>
</dds>
