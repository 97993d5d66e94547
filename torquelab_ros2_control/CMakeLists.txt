cmake_minimum_required(VERSION 3.22)
project(torquelab_ros2_control CXX C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
add_compile_options(-Wall -Wextra)

foreach(package ament_cmake controller_manager hardware_interface pluginlib rclcpp sensor_msgs)
  find_package(${package} REQUIRED)
endforeach()

# pluginlib wants to be the one that loads a plugin, so what both sides share is apart from it.
add_library(torquelab_interfaces SHARED src/interfaces.cpp)
target_compile_features(torquelab_interfaces PUBLIC cxx_std_17)

add_library(torquelab_system SHARED src/system.cpp)
target_link_libraries(torquelab_system
  torquelab_interfaces hardware_interface::hardware_interface pluginlib::pluginlib)
pluginlib_export_plugin_description_file(hardware_interface plugins.xml)

add_executable(manager src/manager.cpp)
set_target_properties(manager PROPERTIES OUTPUT_NAME controller_manager)
target_link_libraries(manager
  torquelab_interfaces controller_manager::controller_manager rclcpp::rclcpp ${sensor_msgs_TARGETS})

install(TARGETS torquelab_interfaces torquelab_system LIBRARY DESTINATION lib)
install(TARGETS manager RUNTIME DESTINATION lib/${PROJECT_NAME})
ament_package()
