// Finds the coordinates of rigid ties that others already hold.
//
// A planar loop says three things of two freedoms. If its file's numbers are rounded, the third
// can't be met, and would jam it. So only coordinates that are independent of the earlier ones are
// held, as Gram-Schmidt with pivoting finds them.
#pragma once

#include <numeric>

#include "dynamics/tie.hpp"

namespace torquelab {

// Of ties that share freedoms, directly or not.
class Redundancy {
 public:
  static std::vector<Redundancy> among(const std::vector<LinkageState*>& ties) {
    std::vector<int> groups(ties.size());
    std::map<int, int> first_users;  // by freedom
    for (int i = 0; i < int(ties.size()); ++i) {
      groups[i] = i;
      for (const Side& column : ties[i]->columns) {
        const int other = groups[first_users.emplace(freedom_of(column), i).first->second];
        std::replace(groups.begin(), groups.begin() + i, other, i);
      }
    }
    std::map<int, std::vector<LinkageState*>> grouped;
    for (std::size_t i = 0; i < ties.size(); ++i) grouped[groups[i]].push_back(ties[i]);
    std::vector<Redundancy> found;
    for (const auto& [_, group] : grouped) found.push_back(Redundancy(group));
    return found;
  }

  // Sets each coordinate's `is_redundant`, from its slopes.
  void mark() {
    rank_ = 0;
    const int* places = places_.data();
    for (LinkageState* tie : ties_) {
      for (int first = 0; first < int(tie->coordinates.size()); first += 3)
        mark(*tie, first, places);  // distances, and then angles
      places += tie->columns.size();
    }
  }

 private:
  // Of a row, beside the longest of its kind in the loop. A right angle typed as 1.57 gives 8e-4.
  static constexpr double least_independence = 3e-3;

  explicit Redundancy(const std::vector<LinkageState*>& ties) : ties_(ties) {
    std::map<int, int> places;  // by freedom
    int rows = 0;
    for (const LinkageState* tie : ties) {
      rows += tie->coordinates.size();
      for (const Side& column : tie->columns)
        places_.push_back(places.emplace(freedom_of(column), places.size()).first->second);
    }
    size_ = places.size();
    basis_.resize(rows * size_);
  }

  static int freedom_of(const Side& column) {
    return column.member->tree.first_v + column.member->tree.dofs[column.dof].leader;
  }

  void mark(LinkageState& tie, int first, const int* places) {
    const int candidates = std::min(3, int(tie.coordinates.size()) - first);
    Coordinate* waiting[3];
    double largest = first == 0 ? 1e-24 : 1;  // a hinge turns by one rad per rad
    for (int i = 0; i < candidates; ++i) {
      waiting[i] = &tie.coordinates[first + i];
      waiting[i]->is_redundant = true;
      double *own = row(rank_ + i), squared = 0;
      std::fill_n(own, size_, 0.0);
      for (std::size_t j = 0; j < tie.columns.size(); ++j) {
        const auto [member, dof] = tie.columns[j];
        own[places[j]] += member->tree.dofs[dof].scale * waiting[i]->slopes[j];
        squared += std::pow(waiting[i]->slopes[j], 2);
      }
      largest = std::max(largest, squared);
      for (int earlier = 0; earlier < rank_; ++earlier) remove(own, row(earlier));
    }
    for (int left = candidates; left > 0; --left, ++rank_) {
      double squares[3];
      for (int i = 0; i < left; ++i) squares[i] = inner(row(rank_ + i), row(rank_ + i));
      const int best = std::max_element(squares, squares + left) - squares;
      if (!(squares[best] > least_independence * least_independence * largest)) break;
      double* unit = row(rank_);
      if (best > 0) std::swap_ranges(unit, unit + size_, row(rank_ + best));
      std::swap(waiting[0], waiting[best]);
      waiting[0]->is_redundant = false;
      std::rotate(waiting, waiting + 1, waiting + left);
      const double scale = 1 / std::sqrt(squares[best]);
      for (int j = 0; j < size_; ++j) unit[j] *= scale;
      for (int i = 1; i < left; ++i) remove(row(rank_ + i), unit);
    }
  }

  double* row(int number) { return basis_.data() + number * size_; }
  double inner(const double* a, const double* b) const {
    return std::transform_reduce(a, a + size_, b, 0.0);
  }
  void remove(double* row, const double* unit) const {
    if (const double along = inner(row, unit); along != 0)
      for (int i = 0; i < size_; ++i) row[i] -= along * unit[i];
  }

  std::vector<LinkageState*> ties_;
  std::vector<int> places_;  // in a row, of each column of each tie
  Vector basis_;             // orthonormal rows, and then the candidates
  int size_, rank_ = 0;
};

}  // namespace torquelab
