// A convex shape on a surface of triangles, which is a heightfield or a concave mesh. All is in the
// surface's frame.
//
// A triangle alone has edges all round, and a shape that slid over a flat seam would trip on them.
// So a normal counts only where the whole surface, and not just the one triangle, falls away from
// it.
#pragma once

#include "geometry/patch.hpp"
#include "geometry/separation.hpp"

namespace torquelab {

void add_heightfield_points(const PlacedConvex& convex, const Heightfield& field, double reach,
                            Separation& separation, ContactPoints& found);

// Only the triangles that reach into `side` count. `depth` is how far the two last overlapped.
void add_facet_points(const PlacedConvex& convex, const TriangleMesh& mesh, const HalfSpace& side,
                      double reach, double depth, Separation& separation, ContactPoints& found);

// See add_centre_guard.
void add_facet_guards(const PlacedConvex& convex, const TriangleMesh& mesh, double reach,
                      ContactPoints& found);

// Its gap is `reach` if nothing is nearer, and zero or less if they cross.
ContactPoint nearest_facet(const PlacedConvex& convex, const TriangleMesh& mesh, double reach,
                           Separation& separation);

}  // namespace torquelab
