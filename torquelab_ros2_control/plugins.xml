<library path="torquelab_system">
  <class name="torquelab_ros2_control/System" type="torquelab::System"
         base_class_type="hardware_interface::SystemInterface">
    <description>The joints and sensors of the robot that torquelab simulates.</description>
  </class>
</library>
