<?xml version="1.0" ?>
<!-- A six-axis arm as vendors write them: meshes, fixed joints, side branches, and axes of any direction. -->
<robot name="six_axis">
  <link name="world"/>
  <joint name="mount" type="fixed"><parent link="world"/><child link="base_link"/><origin rpy="0 0 3.141592654"/></joint>
  <link name="base_link">
    <collision><geometry><mesh filename="package://six_axis/meshes/base.stl"/></geometry></collision>
  </link>
  <link name="base"/>
  <joint name="base_frame" type="fixed"><parent link="base_link"/><child link="base"/></joint>
  <joint name="shoulder_pan_joint" type="revolute">
    <parent link="base_link"/><child link="shoulder_pan_link"/><origin xyz="0 0 0.1625" rpy="0 0 0"/><axis xyz="0 0 1"/>
    <limit effort="150" velocity="3.14" lower="-6.28" upper="6.28"/>
  </joint>
  <link name="shoulder_pan_link">
    <inertial>
      <origin xyz="0 -0.002 -0.02" rpy="0 0.5 0"/><mass value="3.761"/>
      <inertia ixx="0.0451" iyy="0.0376" izz="0.0150" ixy="0.0002" ixz="0" iyz="0"/>
    </inertial>
    <visual><geometry><mesh filename="package://six_axis/meshes/shoulder_pan.dae"/></geometry></visual>
    <collision><geometry><mesh filename="package://six_axis/meshes/shoulder_pan.stl"/></geometry></collision>
  </link>
  <joint name="shoulder_lift_joint" type="revolute">
    <parent link="shoulder_pan_link"/><child link="shoulder_lift_link"/><origin xyz="0 0 0" rpy="1.570796327 0 0"/><axis xyz="0 0 1"/>
    <limit effort="150" velocity="3.14" lower="-6.28" upper="6.28"/>
  </joint>
  <link name="shoulder_lift_link">
    <inertial>
      <origin xyz="-0.2125 0 0.138" rpy="0 0.5 0"/><mass value="8.058"/>
      <inertia ixx="0.0967" iyy="0.0806" izz="0.0322" ixy="0.0002" ixz="0" iyz="0"/>
    </inertial>
    <visual><geometry><mesh filename="package://six_axis/meshes/shoulder_lift.dae"/></geometry></visual>
    <collision><geometry><mesh filename="package://six_axis/meshes/shoulder_lift.stl"/></geometry></collision>
  </link>
  <joint name="elbow_joint" type="revolute">
    <parent link="shoulder_lift_link"/><child link="elbow_link"/><origin xyz="-0.425 0 0" rpy="0 0 0"/><axis xyz="0 0 1"/>
    <limit effort="150" velocity="3.14" lower="-6.28" upper="6.28"/>
  </joint>
  <link name="elbow_link">
    <inertial>
      <origin xyz="-0.196 0 0.007" rpy="0 0.5 0"/><mass value="2.846"/>
      <inertia ixx="0.0342" iyy="0.0285" izz="0.0114" ixy="0.0002" ixz="0" iyz="0"/>
    </inertial>
    <visual><geometry><mesh filename="package://six_axis/meshes/elbow.dae"/></geometry></visual>
    <collision><geometry><mesh filename="package://six_axis/meshes/elbow.stl"/></geometry></collision>
  </link>
  <joint name="wrist_1_joint" type="revolute">
    <parent link="elbow_link"/><child link="wrist_1_link"/><origin xyz="-0.3922 0 0.1333" rpy="0 0 0"/><axis xyz="0 0 1"/>
    <limit effort="28" velocity="3.14" lower="-6.28" upper="6.28"/>
  </joint>
  <link name="wrist_1_link">
    <inertial>
      <origin xyz="0 -0.002 0.016" rpy="0 0.5 0"/><mass value="1.37"/>
      <inertia ixx="0.0164" iyy="0.0137" izz="0.0055" ixy="0.0002" ixz="0" iyz="0"/>
    </inertial>
    <visual><geometry><mesh filename="package://six_axis/meshes/wrist_1.dae"/></geometry></visual>
    <collision><geometry><mesh filename="package://six_axis/meshes/wrist_1.stl"/></geometry></collision>
  </link>
  <joint name="wrist_2_joint" type="revolute">
    <parent link="wrist_1_link"/><child link="wrist_2_link"/><origin xyz="0 -0.0997 0" rpy="0 0 0"/><axis xyz="0 -1 0"/>
    <limit effort="28" velocity="3.14" lower="-6.28" upper="6.28"/>
  </joint>
  <link name="wrist_2_link">
    <inertial>
      <origin xyz="0 0.002 0.016" rpy="0 0.5 0"/><mass value="1.3"/>
      <inertia ixx="0.0156" iyy="0.0130" izz="0.0052" ixy="0.0002" ixz="0" iyz="0"/>
    </inertial>
    <visual><geometry><mesh filename="package://six_axis/meshes/wrist_2.dae"/></geometry></visual>
    <collision><geometry><mesh filename="package://six_axis/meshes/wrist_2.stl"/></geometry></collision>
  </link>
  <joint name="wrist_3_joint" type="continuous">
    <parent link="wrist_2_link"/><child link="wrist_3_link"/><origin xyz="0 0 0.0996" rpy="0.3 0 0"/><axis xyz="0 0.29552 0.955336"/>
    <limit effort="28" velocity="3.14"/>
  </joint>
  <link name="wrist_3_link">
    <inertial>
      <origin xyz="0 0 -0.01" rpy="0 0.5 0"/><mass value="0.365"/>
      <inertia ixx="0.0044" iyy="0.0037" izz="0.0015" ixy="0.0002" ixz="0" iyz="0"/>
    </inertial>
    <visual><geometry><mesh filename="package://six_axis/meshes/wrist_3.dae"/></geometry></visual>
    <collision><geometry><mesh filename="package://six_axis/meshes/wrist_3.stl"/></geometry></collision>
  </link>
  <link name="tool0"/>
  <joint name="tool_frame" type="fixed"><parent link="wrist_3_link"/><child link="tool0"/><origin rpy="-0.3 0 0"/></joint>
  <link name="sensor_frame"/>
  <joint name="sensor" type="fixed"><parent link="wrist_3_link"/><child link="sensor_frame"/><origin rpy="3.14 0 0"/></joint>
  <ros2_control name="six_axis" type="system"><joint name="elbow_joint"><command_interface name="position"/></joint></ros2_control>
  <transmission name="elbow"><type>SimpleTransmission</type><joint name="elbow_joint"/></transmission>
</robot>
