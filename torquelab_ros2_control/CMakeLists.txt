cmake_minimum_required(VERSION 3.22)
project(torquelab_ros2_control CXX C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
add_compile_options(-Wall -Wextra)

foreach(package ament_cmake controller_interface controller_manager hardware_interface pluginlib
                rclcpp realtime_tools sensor_msgs std_msgs urdf)
  find_package(${package} REQUIRED)
endforeach()

# pluginlib wants to be the one that loads a plugin, so what both sides share is apart from it.
add_library(torquelab_interfaces SHARED src/interfaces.cpp)
target_compile_features(torquelab_interfaces PUBLIC cxx_std_17)

add_library(torquelab_system SHARED src/system.cpp)
target_link_libraries(torquelab_system
  torquelab_interfaces hardware_interface::hardware_interface pluginlib::pluginlib)
pluginlib_export_plugin_description_file(hardware_interface plugins.xml)

add_library(torquelab_effort_controller SHARED src/effort_controller.cpp)
target_link_libraries(torquelab_effort_controller controller_interface::controller_interface
  pluginlib::pluginlib realtime_tools::realtime_tools urdf::urdf ${std_msgs_TARGETS})
pluginlib_export_plugin_description_file(controller_interface controllers.xml)

add_executable(manager src/manager.cpp src/confinement.cpp)
set_target_properties(manager PROPERTIES OUTPUT_NAME controller_manager)
target_link_libraries(manager
  torquelab_interfaces controller_manager::controller_manager rclcpp::rclcpp ${sensor_msgs_TARGETS})

install(TARGETS torquelab_interfaces torquelab_system torquelab_effort_controller
  LIBRARY DESTINATION lib)
install(TARGETS manager RUNTIME DESTINATION lib/${PROJECT_NAME})
ament_package()
