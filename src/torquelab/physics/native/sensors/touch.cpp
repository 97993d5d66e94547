#include "sensors/touch.hpp"

namespace torquelab {

void TouchSensors::write(const Problem& problem, State& next) {
  const Model& model = trees_.model;
  double* reading = next.row.data() + model.layout.sensor_data.end() - model.touch_sensors.size();
  for (const TouchSensor& sensor : model.touch_sensors) {
    for (const Patch& patch : problem.patches) {
      const PairMemory& pair = next.warm.pairs[patch.pair];
      for (auto [geom, sign] : {std::pair(pair.first, 1.0), {pair.second, -1.0}})
        if (std::binary_search(sensor.geoms.begin(), sensor.geoms.end(), geom))
          for (const Contact& contact : problem.contacts_of(patch))
            if (contact.push.impulse > 0 && feels(sensor, contact, sign))
              *reading += contact.push.impulse / model.step;
    }
    ++reading;
  }
}

// As in MJCF, a contact counts if it is in the zone, or the zone lies outwards from it.
bool TouchSensors::feels(const TouchSensor& sensor, const Contact& contact, double sign) {
  if (!sensor.zone) return true;
  const Ray ray{contact.point, -sign * linear(contact.normal)};
  return distance_along(ray.seen_from(trees_.pose_of(sensor.anchor)), *sensor.zone, INFINITY) <
         INFINITY;
}

}  // namespace torquelab
