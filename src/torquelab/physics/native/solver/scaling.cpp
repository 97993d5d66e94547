#include "solver/scaling.hpp"

#include <utility>

namespace torquelab {
namespace {

// In multiples of the mass that a constraint moves or carries. More would take fewer updates, but
// many more of Newton's steps wherever a contact opens or slips.
constexpr double push_penalty = 30, friction_penalty = 10, row_penalty = 100;
constexpr double earth_gravity = 9.81;  // m/s², to speak of a load as a mass

void scale(Law& law, double mobility, double penalty) {
  law.compliance += std::exchange(law.give, 0) * mobility;
  law.penalty = penalty;
  law.update(1);
}

void scale(Row& row, const Vector& mobilities) {
  double mobility = 1e-18;
  for (int i = 0; i < row.dofs.size(); ++i)
    mobility += row.slopes[i] * row.slopes[i] * mobilities[row.dofs[i]];
  const bool yields = row.law.compliance > 0 || row.law.give > 0;
  scale(row.law, mobility, yields ? INFINITY : row_penalty / mobility);
}

// By the patch's own effective mass, or by what it carried in the last step if that is more.
void scale(const Patch& patch, Range<Contact> contacts, const Trees& trees,
           const Vector& mobilities) {
  double impulse = 0, mobility = 1e-300;
  for (const Contact& contact : contacts) impulse += contact.push.impulse;
  for_each_dof_between(trees.model, patch.first, patch.second, [&](int dof, double) {
    const Vec6 column = trees.column(dof);
    double sum = 0;
    for (const Contact& contact : contacts) sum += std::pow(dot(column, contact.normal), 2);
    mobility += mobilities[dof] * sum;
  });
  mobility /= contacts.size();
  const double carried = std::max(1 / mobility, impulse / (earth_gravity * trees.model.step));
  for (Contact& contact : contacts) {
    contact.mass = carried;
    scale(contact.push, mobility, contact.push.yields ? INFINITY : push_penalty * carried);
    Cone<5>& friction = contact.friction;
    friction.penalty = friction_penalty * carried;
    friction.bound = friction.axes > 0 ? contact.friction_coefficient * contact.push.impulse : 0;
    friction.update(1);
  }
}

}  // namespace

void scale_by_mass(Island& island, const Trees& trees, Vector& mobilities) {
  for (TreeState* each : island.trees) {
    each->find_mass();
    for (int dof = 0; dof < each->size(); ++dof) {
      const double inertia = each->mass[each->tree.sparsity.diagonal(dof)];
      mobilities[each->tree.first_v + dof] = inertia > 1e-18 ? 1 / inertia : 0;
    }
  }
  for (Row* row : island.rows) scale(*row, mobilities);
  for (const Patch* patch : island.patches)
    scale(*patch, island.contacts_of(patch), trees, mobilities);
}

}  // namespace torquelab
