// Which objects have come to rest, and are left as they are until something touches or pushes them.
#pragma once

#include <vector>

namespace torquelab {

class Sleep {
 public:
  explicit Sleep(int tree_count) : trees_(tree_count) {}

  // What never moves, numbered -1, is asleep too.
  bool holds(int tree) const { return tree < 0 || trees_[tree].still_time >= drowsy_time; }
  double still_time(int tree) const { return trees_[tree].still_time; }

  // The trees of an island fall asleep together, and wake together.
  void set(int tree, double still_time, int island) { trees_[tree] = {still_time, island}; }
  void wake(int tree) {
    if (tree < 0 || !holds(tree)) return;
    const int island = trees_[tree].island;
    for (Rest& rest : trees_)
      if (rest.island == island) rest = {};
  }
  void wake_all() { trees_.assign(trees_.size(), {}); }

 private:
  struct Rest {
    double still_time = 0;
    int island = -1;
  };

  static constexpr double drowsy_time = 0.1;  // s

  std::vector<Rest> trees_;
};

}  // namespace torquelab
