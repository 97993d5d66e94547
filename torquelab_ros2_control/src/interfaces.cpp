#include "interfaces.hpp"

namespace torquelab {

Registry& registry() {
  static auto* const only = new Registry;  // it outlives the plugins, whenever they are unloaded
  return *only;
}

}  // namespace torquelab
