// The hardware plugin. It only holds values: the simulator gives them their meaning.
#include <cmath>
#include <hardware_interface/actuator_interface.hpp>
#include <hardware_interface/sensor_interface.hpp>
#include <hardware_interface/system_interface.hpp>
#include <map>
#include <pluginlib/class_list_macros.hpp>

#include "interfaces.hpp"

namespace torquelab {

using hardware_interface::CallbackReturn;
using hardware_interface::return_type;

// ros2_control wants another base for each type of <ros2_control>: system, actuator and sensor.
template <class Base>
class Component : public Base, public Interfaces {
 public:
  ~Component() override {
    const std::lock_guard lock(registry().mutex);
    registry().systems.erase(this);
  }

  CallbackReturn on_configure(const rclcpp_lifecycle::State&) override {
    if (!registry().before_switch) {
      RCLCPP_FATAL(this->get_logger(),
                   "This plugin needs the controller manager that torquelab's launch starts. Leave "
                   "ros2_control_node out of your bringup.");
      return CallbackReturn::ERROR;
    }
    const std::lock_guard lock(registry().mutex);
    for (const auto& [name, description] : this->joint_command_interfaces_) {
      if (description.interface_info.data_type == "double") is_claimed_[name] = false;
    }
    registry().systems.insert(this);
    return CallbackReturn::SUCCESS;
  }

  return_type prepare_command_mode_switch(const Names&, const Names&) override {
    registry().before_switch();
    return return_type::OK;
  }

  return_type perform_command_mode_switch(const Names& started, const Names& stopped) override {
    const std::lock_guard lock(registry().mutex);
    for (const auto& name : stopped) {
      if (is_claimed_.count(name)) is_claimed_[name] = false;
    }
    for (const auto& name : started) {
      if (!is_claimed_.count(name)) continue;
      is_claimed_[name] = true;
      // What the last controller left there must not act again.
      const auto& kind = this->joint_command_interfaces_.at(name).interface_info.name;
      const double start = kind == "position" && has(name) ? this->get_state(name) : NAN;
      this->set_command(name, start);
    }
    return return_type::OK;
  }

  return_type read(const rclcpp::Time&, const rclcpp::Duration&) override {
    return return_type::OK;
  }

  void set_states(const Names& names, const Values& values) override {
    for (size_t i = 0; i < std::min(names.size(), values.size()); ++i) {
      if (has(names[i])) this->set_state(names[i], values[i]);
    }
  }

  void get_commands(Names& names, Values& values) const override {
    for (const auto& [name, is_claimed] : is_claimed_) {
      names.push_back(name);
      values.push_back(is_claimed ? this->get_command(name) : NAN);
    }
  }

 private:
  bool has(const std::string& state) const {
    return this->joint_state_interfaces_.count(state) ||
           this->sensor_state_interfaces_.count(state);
  }

  std::map<std::string, bool> is_claimed_;  // by command interface
};

template <class Base>
class Commanded : public Component<Base> {
  return_type write(const rclcpp::Time&, const rclcpp::Duration&) override {
    return return_type::OK;
  }
};

class System : public Commanded<hardware_interface::SystemInterface> {};
class Actuator : public Commanded<hardware_interface::ActuatorInterface> {};
class Sensor : public Component<hardware_interface::SensorInterface> {};

}  // namespace torquelab

PLUGINLIB_EXPORT_CLASS(torquelab::System, hardware_interface::SystemInterface)
PLUGINLIB_EXPORT_CLASS(torquelab::Actuator, hardware_interface::ActuatorInterface)
PLUGINLIB_EXPORT_CLASS(torquelab::Sensor, hardware_interface::SensorInterface)
