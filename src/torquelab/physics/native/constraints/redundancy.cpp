#include "constraints/redundancy.hpp"

#include <numeric>

namespace torquelab {
namespace {

// Which independent velocity a dof follows, and by what scale.
std::pair<int, double> freedom_of(const Model& model, int dof) {
  const Tree& tree = *model.trees[model.tree_of[dof]];
  const Dof& own = tree.dofs[dof - tree.first_v];
  return {tree.first_v + own.leader, own.scale};
}

}  // namespace

std::vector<Redundancy> Redundancy::among(const Model& model, std::vector<RigidLoop>& loops) {
  std::vector<int> groups(loops.size());
  std::map<int, int> first_users;  // by freedom
  for (int i = 0; i < int(loops.size()); ++i) {
    groups[i] = i;
    for (int dof : loops[i].state->columns) {
      const int other = groups[first_users.emplace(freedom_of(model, dof).first, i).first->second];
      std::replace(groups.begin(), groups.begin() + i, other, i);
    }
  }
  std::map<int, std::vector<RigidLoop*>> grouped;
  for (std::size_t i = 0; i < loops.size(); ++i) grouped[groups[i]].push_back(&loops[i]);
  std::vector<Redundancy> found;
  for (const auto& [_, group] : grouped) found.push_back(Redundancy(model, group));
  return found;
}

Redundancy::Redundancy(const Model& model, std::vector<RigidLoop*> loops)
    : loops_(std::move(loops)) {
  std::map<int, int> columns;  // by freedom
  int rows = 0;
  for (const RigidLoop* loop : loops_) {
    rows += loop->state->coordinates.size();
    for (int dof : loop->state->columns) {
      const auto [freedom, scale] = freedom_of(model, dof);
      places_.push_back({columns.emplace(freedom, columns.size()).first->second, scale});
    }
  }
  size_ = columns.size();
  basis_.resize(rows * size_);
}

void Redundancy::mark() {
  rank_ = 0;
  const Place* places = places_.data();
  for (RigidLoop* loop : loops_) {
    for (int first = 0; first < int(loop->state->coordinates.size()); first += 3)
      mark(*loop, first, places);  // distances, and then angles
    places += loop->state->columns.size();
  }
}

// Each row is measured beside the longest of its kind in the loop.
void Redundancy::mark(RigidLoop& loop, int first, const Place* places) {
  const int candidates = std::min(3, int(loop.state->coordinates.size()) - first);
  int waiting[3] = {first, first + 1, first + 2};
  double largest = first == 0 ? 1e-24 : 1;  // a hinge turns by one rad per rad
  for (int i = 0; i < candidates; ++i) {
    const Vector& slopes = loop.state->coordinates[first + i].slopes;
    loop.independence[first + i] = 0;
    double *own = row(rank_ + i), squared = 0;
    std::fill_n(own, size_, 0.0);
    for (std::size_t j = 0; j < slopes.size(); ++j) {
      own[places[j].column] += places[j].scale * slopes[j];
      squared += slopes[j] * slopes[j];
    }
    largest = std::max(largest, squared);
    for (int earlier = 0; earlier < rank_; ++earlier) remove(own, row(earlier));
  }
  for (int left = candidates; left > 0; --left, ++rank_) {
    double squares[3];
    for (int i = 0; i < left; ++i) squares[i] = inner(row(rank_ + i), row(rank_ + i));
    const int best = std::max_element(squares, squares + left) - squares;
    const double independence = std::sqrt(squares[best] / largest);
    if (!(independence > least_independence)) break;
    double* unit = row(rank_);
    if (best > 0) std::swap_ranges(unit, unit + size_, row(rank_ + best));
    std::swap(waiting[0], waiting[best]);
    loop.independence[waiting[0]] = independence;
    waiting[0] = waiting[1], waiting[1] = waiting[2];
    const double scale = 1 / std::sqrt(squares[best]);
    for (int j = 0; j < size_; ++j) unit[j] *= scale;
    for (int i = 1; i < left; ++i) remove(row(rank_ + i), unit);
  }
}

double Redundancy::inner(const double* a, const double* b) const {
  return std::transform_reduce(a, a + size_, b, 0.0);
}

void Redundancy::remove(double* row, const double* unit) const {
  if (const double along = inner(row, unit); along != 0)
    for (int i = 0; i < size_; ++i) row[i] -= along * unit[i];
}

}  // namespace torquelab
