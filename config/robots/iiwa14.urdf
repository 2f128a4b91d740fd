<?xml version="1.0"?>
<!-- The dimensions, limits and masses of a KUKA LBR iiwa 14. Each link is a solid cylinder. -->
<robot name="iiwa14">
  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0.07875"/><mass value="5.0"/>
      <inertia ixx="0.01834" iyy="0.01834" izz="0.01600" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.07875"/><geometry><cylinder radius="0.08" length="0.1575"/></geometry></visual>
    <collision><origin xyz="0 0 0.07875"/><geometry><cylinder radius="0.08" length="0.1575"/></geometry></collision>
  </link>
  <joint name="joint_1" type="revolute">
    <parent link="base_link"/><child link="link_1"/><origin xyz="0 0 0.1575"/><axis xyz="0 0 1"/>
    <limit lower="-2.967060" upper="2.967060" velocity="1.483530" effort="320"/><dynamics damping="0.5"/>
  </joint>
  <link name="link_1">
    <inertial>
      <origin xyz="0 0 0.10125"/><mass value="6.4"/>
      <inertia ixx="0.02863" iyy="0.02863" izz="0.01352" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.10125"/><geometry><cylinder radius="0.065" length="0.2025"/></geometry></visual>
    <collision><origin xyz="0 0 0.10125"/><geometry><cylinder radius="0.065" length="0.2025"/></geometry></collision>
  </link>
  <joint name="joint_2" type="revolute">
    <parent link="link_1"/><child link="link_2"/><origin xyz="0 0 0.2025"/><axis xyz="0 1 0"/>
    <limit lower="-2.094395" upper="2.094395" velocity="1.483530" effort="320"/><dynamics damping="0.5"/>
  </joint>
  <link name="link_2">
    <inertial>
      <origin xyz="0 0 0.10225"/><mass value="7.9"/>
      <inertia ixx="0.03588" iyy="0.03588" izz="0.01669" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.10225"/><geometry><cylinder radius="0.065" length="0.2045"/></geometry></visual>
    <collision><origin xyz="0 0 0.10225"/><geometry><cylinder radius="0.065" length="0.2045"/></geometry></collision>
  </link>
  <joint name="joint_3" type="revolute">
    <parent link="link_2"/><child link="link_3"/><origin xyz="0 0 0.2045"/><axis xyz="0 0 1"/>
    <limit lower="-2.967060" upper="2.967060" velocity="1.745329" effort="176"/><dynamics damping="0.5"/>
  </joint>
  <link name="link_3">
    <inertial>
      <origin xyz="0 0 0.10775"/><mass value="2.5"/>
      <inertia ixx="0.01193" iyy="0.01193" izz="0.00450" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.10775"/><geometry><cylinder radius="0.06" length="0.2155"/></geometry></visual>
    <collision><origin xyz="0 0 0.10775"/><geometry><cylinder radius="0.06" length="0.2155"/></geometry></collision>
  </link>
  <joint name="joint_4" type="revolute">
    <parent link="link_3"/><child link="link_4"/><origin xyz="0 0 0.2155"/><axis xyz="0 -1 0"/>
    <limit lower="-2.094395" upper="2.094395" velocity="1.308997" effort="176"/><dynamics damping="0.5"/>
  </joint>
  <link name="link_4">
    <inertial>
      <origin xyz="0 0 0.09225"/><mass value="4.8"/>
      <inertia ixx="0.01794" iyy="0.01794" izz="0.00864" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.09225"/><geometry><cylinder radius="0.06" length="0.1845"/></geometry></visual>
    <collision><origin xyz="0 0 0.09225"/><geometry><cylinder radius="0.06" length="0.1845"/></geometry></collision>
  </link>
  <joint name="joint_5" type="revolute">
    <parent link="link_4"/><child link="link_5"/><origin xyz="0 0 0.1845"/><axis xyz="0 0 1"/>
    <limit lower="-2.967060" upper="2.967060" velocity="2.268928" effort="110"/><dynamics damping="0.5"/>
  </joint>
  <link name="link_5">
    <inertial>
      <origin xyz="0 0 0.10775"/><mass value="1.8"/>
      <inertia ixx="0.00833" iyy="0.00833" izz="0.00272" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.10775"/><geometry><cylinder radius="0.055" length="0.2155"/></geometry></visual>
    <collision><origin xyz="0 0 0.10775"/><geometry><cylinder radius="0.055" length="0.2155"/></geometry></collision>
  </link>
  <joint name="joint_6" type="revolute">
    <parent link="link_5"/><child link="link_6"/><origin xyz="0 0 0.2155"/><axis xyz="0 1 0"/>
    <limit lower="-2.094395" upper="2.094395" velocity="2.356194" effort="40"/><dynamics damping="0.5"/>
  </joint>
  <link name="link_6">
    <inertial>
      <origin xyz="0 0 0.0405"/><mass value="2.5"/>
      <inertia ixx="0.00293" iyy="0.00293" izz="0.00313" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.0405"/><geometry><cylinder radius="0.05" length="0.081"/></geometry></visual>
    <collision><origin xyz="0 0 0.0405"/><geometry><cylinder radius="0.05" length="0.081"/></geometry></collision>
  </link>
  <joint name="joint_7" type="revolute">
    <parent link="link_6"/><child link="link_7"/><origin xyz="0 0 0.081"/><axis xyz="0 0 1"/>
    <limit lower="-3.054326" upper="3.054326" velocity="2.356194" effort="40"/><dynamics damping="0.5"/>
  </joint>
  <link name="link_7">
    <inertial>
      <origin xyz="0 0 0.0225"/><mass value="0.4"/>
      <inertia ixx="0.00027" iyy="0.00027" izz="0.00040" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.0225"/><geometry><cylinder radius="0.045" length="0.045"/></geometry></visual>
    <collision><origin xyz="0 0 0.0225"/><geometry><cylinder radius="0.045" length="0.045"/></geometry></collision>
  </link>
  <joint name="flange_joint" type="fixed">
    <parent link="link_7"/><child link="flange"/><origin xyz="0 0 0.045"/>
  </joint>
  <link name="flange"/>
</robot>
