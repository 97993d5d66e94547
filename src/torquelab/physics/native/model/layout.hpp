// Where each part of a state is in its row of doubles. physics/state.py says what the parts mean,
// and learns their places from here.
#pragma once

namespace torquelab {

// The report of a step starts with these. A wrench for each contact link follows.
enum Figure { iterations, residual, penetration, slip, overshoot, figure_count };

struct Span {
  int start = 0, size = 0;

  int end() const { return start + size; }
};

struct Layout {
  // Visits each part with its name, in their order.
  template <class Self, class Visit>
  static void for_each_part(Self& layout, Visit visit) {
    visit("q", layout.q), visit("object_q", layout.object_q);
    visit("v", layout.v), visit("object_v", layout.object_v);
    visit("previous_v", layout.previous_v);
    visit("demand", layout.demand), visit("effort", layout.effort);
    visit("report", layout.report), visit("hits", layout.hits),
        visit("sensor_data", layout.sensor_data);
    visit("work", layout.work), visit("imu", layout.imu);
    visit("local_wrenches", layout.local_wrenches), visit("slips", layout.slips);
  }

  // Call once each part has its size.
  void pack() {
    width = 0;
    for_each_part(*this, [&](const char*, Span& part) { part.start = width, width = part.end(); });
  }

  // The robots' trees come before the objects', so all of q is one stretch, and so is all of v.
  Span q, object_q, v, object_v, previous_v, demand, effort, report, hits, sensor_data, work, imu,
      local_wrenches, slips;
  int width = 0;
};

}  // namespace torquelab
