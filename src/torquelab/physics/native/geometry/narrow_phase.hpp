// The contact points of one pair of shapes, in the frame of the second.
#pragma once

#include "geometry/facets.hpp"
#include "geometry/pair_cache.hpp"

namespace torquelab {

struct ShapePair {
  // The second shape is concave if either is, and unbounded if either is.
  const Shape &first, &second;
  Pose pose;     // of the first
  double reach;  // m within which points count
  double tilt;   // rad by which the two may turn against each other soon
  bool uses_hulls;
  Vec6 motion{};  // the twist by which the first is expected to move in the step
};

class NarrowPhase {
 public:
  // With `only_measures`, the deepest point has the distance, and the rest may be missing.
  const ContactPoints& find(const ShapePair& pair, PairCache& cache, bool only_measures = false);
  // The points of two convex shapes, along a normal that parts them.
  const ContactPoints& find_along(const ShapePair& pair, Vec3 normal, PairCache& cache);

 private:
  std::optional<ContactPoint> add_convex_points(const PlacedConvex& own, const PlacedConvex& other,
                                                double reach, PairCache& cache);
  std::optional<ContactPoint> add_same_patch(const PlacedConvex& own, const PlacedConvex& other,
                                             double reach, PairCache& cache);
  ContactPoint find_nearest(const PlacedConvex& own, const PlacedConvex& other, double last_gap,
                            PairCache& cache);
  ContactPoint lifted(const PlacedConvex& own, const PlacedConvex& other, Vec3 lift,
                      const PairCache& cache);

  // These are in concave.cpp.
  bool hulls_serve(const PlacedConvex& own, const PlacedConvex& other, PairCache& cache) const;
  void find_true_points(const PlacedConvex& own, const PlacedConvex& other, double reach,
                        PairCache& cache);
  bool add_way_out(const PlacedConvex& own, const TriangleMesh& mesh, double reach);
  bool add_ways_out(const TriangleMesh& own, const Pose& pose, const TriangleMesh& other,
                    const PairCache& cache);
  void add_surface_points(const PlacedConvex& own, const TriangleMesh& mesh, double reach,
                          const PairCache& cache);
  void keep_to_mesh(const PlacedConvex& own, const Heightfield& field, double reach);
  void reduce(double tilt);

  Separation separation_;
  ContactPoints points_;
  bool only_measures_ = false;
};

}  // namespace torquelab
