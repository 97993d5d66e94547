#include "dynamics/assembly.hpp"

#include <cassert>
#include <numeric>

namespace torquelab {

template <class Visit>
void Assembly::for_each_entry(Visit visit) const {
  const auto meet = [&](const Place& a, const Place& b) {
    const bool is_mirrored = a.unknown == b.unknown && a.dof != b.dof;
    visit(std::max(a.unknown, b.unknown), std::min(a.unknown, b.unknown),
          (is_mirrored ? 2 : 1) * a.scale * b.scale);
  };
  const Place* own = places_.data();
  for (const Tree* tree : trees) {
    for (int dof = 0; dof < tree->size(); ++dof)
      for (int i = 0; i <= tree->sparsity.width(dof); ++i)
        meet(own[dof], own[tree->sparsity.columns(dof)[i]]);
    own += tree->size();
  }
  std::vector<Place> coupled;
  for (const std::vector<int>& dofs : couplings) {
    coupled.clear();
    for (int dof : dofs) {
      coupled.push_back(place_of(dof));
      for (const Place& other : coupled) meet(coupled.back(), other);
    }
  }
}

Assembly::Assembly(std::vector<const Tree*> members, Couplings joined)
    : trees(std::move(members)), couplings(std::move(joined)) {
  for (int number = 0; number < int(trees.size()); ++number) {
    int dof = trees[number]->first_v;
    for (const Dof& own : trees[number]->dofs)
      places_.push_back({dof++, number, own.leader, own.scale});
  }
  std::vector<int> offsets(trees.size());
  int size = 0;
  for (int tree : elimination_order()) offsets[tree] = size, size += trees[tree]->independent_count;
  for (Place& place : places_) place.unknown += offsets[place.tree];
  std::vector<std::vector<int>> rows(size);
  for_each_entry([&](int row, int column, double) {
    if (row != column) rows[row].push_back(column);
  });
  sparsity_ = Sparsity(std::move(rows));
  for_each_entry([&](int row, int column, double weight) {
    slots_.push_back({sparsity_.entry(row, column), weight});
  });
  values_.resize(sparsity_.entry_count());
  x_.resize(size);
}

void Assembly::clear() {
  std::fill(values_.begin(), values_.end(), 0.0);
  next_ = 0;
}

void Assembly::add_next(const Vector& values) {
  assert(next_ + values.size() <= slots_.size());
  const Slot* slot = slots_.data() + next_;
  for (double value : values) values_[slot->entry] += slot->weight * value, ++slot;
  next_ += values.size();
}

void Assembly::stiffen(int dof, double stiffness) {
  const Place& place = place_of(dof);
  factors_[sparsity_.diagonal(place.unknown)] += place.scale * place.scale * stiffness;
}

void Assembly::solve(double* x, int origin) {
  std::fill(x_.begin(), x_.end(), 0.0);
  for (const Place& place : places_) x_[place.unknown] += place.scale * x[place.dof - origin];
  sparsity_.solve(factors_.data(), x_.data());
  for (const Place& place : places_) x[place.dof - origin] = place.scale * x_[place.unknown];
}

const Assembly::Place& Assembly::place_of(int dof) const {
  const auto found = std::partition_point(places_.begin(), places_.end(),
                                          [&](const Place& place) { return place.dof < dof; });
  assert(found != places_.end() && found->dof == dof);
  return *found;
}

// By least degree, which keeps the fill-in low. The tree that is eliminated last comes first.
std::vector<int> Assembly::elimination_order() const {
  std::vector<std::vector<int>> neighbours(trees.size());
  const auto join = [&](int a, int b) {
    std::vector<int>& list = neighbours[a];
    if (a != b && std::find(list.begin(), list.end(), b) == list.end()) list.push_back(b);
  };
  for (const std::vector<int>& dofs : couplings) {
    if (dofs.empty()) continue;
    const int a = place_of(dofs.front()).tree, b = place_of(dofs.back()).tree;
    join(a, b), join(b, a);
  }
  // Eliminating a jointed tree early would tie all its joints to its neighbours.
  const auto cost = [&](int tree) {
    return std::pair(trees[tree]->size() > 6, neighbours[tree].size());
  };
  std::vector<int> order(trees.size());
  std::iota(order.begin(), order.end(), 0);
  for (auto end = order.end(); end != order.begin(); --end) {
    std::iter_swap(
        std::min_element(order.begin(), end, [&](int a, int b) { return cost(a) < cost(b); }),
        end - 1);
    const int gone = *(end - 1);
    for (int a : neighbours[gone]) {
      neighbours[a].erase(std::find(neighbours[a].begin(), neighbours[a].end(), gone));
      for (int b : neighbours[gone]) join(a, b);
    }
  }
  return order;
}

}  // namespace torquelab
