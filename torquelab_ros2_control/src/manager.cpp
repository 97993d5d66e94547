// A controller manager that reads, updates and writes once for each state that the simulator sends.
#include <atomic>
#include <chrono>
#include <controller_manager/controller_manager.hpp>
#include <lifecycle_msgs/msg/state.hpp>
#include <sensor_msgs/msg/joint_state.hpp>
#include <thread>

#include "confinement.hpp"
#include "interfaces.hpp"

namespace torquelab {
namespace {

using namespace std::chrono_literals;
using sensor_msgs::msg::JointState;
using Wall = std::chrono::steady_clock;

constexpr auto kPoll = 10ms;
constexpr auto kBlocked = 250ms;  // a service that takes this long is waiting for an update

void set_time(rclcpp::Clock& clock, const rclcpp::Time& time) {
  const std::lock_guard lock(clock.get_clock_mutex());
  if (rcl_set_ros_time_override(clock.get_clock_handle(), time.nanoseconds()) != RCL_RET_OK) {
    throw std::runtime_error("a controller's clock cannot be set");
  }
}

bool has_commands(const controller_interface::ControllerInterfaceBase& controller) {
  using lifecycle_msgs::msg::State;
  using Kind = controller_interface::interface_configuration_type;
  const auto state = controller.get_lifecycle_state().id();
  if (state != State::PRIMARY_STATE_INACTIVE && state != State::PRIMARY_STATE_ACTIVE) return false;
  const auto wanted = controller.command_interface_configuration();
  return wanted.type == Kind::ALL || (wanted.type != Kind::NONE && !wanted.names.empty());
}

// The manager's list of controllers is locked while a service waits for the next update, so the
// loop itself must never ask for it. This keeps what the loop needs of it.
class Roster {
 public:
  explicit Roster(controller_manager::ControllerManager& manager) : manager_(manager) {}

  void refresh() {
    const auto controllers = manager_.get_loaded_controllers();
    const std::lock_guard lock(mutex_);
    clocks_ = {manager_.get_clock()};
    last_updates_.clear();
    for (const auto& each : controllers) {
      clocks_.push_back(each.c->get_node()->get_clock());
      if (has_commands(*each.c)) last_updates_.push_back(each.last_update_cycle_time);
    }
    refreshed_ = Wall::now();
  }

  void set_clocks(const rclcpp::Time& time) {
    const std::lock_guard lock(mutex_);
    for (const auto& clock : clocks_) set_time(*clock, time);
  }

  // Whether a controller that has command interfaces has been updated.
  bool has_commanded() {
    const std::lock_guard lock(mutex_);
    return std::any_of(last_updates_.begin(), last_updates_.end(),
                       [](const auto& time) { return time->nanoseconds() > 0; });
  }

  bool is_blocked() const { return Wall::now() - refreshed_.load() > kBlocked; }

 private:
  controller_manager::ControllerManager& manager_;
  std::mutex mutex_;
  std::vector<rclcpp::Clock::SharedPtr> clocks_;
  std::vector<std::shared_ptr<rclcpp::Time>> last_updates_;
  std::atomic<Wall::time_point> refreshed_;
};

// It is on a node of its own, which no executor serves.
class Link {
 public:
  Link() {
    confine_sockets();  // the first node has made them
    const auto latest = rclcpp::QoS(1).best_effort();
    states_ = node_.create_subscription<JointState>("simulator/state_interfaces", latest,
                                                    [](const JointState&) {});
    commands_ = node_.create_publisher<JointState>("simulator/command_interfaces", latest);
    waits_.add_subscription(states_);
  }

  bool receive(JointState& state) {
    rclcpp::MessageInfo info;
    return waits_.wait(kPoll).kind() == rclcpp::WaitResultKind::Ready && states_->take(state, info);
  }

  void send(const JointState& answer) { commands_->publish(answer); }

 private:
  rclcpp::Node node_{"torquelab_hardware"};
  rclcpp::Subscription<JointState>::SharedPtr states_;
  rclcpp::Publisher<JointState>::SharedPtr commands_;
  rclcpp::WaitSet waits_;
};

// ros2_control takes a time of zero for a clock that has not started.
rclcpp::Time time_of(const JointState& state) {
  return std::max(rclcpp::Time(state.header.stamp), rclcpp::Time(0, 1, RCL_ROS_TIME));
}

JointState answer_to(const JointState& state, double update_rate) {
  JointState answer;
  answer.header = state.header;
  answer.name = {"update_rate"};
  answer.position = {update_rate};
  const std::lock_guard lock(registry().mutex);
  for (const auto* system : registry().systems) system->get_commands(answer.name, answer.position);
  return answer;
}

// No state is answered until a controller commands, so how long the spawners take changes nothing.
void serve(controller_manager::ControllerManager& manager, Roster& roster, Link& link,
           JointState state) {
  const auto nominal = rclcpp::Duration::from_seconds(1.0 / manager.get_update_rate());
  std::optional<JointState> answer;
  auto last_update = Wall::now();
  while (rclcpp::ok()) {
    const bool is_asked = link.receive(state);
    const auto time = time_of(state);
    if (answer && answer->header.stamp == state.header.stamp) {
      if (is_asked) link.send(*answer);
      if (roster.is_blocked() && Wall::now() - last_update > kBlocked) {
        manager.update(time, rclcpp::Duration(0, 0));  // time stands still
      }
      continue;
    }
    roster.set_clocks(time);
    {
      const std::lock_guard lock(registry().mutex);
      for (auto* system : registry().systems) system->set_states(state.name, state.position);
    }
    const auto period = answer ? time - time_of(*answer) : nominal;
    manager.read(time, period);
    manager.update(time, period);
    manager.write(time, period);
    last_update = Wall::now();
    if (answer || roster.has_commanded()) {
      answer = answer_to(state, manager.get_update_rate());
      link.send(*answer);
    }
  }
}

rclcpp::NodeOptions manager_options(int count, char** words) {
  // /clock would race with the states, so all clocks here are set from their stamps.
  Names arguments = {"--ros-args", "-r", "/clock:=~/unused_clock", "--"};
  arguments.insert(arguments.end(), words + 1, words + count);
  return controller_manager::get_cm_node_options().arguments(arguments).append_parameter_override(
      "use_sim_time", true);
}

void run(int count, char** words) {
  Link link;
  JointState first;
  while (!link.receive(first)) {
    if (!rclcpp::ok()) return;
  }
  registry().before_switch = [] {};
  const auto executor = std::make_shared<rclcpp::executors::MultiThreadedExecutor>();
  const auto manager = std::make_shared<controller_manager::ControllerManager>(
      executor, "controller_manager", "", manager_options(count, words));
  Roster roster(*manager);
  roster.refresh();
  roster.set_clocks(time_of(first));
  registry().before_switch = [&] { roster.refresh(); };
  executor->add_node(manager);
  std::thread spinner([&] { executor->spin(); });
  std::thread watcher([&] {
    for (; rclcpp::ok(); std::this_thread::sleep_for(kPoll)) roster.refresh();
  });
  while (rclcpp::ok() && !manager->is_resource_manager_initialized()) {
    std::this_thread::sleep_for(kPoll);
  }
  serve(*manager, roster, link, first);
  watcher.join();
  spinner.join();
}

}  // namespace
}  // namespace torquelab

int main(int count, char** words) {
  rclcpp::init(count, words);
  torquelab::run(count, words);
  rclcpp::shutdown();
}
