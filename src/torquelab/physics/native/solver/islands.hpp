// Groups the trees that constraints join, directly or not. Each group is solved by itself.
#pragma once

#include "dynamics/trees.hpp"
#include "model/sleep.hpp"
#include "solver/problem.hpp"

namespace torquelab {

struct Island {
  Problem* problem;
  std::vector<TreeState*> trees;  // in rising order
  std::vector<Row*> rows;
  std::vector<Patch*> patches;
  bool is_solved = false;  // some constraint acted

  Range<Contact> contacts_of(const Patch* patch) const { return problem->contacts_of(*patch); }

  template <class Visit>
  void for_each_contact(Visit visit) const {
    for (const Patch* patch : patches)
      for (Contact& contact : contacts_of(patch)) visit(contact);
  }
  template <class Visit>
  void for_each_law(Visit visit) const {
    for (Row* row : rows) visit(row->law);
    for_each_contact([&](Contact& contact) { visit(contact.push); });
  }
};

class Islands {
 public:
  // Each tree that is awake is in one. No constraint may act on one that sleeps.
  Range<Island> find(const Trees& trees, const Sleep& sleep, Problem& problem);

 private:
  int root_of(int tree);

  std::vector<int> roots_, numbers_;  // by tree
  std::vector<Island> islands_;       // and spare ones, which keep their memory
};

}  // namespace torquelab
