<library path="torquelab_system">
  <class name="torquelab_ros2_control/System" type="torquelab::System"
         base_class_type="hardware_interface::SystemInterface">
    <description>The joints and sensors of the robot that torquelab simulates.</description>
  </class>
  <!-- A plugin is looked up among those of its base class, so one name serves every type. -->
  <class name="torquelab_ros2_control/System" type="torquelab::Actuator"
         base_class_type="hardware_interface::ActuatorInterface">
    <description>One joint of that robot.</description>
  </class>
  <class name="torquelab_ros2_control/System" type="torquelab::Sensor"
         base_class_type="hardware_interface::SensorInterface">
    <description>Some sensors of that robot.</description>
  </class>
</library>
