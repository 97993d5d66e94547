// All of a model's trees within a step.
#pragma once

#include "dynamics/tree_state.hpp"

namespace torquelab {

class Trees : public DofValues {
 public:
  explicit Trees(const Model& model) : DofValues(model.nv), model(model) {
    for (const auto& tree : model.trees) {
      owned_.push_back(std::make_unique<TreeState>(model, *tree, *this));
      all.push_back(owned_.back().get());
    }
  }

  TreeState& operator[](int tree) const { return *all[tree]; }
  TreeState& owner_of(int dof) const { return *all[model.tree_of[dof]]; }
  const Vec6& column(int dof) const {
    const TreeState& owner = owner_of(dof);
    return owner.columns[dof - owner.tree.first_v];
  }
  Pose pose_of(const Anchor& anchor) const {
    return anchor.tree < 0 ? anchor.placement
                           : all[anchor.tree]->pose(anchor.body) * anchor.placement;
  }
  Vec3 origin_of(const Anchor& anchor) const {
    const Vec3 own = anchor.placement.position;
    return anchor.tree < 0 ? own : all[anchor.tree]->pose(anchor.body) * own;
  }

  // At the q of a state's row.
  void place(const double* row) {
    for (TreeState* each : all) each->place(row + each->tree.first_q);
  }

  const Model& model;
  std::vector<TreeState*> all;

 private:
  std::vector<std::unique_ptr<TreeState>> owned_;
};

}  // namespace torquelab
