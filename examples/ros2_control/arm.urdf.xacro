<?xml version="1.0"?>
<!-- The shipped UR5e with a <ros2_control> block. On the real arm, only the plugin differs. -->
<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="../../urdf/ur5e.urdf"/>
  <link name="world"/>
  <joint name="bolts" type="fixed"><parent link="world"/><child link="base_link"/></joint>

  <xacro:macro name="axis" params="name start">
    <joint name="${name}_joint">
      <command_interface name="position"/>
      <command_interface name="velocity"/>
      <command_interface name="effort"/>
      <state_interface name="position"><param name="initial_value">${start}</param></state_interface>
      <state_interface name="velocity"/>
      <state_interface name="effort"/>
    </joint>
  </xacro:macro>

  <ros2_control name="arm" type="system">
    <hardware><plugin>torquelab_ros2_control/System</plugin></hardware>
    <xacro:axis name="shoulder_pan" start="0"/>
    <xacro:axis name="shoulder_lift" start="-1.5"/>
    <xacro:axis name="elbow" start="1.5"/>
    <xacro:axis name="wrist_1" start="-1.5"/>
    <xacro:axis name="wrist_2" start="-1.5"/>
    <xacro:axis name="wrist_3" start="0"/>
    <sensor name="wrist">
      <state_interface name="force.x"/><state_interface name="force.y"/><state_interface name="force.z"/>
      <state_interface name="torque.x"/><state_interface name="torque.y"/><state_interface name="torque.z"/>
      <param name="frame_id">tool0</param>
    </sensor>
  </ros2_control>
</robot>
