// A step releases the GIL, so Python alone does not keep two threads off one State or Stepper.
#pragma once

#include <pybind11/pybind11.h>

#include <utility>

namespace torquelab {

// What Python holds in place of a State or a Stepper. Its flag is only touched under the GIL.
template <class Value>
struct Exclusive : Value {
  using Value::Value;

  bool is_claimed = false;
};

// Has the use of one for as long as it lives, or raises InputError if another thread has.
class Claim {
 public:
  template <class Value>
  explicit Claim(Exclusive<Value>& value) : is_claimed_(value.is_claimed) {
    if (!std::exchange(is_claimed_, true)) return;
    PyErr_SetString(pybind11::module_::import("torquelab.errors").attr("InputError").ptr(),
                    "another thread is using this Simulation; give each its own, by copy.copy");
    throw pybind11::error_already_set();
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() { is_claimed_ = false; }

 private:
  bool& is_claimed_;
};

}  // namespace torquelab
