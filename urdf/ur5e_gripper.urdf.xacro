<?xml version="1.0"?>
<!-- The UR5e with a parallel gripper. finger_joint is half the opening, so a negative effort grips;
     the other finger follows it. The frame `grasp` is midway between the pads. -->
<robot name="ur5e_gripper" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="ur5e.urdf"/>

  <xacro:macro name="block" params="size xyz color">
    <visual>
      <origin xyz="${xyz}"/>
      <geometry><box size="${size}"/></geometry>
      <material name="${color}"/>
    </visual>
    <collision>
      <origin xyz="${xyz}"/>
      <geometry><box size="${size}"/></geometry>
    </collision>
  </xacro:macro>

  <xacro:macro name="finger" params="name">
    <link name="${name}">
      <inertial>
        <origin xyz="0.005 0 0.035"/>
        <mass value="0.05"/>
        <inertia ixx="2.3e-5" iyy="2.08e-5" izz="3.02e-6" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <xacro:block size="0.01 0.025 0.07" xyz="0.005 0 0.035" color="steel"/>
    </link>
  </xacro:macro>

  <joint name="palm_mount" type="fixed">
    <parent link="tool0"/>
    <child link="palm"/>
  </joint>
  <link name="palm">
    <inertial>
      <origin xyz="0 0 0.03"/>
      <mass value="0.6"/>
      <inertia ixx="3.05e-4" iyy="7.85e-4" izz="7.3e-4" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <xacro:block size="0.11 0.05 0.06" xyz="0 0 0.03" color="dark"/>
  </link>

  <joint name="finger_joint" type="prismatic">
    <parent link="palm"/>
    <child link="left_finger"/>
    <origin xyz="0 0 0.061"/>
    <axis xyz="1 0 0"/>
    <limit lower="0" upper="0.04" effort="120" velocity="0.15"/>
    <!-- The lead screw's inertia and drag, which let 20 N close it at 0.1 m/s. -->
    <dynamics damping="200" armature="2"/>
  </joint>
  <xacro:finger name="left_finger"/>

  <joint name="right_finger_joint" type="prismatic">
    <parent link="palm"/>
    <child link="right_finger"/>
    <origin xyz="0 0 0.061" rpy="0 0 ${pi}"/>
    <axis xyz="1 0 0"/>
    <limit lower="0" upper="0.04" effort="120" velocity="0.15"/>
    <mimic joint="finger_joint"/>
  </joint>
  <xacro:finger name="right_finger"/>

  <joint name="grasp_mount" type="fixed">
    <parent link="palm"/>
    <child link="grasp"/>
    <origin xyz="0 0 0.115"/>
  </joint>
  <link name="grasp"/>
</robot>
