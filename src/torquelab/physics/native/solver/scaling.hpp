// Sets each law's compliance and penalty by the mass that it moves, so that one tolerance serves a
// fingertip and a lorry.
#pragma once

#include "solver/islands.hpp"

namespace torquelab {

// Finds the mass matrices too. `mobilities` gets the inverse of their diagonals, by dof.
void scale_by_mass(Island& island, const Trees& trees, Vector& mobilities);

}  // namespace torquelab
