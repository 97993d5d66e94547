<library path="torquelab_effort_controller">
  <class name="torquelab_ros2_control/EffortController" type="torquelab::EffortController"
         base_class_type="controller_interface::ControllerInterface">
    <description>Passes efforts on, and holds the joints' positions when they stop coming.</description>
  </class>
</library>
