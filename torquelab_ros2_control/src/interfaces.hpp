// What the controller manager's loop and the hardware plugins in its process share.
#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace torquelab {

using Names = std::vector<std::string>;
using Values = std::vector<double>;

// ros2_control skips a component's read and write while a service holds its lock, which would make
// a run depend on the wall clock. So the loop hands the values over through this instead.
class Interfaces {
 public:
  virtual ~Interfaces() = default;

  // Passes over the names that it doesn't have.
  virtual void set_states(const Names& names, const Values& values) = 0;

  // Appends every command, which is NaN while no controller claims it.
  virtual void get_commands(Names& names, Values& values) const = 0;
};

struct Registry {
  std::mutex mutex;  // of `systems`, and of what each one claims
  std::set<Interfaces*> systems;
  std::function<void()> before_switch;  // unset in any other controller manager
};

Registry& registry();

}  // namespace torquelab
