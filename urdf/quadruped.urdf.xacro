<?xml version="1.0"?>
<!-- A 14 kg quadruped with three joints in each leg. At q = 0 it stands with its knees bent. -->
<robot name="quadruped" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="steel"><color rgba="0.78 0.80 0.83 1"/></material>
  <material name="blue"><color rgba="0.20 0.50 0.78 1"/></material>
  <material name="dark"><color rgba="0.22 0.24 0.27 1"/></material>
  <material name="orange"><color rgba="0.95 0.55 0.15 1"/></material>

  <xacro:property name="segment" value="0.22"/>
  <xacro:property name="bend" value="0.75"/>
  <xacro:property name="toe" value="0.022"/>

  <xacro:macro name="inertial" params="mass x y z origin">
    <inertial>
      <origin xyz="${origin}"/>
      <mass value="${mass}"/>
      <inertia ixx="${mass * (y*y + z*z) / 12}" iyy="${mass * (x*x + z*z) / 12}"
               izz="${mass * (x*x + y*y) / 12}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <xacro:macro name="solid" params="material origin *shape">
    <visual>
      <origin xyz="${origin}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
      <material name="${material}"/>
    </visual>
    <collision>
      <origin xyz="${origin}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
    </collision>
  </xacro:macro>

  <xacro:macro name="motor" params="name parent child xyz pitch axis lower upper effort">
    <joint name="${name}_joint" type="revolute">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${xyz}" rpy="0 ${pitch} 0"/>
      <axis xyz="${axis}"/>
      <limit lower="${lower}" upper="${upper}" effort="${effort}" velocity="30"/>
      <dynamics damping="0.05" armature="0.01"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="leg" params="name front left">
    <xacro:motor name="${name}_roll" parent="trunk" child="${name}_hip" pitch="0" axis="1 0 0"
                 xyz="${0.2 * front} ${0.06 * left} 0" lower="-0.8" upper="0.8" effort="25"/>
    <link name="${name}_hip">
      <xacro:inertial mass="0.65" x="0.07" y="0.06" z="0.07" origin="0 ${0.03 * left} 0"/>
      <visual>
        <origin xyz="0 ${0.04 * left} 0" rpy="${pi / 2} 0 0"/>
        <geometry><cylinder radius="0.042" length="0.05"/></geometry>
        <material name="dark"/>
      </visual>
    </link>
    <xacro:motor name="${name}_hip" parent="${name}_hip" child="${name}_thigh" pitch="${bend}"
                 axis="0 1 0" xyz="0 ${0.08 * left} 0" lower="-1.8" upper="2" effort="25"/>
    <link name="${name}_thigh">
      <xacro:inertial mass="0.95" x="0.04" y="0.03" z="0.2" origin="0 0 -0.04"/>
      <xacro:solid material="steel" origin="0 0 ${-segment / 2}">
        <box size="0.036 0.024 ${segment}"/>
      </xacro:solid>
    </link>
    <xacro:motor name="${name}_knee" parent="${name}_thigh" child="${name}_shank" axis="0 1 0"
                 pitch="${-2 * bend}" xyz="0 0 ${-segment}" lower="-1.2" upper="1.2" effort="40"/>
    <link name="${name}_shank">
      <xacro:inertial mass="0.16" x="0.02" y="0.02" z="0.2" origin="0 0 -0.1"/>
      <xacro:solid material="dark" origin="0 0 -0.09"><cylinder radius="0.01" length="0.18"/></xacro:solid>
    </link>
    <joint name="${name}_ankle" type="fixed">
      <parent link="${name}_shank"/>
      <child link="${name}_foot"/>
      <origin xyz="0 0 ${-segment}"/>
    </joint>
    <link name="${name}_foot">
      <xacro:inertial mass="0.04" x="0.03" y="0.03" z="0.03" origin="0 0 0"/>
      <xacro:solid material="orange" origin="0 0 0"><sphere radius="${toe}"/></xacro:solid>
    </link>
  </xacro:macro>

  <link name="world"/>
  <joint name="floating_base" type="floating">
    <parent link="world"/>
    <child link="trunk"/>
    <origin xyz="0 0 ${2 * segment * cos(bend) + toe}"/>
  </joint>
  <link name="trunk">
    <xacro:inertial mass="6.8" x="0.44" y="0.16" z="0.1" origin="0.01 0 0"/>
    <xacro:solid material="blue" origin="0 0 0"><box size="0.48 0.16 0.1"/></xacro:solid>
    <visual>
      <origin xyz="0.25 0 0.015"/>
      <geometry><box size="0.04 0.1 0.05"/></geometry>
      <material name="dark"/>
    </visual>
  </link>
  <xacro:leg name="front_left" front="1" left="1"/>
  <xacro:leg name="front_right" front="1" left="-1"/>
  <xacro:leg name="hind_left" front="-1" left="1"/>
  <xacro:leg name="hind_right" front="-1" left="-1"/>
</robot>
