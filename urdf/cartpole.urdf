<?xml version="1.0"?>
<!-- A 1 kg cart on a 2.4 m rail, with a free rod of 0.3 kg and 0.6 m. q = 0 is upright. -->
<robot name="cartpole">
  <material name="steel"><color rgba="0.78 0.80 0.83 1"/></material>
  <material name="blue"><color rgba="0.20 0.50 0.78 1"/></material>
  <material name="orange"><color rgba="0.95 0.55 0.15 1"/></material>

  <link name="rail">
    <visual>
      <origin rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.012" length="2.6"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="cart_joint" type="prismatic">
    <parent link="rail"/>
    <child link="cart"/>
    <axis xyz="1 0 0"/>
    <limit lower="-1.2" upper="1.2" effort="15" velocity="10"/>
  </joint>
  <link name="cart">
    <inertial>
      <mass value="1"/>
      <inertia ixx="0.0014" iyy="0.0039" izz="0.0042" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><box size="0.2 0.1 0.08"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="pole_joint" type="continuous">
    <parent link="cart"/>
    <child link="pole"/>
    <origin xyz="0 -0.065 0"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="pole">
    <inertial>
      <origin xyz="0 0 0.3"/>
      <mass value="0.3"/>
      <inertia ixx="0.009" iyy="0.009" izz="0.00002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.3"/>
      <geometry><cylinder radius="0.012" length="0.6"/></geometry>
      <material name="orange"/>
    </visual>
  </link>

  <joint name="tip_mount" type="fixed">
    <parent link="pole"/>
    <child link="tip"/>
    <origin xyz="0 0 0.6"/>
  </joint>
  <link name="tip"/>

  <!-- The pole has no motor. -->
  <ros2_control name="cartpole" type="system">
    <hardware><plugin>torquelab_ros2_control/System</plugin></hardware>
    <joint name="cart_joint">
      <command_interface name="effort"/>
      <state_interface name="position"/>
      <state_interface name="velocity"/>
    </joint>
    <joint name="pole_joint">
      <command_interface name="effort"><param name="min">0</param><param name="max">0</param></command_interface>
      <state_interface name="position"/>
      <state_interface name="velocity"/>
    </joint>
  </ros2_control>
</robot>
