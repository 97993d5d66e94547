#include "model/model.hpp"

#include <cassert>

namespace torquelab {

Model::Model(ModelParts parts, std::vector<TreeParts> tree_parts) : ModelParts(std::move(parts)) {
  for (TreeParts& own : tree_parts) {
    auto tree = std::make_shared<Tree>(std::move(own), gravity, step, integrator);
    tree->number = trees.size(), tree->first_q = nq, tree->first_v = nv;
    for (int parent : tree->parents) parent_of.push_back(parent < 0 ? -1 : nv + parent);
    nq += tree->nq + tree->linked_motor_count, nv += tree->size() + tree->linked_motor_count;
    tree_of.resize(nv, tree->number), parent_of.resize(nv, -1);
    assert(!tree->is_robot || layout.v.size == tree->first_v);
    if (tree->is_robot) layout.q.size = nq, layout.v.size = nv;
    trees.push_back(std::move(tree));
  }
  const bool has_scenery =
      (trees.size() > 1 && trees[1]->is_robot) ||
      std::any_of(geoms.begin(), geoms.end(), [](const Geom& geom) { return geom.robot != 0; });
  layout.object_q.size = nq - layout.q.size, layout.object_v.size = nv - layout.v.size;
  layout.previous_v.size = layout.v.size;
  layout.demand.size = layout.effort.size = motors.size();
  layout.local_wrenches.size = has_scenery ? 6 * links.size() : 0;
  layout.report.size = figure_count + layout.local_wrenches.size;
  layout.hits.size = links.size();
  layout.sensor_data.size = 6 * force_sensors.size() + touch_sensors.size();
  const int robots =
      std::count_if(trees.begin(), trees.end(), [](const auto& tree) { return tree->is_robot; });
  layout.slips.size = robots > 1 ? robots : 0;
  layout.work.size = 1, layout.imu.size = 10 * imus.size();
  layout.pack();
}

}  // namespace torquelab
