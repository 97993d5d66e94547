#include "step.hpp"

#include <numeric>

#include "constraints/adhesion.hpp"
#include "constraints/friction.hpp"
#include "constraints/grip.hpp"
#include "constraints/limit.hpp"
#include "constraints/tendon.hpp"
#include "model/parameters.hpp"
#include "sensors/local_readings.hpp"

namespace torquelab {

Stepper::Stepper(std::shared_ptr<const Model> shared)
    : model(std::make_unique<Model>(copy_of(*shared))),
      original_(std::move(shared)),
      trees_(*model),
      linkages_(trees_),
      drives_(trees_, linkages_),
      detector_(trees_),
      contacts_(trees_, detector_),
      equalities_(trees_, linkages_, slots_),
      solver_(trees_),
      closed_chain_(trees_, equalities_, solver_),
      contact_report_(trees_),
      force_sensors_(trees_, linkages_),
      touch_sensors_(trees_),
      next_(*model) {
  constraints_.push_back(&contacts_);
  other_constraints_.push_back(std::make_unique<Tendons>(trees_, linkages_, slots_));
  other_constraints_.push_back(std::make_unique<JointLimits>(trees_, slots_));
  other_constraints_.push_back(std::make_unique<JointFriction>(trees_, slots_));
  other_constraints_.push_back(std::make_unique<Grips>(trees_));
  other_constraints_.push_back(std::make_unique<Adhesion>(trees_, detector_));
  for (const auto& each : other_constraints_) constraints_.push_back(each.get());
  constraints_.push_back(&equalities_);
}

bool Stepper::step(State& state, const Command& command, bool is_exact) {
  constexpr int most_choices = 8;  // of the line that each drive is on
  adopt_parameters(state);
  drives_.start(state, command, next_);
  int choices = 0;
  do {
    apply_efforts(state);
    predict(state);
    solve_constraints(state, is_exact);
  } while (++choices < most_choices && !drives_.has_settled(choices == most_choices - 1));
  drives_.finish(next_);
  remember_constraints();
  read_sensors();
  if (!integrate(state)) return false;

  std::copy(next_.row.begin(), next_.row.end(), state.row.begin());
  std::swap(state.warm, next_.warm);
  ++state.steps;
  return true;
}

int Stepper::step(State& state, const Command& command, int count, double* rows) {
  for (int taken = 0; taken < count; ++taken) {
    if (!step(state, command)) return taken;
    add_local_readings(state);
    rows = std::copy(state.row.begin(), state.row.end(), rows);
  }
  return count;
}

void Stepper::add_local_readings(State& state) { write_local_readings(trees_, state.row.data()); }

void Stepper::adopt_parameters(const State& state) {
  if (state.parameters == parameters_) return;
  parameters_ = state.parameters;
  if (set_parameters(*model, *original_, parameters_ ? parameters_->data() : nullptr))
    detector_.forget_surfaces();
  for (TreeState* each : trees_.all) each->renew();
}

void Stepper::apply_efforts(const State& state) {
  std::fill(trees_.efforts.begin(), trees_.efforts.end(), 0.0);
  drives_.act();
  linkages_.pull(state.row.data());
  drives_.keep_shared_bounds();
}

// How each tree would move if no constraint were to change.
void Stepper::predict(const State& state) {
  pushes_ = state.pushes;
  for (Constraint* each : constraints_) each->add_pushes(state, pushes_), each->look_ahead(state);
  for (TreeState* each : trees_.all) {
    each->predict(state.row.data(), pushes_, state.warm.is_loaded[each->tree.number]);
    if (detector_.has_moving_geoms()) each->find_twists(trees_.predicted, trees_.predicted_twists);
  }
  linkages_.measure(state.row.data());
}

// An impact can fling a body at something that was out of its reach. Then all this is repeated.
void Stepper::solve_constraints(const State& state, bool is_exact) {
  constexpr int most_searches = 8;
  detector_.start(state.warm, next_.warm);
  for (int search = 1;; ++search) {
    next_.warm.sleep = state.warm.sleep;
    for (const Push& push : pushes_) next_.warm.sleep.wake(push.tree);
    detector_.detect(state.warm, next_.warm);
    problem_.clear();
    for (Constraint* each : constraints_) each->add_to(problem_, state, next_.warm);
    solver_.solve(problem_, next_.warm.sleep, is_exact || state.steps == 0);
    if (search == most_searches) break;
    for (const Island& island : solver_.islands)
      if (island.is_solved) detector_.note_solved(island.trees, !island.patches.empty());
    bool has_widened = detector_.widen(next_.warm);
    for (Constraint* each : constraints_) has_widened |= each->widen();
    if (!has_widened) break;
  }
  solver_.bounce();
}

void Stepper::remember_constraints() {
  double* figures = &next_.row[model->layout.report.start];
  std::fill(figures, next_.row.data() + next_.row.size(), 0.0);
  figures[iterations] = solver_.convergence.iterations;
  figures[residual] = solver_.convergence.residual;
  next_.warm.rows.assign(problem_.rows.empty() ? 0 : slots_.count(), {});
  for (const Row& row : problem_.rows)
    if (row.slot >= 0)
      next_.warm.rows[row.slot] = {row.law.impulse, row.energy + SpringDamper::taken_by(row.law)};
  for (Constraint* each : constraints_) each->finish(problem_, next_);
  std::fill(next_.warm.is_loaded.begin(), next_.warm.is_loaded.end(), false);
  for (const Island& island : solver_.islands) {
    // What yields is a spring whose energy is in no body, so its work is counted, as a tendon's is.
    if (island.is_solved)
      island.for_each_law([&](const Law& law) {
        if (law.yields) next_.row[model->layout.work.start] -= SpringDamper::taken_by(law);
      });
    let_rest(island);
  }
}

// Notes whether an island is under load, and for how long it has been still.
void Stepper::let_rest(const Island& island) {
  bool is_loaded = false;
  if (island.is_solved)
    island.for_each_law([&](const Law& law) { is_loaded |= law.impulse != 0 || law.lower < 0; });
  const double still_speed = 10 * model->tolerance;
  double still_time = island.is_solved ? INFINITY : 0;
  Sleep& sleep = next_.warm.sleep;
  for (const TreeState* each : island.trees) {
    next_.warm.is_loaded[each->tree.number] = is_loaded;
    const double* v = each->next;
    const bool is_still = !each->tree.is_robot && std::inner_product(v, v + each->size(), v, 0.0) <
                                                      still_speed * still_speed;
    still_time =
        std::min(still_time, is_still ? sleep.still_time(each->tree.number) + model->step : 0);
  }
  for (const TreeState* each : island.trees)
    sleep.set(each->tree.number, still_time, island.trees[0]->tree.number);
}

void Stepper::read_sensors() {
  contact_report_.write(problem_, next_);
  touch_sensors_.write(problem_, next_);
  if (model->force_sensors.empty()) return;
  loads_ = pushes_;
  for (Constraint* each : constraints_) each->add_reactions(problem_, loads_);
  force_sensors_.write(problem_, loads_, next_);
}

bool Stepper::integrate(const State& state) {
  constexpr double runaway_speed = 1e4;  // rad/s or m/s: beyond any robot, and far from overflow
  const Layout& layout = model->layout;
  double* next = next_.row.data();
  // What sleeps stays where it is.
  std::copy_n(state.row.begin(), model->nq, next);
  std::fill_n(next + layout.v.start, model->nv, 0.0);
  std::copy_n(state.row.begin() + layout.v.start, layout.v.size, next + layout.previous_v.start);
  bool is_sound = is_semi_implicit_ = true;
  for (const Island& island : solver_.islands)
    for (TreeState* each : island.trees) {
      if (next_.warm.sleep.holds(each->tree.number)) continue;
      integrate(island, *each);
      const double* v = next + layout.v.start + each->tree.first_v;
      is_sound &= std::inner_product(v, v + each->size(), v, 0.0) < runaway_speed * runaway_speed;
    }
  linkages_.write_lengths(next, trees_.next);
  return is_sound;
}

void Stepper::integrate(const Island& island, TreeState& tree) {
  double* next = next_.row.data();
  double *q = next + tree.tree.first_q, *v = next + model->layout.v.start + tree.tree.first_v;
  for (int dof = 0; dof < tree.size(); ++dof)
    next[model->layout.work.start] +=
        tree.applied[dof] * (tree.v[dof] + tree.next[dof]) * model->step / 2;
  // An impulse has no higher order to keep, and nor has a force that is held over the step.
  const bool is_held = tree.is_pulled || tree.has_added_damping;
  if (!is_held && !island.is_solved)
    tree.finish_unconstrained(q, v);
  else if (!is_held && model->integrator == Integrator::rk4 && ClosedChain::suits(island))
    closed_chain_.step(tree, q, v);
  else
    return tree.finish(solver_.drift(tree), tree.next, q, v);
  is_semi_implicit_ &= model->integrator == Integrator::semi_implicit_euler;
}

}  // namespace torquelab
