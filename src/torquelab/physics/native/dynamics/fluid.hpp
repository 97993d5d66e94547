// Drag on a link, taken as the box that has its mass and inertia. This is MJCF's default model.
#pragma once

#include "model/model.hpp"

namespace torquelab {

Vec6 drag_on(const DragBox& box, const Fluid& fluid, const Pose& body_pose, const Vec6& twist);

}  // namespace torquelab
