#include "constraints/equality.hpp"

namespace torquelab {
namespace {

// Near a singular pose, as in a chain that is pulled straight, closing a tiny error takes a violent
// motion. So there it is closed ever more slowly, as by damped least squares.
double share_closed(double independence) {
  const double margin = independence / Redundancy::least_independence - 1;
  return std::min(1.0, 0.01 * margin * margin);
}

}  // namespace

Equalities::Equalities(Trees& trees, Linkages& linkages, Slots& slots)
    : trees_(trees), ahead_(trees.model.nq), guess_(trees.model.nv), spare_(guess_) {
  for (LinkageState& each : linkages.all)
    if (each.linkage.is_rigid()) rigid.push_back({&each});
  const RigidLoop* next_rigid = rigid.data();
  for (LinkageState& each : linkages.all) {
    if (!each.linkage.is_equality()) continue;
    const RigidLoop* loop = each.linkage.is_rigid() ? next_rigid++ : nullptr;
    if (each.columns.empty()) continue;
    group_.add(each, trees);
    equalities_.push_back(
        {each, loop, {}, int(&each - linkages.all.data()), slots.take(each.coordinates.size())});
    for (const Softness& softness : each.linkage.softness)
      equalities_.back().springs.emplace_back(softness, trees.model.step);
  }
  redundancies_ = Redundancy::among(trees.model, rigid);
}

// A loop is to be closed at the end of the step, and not merely to have no rate at its start: that
// would drain its energy. So its coordinates are also taken where the step is expected to end,
// which gives what their curvature adds to their rate.
void Equalities::look_ahead(const State& state) {
  for (TreeState* each : group_.trees) {
    double* guess = guess_.data() + each->tree.first_v;
    each->begin(state.row.data(), state.pushes);
    each->guess(guess);
    each->finish(guess, guess, ahead_.data() + each->tree.first_q, spare_.data());
  }
  group_.place(ahead_.data());
  for (Equality& each : equalities_) {
    each.state.measure_values(ahead_.data());
    for (std::size_t i = 0; i < each.state.coordinates.size(); ++i)
      each.ahead[i] = each.state.coordinates[i].value;
  }
}

void Equalities::add_to(Problem& problem, const State& state, const WarmStart& next) {
  find_redundancy();
  rows_.clear();
  for (const Equality& each : equalities_) {
    for (Coordinate& coordinate : each.state.coordinates) coordinate.impulse = 0;
    const std::vector<int>& open = state.holds.open_loops;
    if (std::find(open.begin(), open.end(), each.number) != open.end()) continue;
    if (!next.sleep.holds(trees_.model.tree_of[each.state.columns[0]])) add(each, problem, state);
  }
}

void Equalities::add(const Equality& equality, Problem& problem, const State& state) {
  LinkageState& linkage = equality.state;
  const double step = trees_.model.step;
  // In MuJoCo, whose meaning a soft equality has, only a loop knows of its curvature.
  const bool is_curved = equality.rigid || std::holds_alternative<Loop>(linkage.linkage.geometry);
  double squared = 0;
  for (const Coordinate& coordinate : linkage.coordinates) squared += std::pow(coordinate.value, 2);
  for (std::size_t i = 0; i < linkage.coordinates.size(); ++i) {
    if (equality.rigid && equality.rigid->independence[i] == 0) continue;
    Coordinate& coordinate = linkage.coordinates[i];
    const double error = coordinate.value;
    const double curving =
        is_curved ? (equality.ahead[i] - error) / step - linkage.rate(coordinate, guess_) : 0;
    rows_.emplace_back(&coordinate, problem.rows.size());
    Row& row = problem.rows.emplace_back(rigid_row(linkage, coordinate));
    if (equality.rigid) {
      row.law.target = share_closed(equality.rigid->independence[i]) *
                       std::clamp(-error / step, -fastest_closing, fastest_closing);
    } else {
      row.is_loop = false;
      row.law = equality.springs[i >= 3].hold(error, linkage.rate(coordinate, trees_.v) - curving,
                                              std::sqrt(squared));
      if (row.law.compliance == 0) row.law.give = rigid_give;
    }
    row.law.target -= curving;
    row.law.impulse = recall(state, row.slot = equality.first_slot + i).impulse;
  }
  if (equality.rigid && std::holds_alternative<Loop>(linkage.linkage.geometry))
    steady(equality, problem, state);
}

// Near a singular pose the tension T is huge, and makes each joint as stiff as a taut string's: by
// T times its lever, for each joint of the loop at most. An explicit step would blow up. So there,
// that geometric stiffness k acts at the end of the step, where it is a damper of h k.
void Equalities::steady(const Equality& equality, Problem& problem, const State& state) const {
  const auto is_nearly_singular = [](double independence) {
    return independence > 0 && share_closed(independence) < 1;
  };
  const auto& independence = equality.rigid->independence;
  if (std::none_of(independence.begin(), independence.begin() + 3, is_nearly_singular)) return;
  const LinkageState& linkage = equality.state;
  const int slot = equality.first_slot;
  const double impulse = norm({recall(state, slot).impulse, recall(state, slot + 1).impulse,
                               recall(state, slot + 2).impulse});
  static constexpr double slope = 1;
  const Coordinate* rows = linkage.coordinates.data();
  for (std::size_t i = 0; i < linkage.columns.size(); ++i) {
    const int* dof = &linkage.columns[i];
    const double lever = norm({rows[0].slopes[i], rows[1].slopes[i], rows[2].slopes[i]}) *
                         norm(angular(trees_.column(*dof)));
    const double resistance = trees_.model.step * impulse * lever * linkage.columns.size();
    if (!(resistance > 0)) continue;
    Law& damper = problem.rows.emplace_back(Row{{dof, dof + 1}, &slope}).law;
    damper.compliance = 1 / resistance, damper.lower = -INFINITY;
  }
}

void Equalities::finish(const Problem& problem, State&) {
  for (auto [coordinate, row] : rows_) coordinate->impulse = problem.rows[row].law.impulse;
}

void Equalities::find_redundancy() {
  for (Redundancy& redundancy : redundancies_) redundancy.mark();
}

Row Equalities::rigid_row(const LinkageState& loop, const Coordinate& coordinate) {
  Row row{loop.columns, coordinate.slopes.data()};
  row.law.give = rigid_give, row.law.lower = -INFINITY, row.is_loop = true;
  return row;
}

}  // namespace torquelab
