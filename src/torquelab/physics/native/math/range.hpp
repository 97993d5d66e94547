// A view of consecutive items, as C++20's std::span is.
#pragma once

#include <cassert>
#include <utility>

namespace torquelab {

template <class Item>
struct Range {
  Range() = default;
  Range(Item* first, Item* last) : first(first), last(last) {}
  template <class Items, class = decltype(std::declval<Items>().data())>
  Range(Items& items) : first(items.data()), last(items.data() + items.size()) {}

  Item* begin() const { return first; }
  Item* end() const { return last; }
  int size() const { return last - first; }
  bool empty() const { return first == last; }
  Item& operator[](int index) const {
    assert(0 <= index && index < size());
    return first[index];
  }

  Item *first = nullptr, *last = nullptr;
};

}  // namespace torquelab
