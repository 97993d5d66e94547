<?xml version="1.0"?>
<!-- A differential-drive rover of 10 kg. Its axle is under base_link, and it leans on a slick ball
     behind. `laser` is on its mast, and `camera` at its front. -->
<robot name="rover" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="orange"><color rgba="0.9 0.5 0.15 1"/></material>
  <material name="dark"><color rgba="0.2 0.2 0.22 1"/></material>

  <xacro:macro name="solid" params="xyz color *shape">
    <visual>
      <origin xyz="${xyz}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
      <material name="${color}"/>
    </visual>
    <collision>
      <origin xyz="${xyz}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
    </collision>
  </xacro:macro>

  <xacro:macro name="mount" params="name xyz">
    <joint name="${name}_mount" type="fixed">
      <parent link="base_link"/>
      <child link="${name}"/>
      <origin xyz="${xyz}"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="wheel" params="name y">
    <joint name="${name}_joint" type="continuous">
      <parent link="base_link"/>
      <child link="${name}"/>
      <origin xyz="0 ${y} 0"/>
      <axis xyz="0 1 0"/>
      <limit effort="6" velocity="20"/>
      <dynamics damping="0.01" armature="0.01"/>
    </joint>
    <link name="${name}">
      <inertial>
        <mass value="0.5"/>
        <inertia ixx="0.00087" iyy="0.0016" izz="0.00087" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <visual>
        <origin rpy="${pi/2} 0 0"/>
        <geometry><cylinder radius="0.08" length="0.04"/></geometry>
        <material name="dark"/>
      </visual>
      <!-- A crowned tyre touches in a narrow strip, and so hardly scrubs in a turn. -->
      <collision>
        <origin rpy="${pi/2} 0 0"/>
        <geometry><cylinder radius="0.08" length="0.002"/></geometry>
      </collision>
    </link>
  </xacro:macro>

  <link name="base_link">
    <inertial>
      <origin xyz="-0.07 0 0.01"/>
      <mass value="9"/>
      <inertia ixx="0.066" iyy="0.1275" izz="0.179" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <xacro:solid xyz="-0.08 0 0.02" color="orange"><box size="0.4 0.28 0.1"/></xacro:solid>
    <xacro:solid xyz="0 0 0.11" color="dark"><cylinder radius="0.035" length="0.08"/></xacro:solid>
  </link>

  <xacro:wheel name="left_wheel" y="0.17"/>
  <xacro:wheel name="right_wheel" y="-0.17"/>

  <xacro:mount name="caster" xyz="-0.23 0 -0.05"/>
  <link name="caster">
    <xacro:solid xyz="0 0 0" color="dark"><sphere radius="0.03"/></xacro:solid>
  </link>
  <gazebo reference="caster"><mu1>0</mu1><mu2>0</mu2></gazebo>

  <xacro:mount name="laser" xyz="0 0 0.13"/>
  <link name="laser"/>
  <xacro:mount name="camera" xyz="0.12 0 0.05"/>
  <link name="camera"/>
</robot>
