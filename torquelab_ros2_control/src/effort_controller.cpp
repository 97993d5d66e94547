// A forward effort controller that outlives its sender. Until the first command, and whenever none
// has come for `command_timeout`, each joint gets
//
//   effort = recent mean effort + kp (position when the commands ended - position) - kd velocity
//
// The mean carries the robot's weight, unless the robot does so itself and the mean is near zero.
#include <urdf/model.h>

#include <algorithm>
#include <cmath>
#include <controller_interface/controller_interface.hpp>
#include <pluginlib/class_list_macros.hpp>
#include <realtime_tools/realtime_buffer.hpp>
#include <std_msgs/msg/float64_multi_array.hpp>

namespace torquelab {

using controller_interface::CallbackReturn;
using controller_interface::InterfaceConfiguration;
using controller_interface::return_type;
using std_msgs::msg::Float64MultiArray;
using Values = std::vector<double>;

class EffortController : public controller_interface::ControllerInterface {
 public:
  CallbackReturn on_init() override {
    auto_declare<std::vector<std::string>>("joints", {});
    auto_declare<std::string>("interface_name", "effort");  // senders read it
    auto_declare<double>("command_timeout", 0.05);
    auto_declare<Values>("kp", {});
    auto_declare<Values>("kd", {});
    return CallbackReturn::SUCCESS;
  }

  CallbackReturn on_configure(const rclcpp_lifecycle::State&) override {
    if (const std::string fault = read_parameters(); !fault.empty()) {
      RCLCPP_ERROR(get_node()->get_logger(), "%s", fault.c_str());
      return CallbackReturn::FAILURE;
    }
    subscription_ = get_node()->create_subscription<Float64MultiArray>(
        "~/commands", 1, [this](const Float64MultiArray& message) { take(message.data); });
    return CallbackReturn::SUCCESS;
  }

  CallbackReturn on_cleanup(const rclcpp_lifecycle::State&) override {
    subscription_.reset();
    return CallbackReturn::SUCCESS;
  }

  InterfaceConfiguration command_interface_configuration() const override {
    return interfaces({"effort"});
  }

  InterfaceConfiguration state_interface_configuration() const override {
    return interfaces({"position", "velocity"});
  }

  CallbackReturn on_activate(const rclcpp_lifecycle::State&) override {
    last_number_ = commands_.readFromRT()->number;  // what came while it was inactive is void
    silence_ = INFINITY;
    for (Joint& joint : joints_) joint.anchor = NAN, joint.mean_effort = 0;
    return CallbackReturn::SUCCESS;
  }

  return_type update(const rclcpp::Time&, const rclcpp::Duration& period) override {
    const Command& command = *commands_.readFromRT();
    const bool is_first = std::isinf(silence_);
    silence_ = command.number == last_number_ ? silence_ + period.seconds() : 0;
    last_number_ = command.number;
    for (size_t i = 0; i < joints_.size(); ++i) {
      Joint& joint = joints_[i];
      const double position = state(2 * i), velocity = state(2 * i + 1);
      double effort;
      if (silence_ <= timeout_) {
        effort = std::clamp(command.efforts[i], -joint.limit, joint.limit);
        const double share = is_first ? 1 : period.seconds() / (period.seconds() + kMeanTime);
        joint.mean_effort += share * (effort - joint.mean_effort);
        joint.anchor = NAN;
      } else {
        if (!std::isfinite(joint.anchor)) joint.anchor = position;
        const double feedback = joint.kp * (joint.anchor - position) - joint.kd * velocity;
        // Some drivers hand a NaN to the motors as a huge effort.
        effort = joint.mean_effort + (std::isfinite(feedback) ? feedback : 0);
      }
      // A write that fails leaves the last effort for one more cycle.
      (void)command_interfaces_[i].set_value(std::clamp(effort, -joint.limit, joint.limit));
    }
    return return_type::OK;
  }

 private:
  static constexpr double kMeanTime = 0.5;  // s

  struct Joint {
    std::string name;
    double kp, kd, limit;
    double anchor = NAN, mean_effort = 0;
  };

  struct Command {
    Values efforts;
    uint64_t number = 0;
  };

  // Returns what is wrong with them, if anything is.
  std::string read_parameters() {
    const auto node = get_node();
    const auto names = node->get_parameter("joints").as_string_array();
    const Values kp = node->get_parameter("kp").as_double_array();
    const Values kd = node->get_parameter("kd").as_double_array();
    timeout_ = node->get_parameter("command_timeout").as_double();
    if (names.empty() || kp.size() != names.size() || kd.size() != names.size()) {
      return "needs `joints`, and a `kp` and a `kd` for each, with which it holds them";
    }
    if (node->get_parameter("interface_name").as_string() != "effort") {
      return "`interface_name` can only be effort";
    }
    if (!(timeout_ > 0 && std::isfinite(timeout_))) return "`command_timeout` must be above 0 s";
    urdf::Model model;
    if (!model.initString(get_robot_description())) return "the robot's description is no URDF";
    joints_.clear();
    for (size_t i = 0; i < names.size(); ++i) {
      const auto joint = model.getJoint(names[i]);
      if (!joint) return "the robot has no joint " + names[i];
      if (!(kp[i] >= 0 && kd[i] >= 0 && std::isfinite(kp[i] + kd[i]))) {
        return "the gains of " + names[i] + " must be finite, and not negative";
      }
      const bool is_limited = joint->limits && joint->limits->effort > 0;
      joints_.push_back({names[i], kp[i], kd[i], is_limited ? joint->limits->effort : INFINITY});
    }
    return "";
  }

  InterfaceConfiguration interfaces(const std::vector<std::string>& kinds) const {
    InterfaceConfiguration all{controller_interface::interface_configuration_type::INDIVIDUAL, {}};
    for (const Joint& joint : joints_) {
      for (const auto& kind : kinds) all.names.push_back(joint.name + "/" + kind);
    }
    return all;
  }

  void take(const Values& efforts) {
    const auto is_finite = [](double value) { return std::isfinite(value); };
    if (efforts.size() == joints_.size() &&
        std::all_of(efforts.begin(), efforts.end(), is_finite)) {
      commands_.writeFromNonRT({efforts, ++count_});
    } else {
      RCLCPP_ERROR_THROTTLE(get_node()->get_logger(), *get_node()->get_clock(), 1000,
                            "a command needs %zu finite efforts, and is dropped", joints_.size());
    }
  }

  double state(size_t index) const { return state_interfaces_[index].get_optional().value_or(NAN); }

  std::vector<Joint> joints_;
  double timeout_ = 0, silence_ = INFINITY;  // s
  realtime_tools::RealtimeBuffer<Command> commands_;
  uint64_t count_ = 0, last_number_ = 0;
  rclcpp::Subscription<Float64MultiArray>::SharedPtr subscription_;
};

}  // namespace torquelab

PLUGINLIB_EXPORT_CLASS(torquelab::EffortController, controller_interface::ControllerInterface)
