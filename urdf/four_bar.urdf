<?xml version="1.0"?>
<!-- A crank-rocker in a vertical plane: a frame of 0.3 m, a crank of 0.1 m, a coupler of 0.35 m and
     a rocker of 0.25 m. At zero the crank points up. Only the crank has a motor. -->
<robot name="four_bar">
  <material name="steel"><color rgba="0.78 0.80 0.83 1"/></material>
  <material name="blue"><color rgba="0.20 0.50 0.78 1"/></material>
  <material name="dark"><color rgba="0.22 0.24 0.27 1"/></material>
  <material name="orange"><color rgba="0.95 0.55 0.15 1"/></material>

  <link name="frame">
    <visual>
      <origin xyz="0.15 0.04 0.075"/>
      <geometry><box size="0.36 0.02 0.21"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="crank_joint" type="continuous">
    <parent link="frame"/>
    <child link="crank"/>
    <origin xyz="0 0 0.15" rpy="0 -1.5707963267949 0"/>
    <axis xyz="0 1 0"/>
    <limit effort="5" velocity="30"/>
  </joint>
  <link name="crank">
    <inertial>
      <origin xyz="0.05 0.02 0"/>
      <mass value="0.4"/>
      <inertia ixx="2.67e-05" iyy="0.0003467" izz="0.0003467" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.05 0.02 0"/>
      <geometry><box size="0.12 0.02 0.02"/></geometry>
      <material name="orange"/>
    </visual>
  </link>

  <joint name="coupler_joint" type="continuous">
    <parent link="crank"/>
    <child link="coupler"/>
    <origin xyz="0.1 0 0" rpy="0 1.12960524644474 0"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="coupler">
    <inertial>
      <origin xyz="0.175 0 0"/>
      <mass value="0.4"/>
      <inertia ixx="2.67e-05" iyy="0.004097" izz="0.004097" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.175 0 0"/>
      <geometry><box size="0.37 0.02 0.02"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="tip_mount" type="fixed">
    <parent link="coupler"/>
    <child link="tip"/>
    <origin xyz="0.175 0 0"/>
  </joint>
  <link name="tip"/>

  <joint name="rocker_joint" type="continuous">
    <parent link="frame"/>
    <child link="rocker"/>
    <origin xyz="0.3 0 0.15" rpy="0 -1.50480727424529 0"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="rocker">
    <inertial>
      <origin xyz="0.125 0.02 0"/>
      <mass value="0.3"/>
      <inertia ixx="2e-05" iyy="0.001572" izz="0.001572" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.125 0.02 0"/>
      <geometry><box size="0.27 0.02 0.02"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <loop_joint name="pin" type="continuous">
    <link1 link="coupler" xyz="0.35 0 0"/>
    <link2 link="rocker" xyz="0.25 0 0"/>
    <axis xyz="0 1 0"/>
  </loop_joint>

  <ros2_control name="passive_joints" type="system">
    <joint name="coupler_joint">
      <command_interface name="effort"><param name="min">0</param><param name="max">0</param></command_interface>
    </joint>
    <joint name="rocker_joint">
      <command_interface name="effort"><param name="min">0</param><param name="max">0</param></command_interface>
    </joint>
  </ros2_control>
</robot>
