<?xml version="1.0"?>
<!-- Two driven wheels of 0.1 m radius, 0.4 m apart, and a skid with no friction. -->
<robot name="rover" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="part" params="name mass inertia rpy:='0 0 0' *shape">
    <link name="${name}">
      <inertial>
        <mass value="${mass}"/>
        <inertia ixx="${inertia}" iyy="${inertia}" izz="${inertia}" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <visual><origin rpy="${rpy}"/><geometry><xacro:insert_block name="shape"/></geometry></visual>
      <collision><origin rpy="${rpy}"/><geometry><xacro:insert_block name="shape"/></geometry></collision>
    </link>
  </xacro:macro>

  <xacro:macro name="wheel" params="name y">
    <xacro:part name="${name}" mass="0.5" inertia="0.002" rpy="${pi / 2} 0 0">
      <cylinder radius="0.1" length="0.01"/>
    </xacro:part>
    <joint name="${name}_joint" type="continuous">
      <parent link="base_link"/><child link="${name}"/>
      <origin xyz="0.1 ${y} 0"/><axis xyz="0 1 0"/><limit effort="5" velocity="20"/>
    </joint>
  </xacro:macro>

  <xacro:part name="base_link" mass="6" inertia="0.08"><box size="0.45 0.3 0.08"/></xacro:part>
  <xacro:wheel name="left_wheel" y="0.2"/>
  <xacro:wheel name="right_wheel" y="-0.2"/>
  <xacro:part name="skid" mass="0.1" inertia="0.0001"><sphere radius="0.03"/></xacro:part>
  <joint name="skid_mount" type="fixed">
    <parent link="base_link"/><child link="skid"/><origin xyz="-0.18 0 -0.07"/>
  </joint>
  <gazebo reference="skid"><mu1>0</mu1><mu2>0</mu2></gazebo>

  <ros2_control name="rover" type="system">
    <hardware><plugin>torquelab_ros2_control/System</plugin></hardware>
    <joint name="left_wheel_joint">
      <command_interface name="velocity"/><state_interface name="position"/><state_interface name="velocity"/>
    </joint>
    <joint name="right_wheel_joint">
      <command_interface name="velocity"/><state_interface name="position"/><state_interface name="velocity"/>
    </joint>
    <sensor name="imu">
      <state_interface name="orientation.x"/><state_interface name="orientation.y"/>
      <state_interface name="orientation.z"/><state_interface name="orientation.w"/>
      <state_interface name="angular_velocity.x"/><state_interface name="linear_acceleration.x"/>
      <state_interface name="angular_velocity.y"/><state_interface name="linear_acceleration.y"/>
      <state_interface name="angular_velocity.z"/><state_interface name="linear_acceleration.z"/>
    </sensor>
  </ros2_control>
</robot>
