// The slopes of all that acts along joints, tendons and loops: drives, springs, pushes, drag, and
// the rows of the constraints.
//
// The step's own code states them again at nudged inputs, with the solved velocity and impulses
// held, and nothing is solved. Most act on their own joint alone, so that one nudge of all such
// joints at once serves them all.
#include "derivatives/linear_step.hpp"

namespace torquelab {
namespace {

using Eigen::VectorXd;

class ForceSlopes {
 public:
  ForceSlopes(Stepper& stepper, const State& state, const Command& command, LinearStep& step);

  void add(bool of_last_efforts);

 private:
  // A row that acts. Between its bounds it is a spring, and else its impulse is that bound.
  struct Acting {
    int number;
    std::vector<int> dofs;
    Vector slopes;
    double impulse, stiffness;
    bool is_at_upper;
  };
  // An input, by its column among a LinearStep's, and the only dof that it bears on, or -1.
  struct Input {
    int column, dof;
  };

  void take_up_rows();
  void take_up_drives();
  void find_coupled();
  void nudge_input(int column, double by);
  void evaluate(Range<const Input> inputs, double by, VectorXd& values);
  void add_columns(Range<const Input> inputs);

  Stepper& stepper_;
  const Stepper::Parts parts_;
  const Model& model_;
  const State& state_;
  LinearStep& step_;
  State moved_;
  const double* const efforts_;
  Vector moved_efforts_;
  Command command_;
  std::vector<Acting> rows_;
  const std::size_t row_count_;
  std::vector<int> motor_dofs_;  // or -1
  std::vector<char> is_q_coupled_, is_v_coupled_;
  bool needs_poses_ = false;
  // The impulses by dof, the efforts by motor, and then each row's shortfall.
  VectorXd up_, middle_, down_;
};

ForceSlopes::ForceSlopes(Stepper& stepper, const State& state, const Command& command,
                         LinearStep& step)
    : stepper_(stepper),
      parts_(stepper.parts()),
      model_(*stepper.model),
      state_(state),
      step_(step),
      moved_(state),
      efforts_(command.effort),
      moved_efforts_(step.motors),
      command_(command),
      row_count_(parts_.problem.rows.size()) {
  command_.effort = moved_efforts_.data();
  // The step ended by measuring the tendons where it ends.
  parts_.linkages.measure(state.row.data());
  take_up_drives();
  take_up_rows();
  find_coupled();
}

void ForceSlopes::take_up_drives() {
  for (const Motor& motor : model_.motors) {
    auto damping = step_.effort_damping.row(motor_dofs_.size());
    const int dof = motor.dof < 0 ? -1 : model_.trees[motor.tree]->first_v + motor.dof;
    motor_dofs_.push_back(dof);
    if (dof >= 0) {
      damping[dof] = parts_.trees.added_damping[dof] / motor.constant;
      continue;
    }
    const LinkageState& tendon = parts_.linkages.all[motor.linkage];
    const Coordinate& length = tendon.coordinates[0];
    for (std::size_t i = 0; i < tendon.columns.size(); ++i)
      damping[tendon.columns[i]] = length.added_damping * length.slopes[i] / motor.constant;
  }
}

void ForceSlopes::take_up_rows() {
  for (const Row& row : parts_.problem.rows) {
    const Law& law = row.law;
    if (law.is_one_sided() && law.impulse == 0) continue;
    double mobility = 0;
    for (int i = 0; i < row.dofs.size(); ++i) {
      const TreeState& owner = parts_.trees.owner_of(row.dofs[i]);
      const int entry = owner.tree.sparsity.diagonal(row.dofs[i] - owner.tree.first_v);
      mobility += row.slopes[i] * row.slopes[i] / owner.mass[entry];
    }
    const bool is_spring = law.lower < law.impulse && law.impulse < law.upper && mobility > 0;
    const double stiffness = is_spring ? 1 / std::max(law.compliance, sticking_give * mobility) : 0;
    rows_.push_back({int(&row - parts_.problem.rows.data()),
                     {row.dofs.begin(), row.dofs.end()},
                     {row.slopes, row.slopes + row.dofs.size()},
                     law.impulse,
                     stiffness,
                     law.impulse >= law.upper});
    for (int i = 0; i < row.dofs.size(); ++i)
      for (int j = 0; j < row.dofs.size(); ++j)
        step_.stiffness(row.dofs[j], row.dofs[i]) += stiffness * row.slopes[i] * row.slopes[j];
  }
}

void ForceSlopes::find_coupled() {
  const bool is_all = !model_.shared_bounds.empty();
  is_q_coupled_.assign(model_.nv, is_all), is_v_coupled_.assign(model_.nv, is_all);
  const auto couple = [&](int number, bool by_velocity_too) {
    if (number < 0) return;
    const Tree& tree = *model_.trees[number];
    std::fill_n(&is_q_coupled_[tree.first_v], tree.size(), true);
    if (by_velocity_too) std::fill_n(&is_v_coupled_[tree.first_v], tree.size(), true);
    needs_poses_ |= !tree.is_lone;
  };
  for (const auto& tree : model_.trees) {
    const bool is_dragged = !tree->drag_boxes.empty();
    const bool is_off_centre = tree->is_lone && norm(tree->bodies[1].inertia.centre) > 0;
    if (is_dragged || is_off_centre || !tree->pushes.empty()) couple(tree->number, is_dragged);
    if (tree->is_lone) std::fill_n(&is_v_coupled_[tree->first_v + 3], 3, true);
    for (int dof : tree->first_ball_dofs)
      if (dof != 3 || !tree->floats()) std::fill_n(&is_q_coupled_[tree->first_v + dof], 3, true);
  }
  for (const std::vector<Push>* pushes : {&state_.pushes, &state_.warm.suction})
    for (const Push& push : *pushes) couple(push.tree, false);
  for (const Grip& grip : state_.holds.grips)
    couple(grip.link.tree, false), couple(grip.object.tree, false);
  for (const LinkageState& linkage : parts_.linkages.all) {
    for (int dof : linkage.columns) is_q_coupled_[dof] = is_v_coupled_[dof] = true;
    needs_poses_ |= linkage.has_anchors();
  }
}

void ForceSlopes::nudge_input(int column, double by) {
  const int nv = step_.nv, motor = column - 2 * nv;
  if (column < nv)
    nudge_position(model_, moved_.row.data(), column, by);
  else if (column < 2 * nv)
    nudge_velocity(model_, moved_.row.data(), column - nv, by);
  else if (motor < step_.motors)
    moved_.row[model_.layout.effort.start + motor] += by;
  else
    moved_efforts_[motor - step_.motors] += by;
}

void ForceSlopes::evaluate(Range<const Input> inputs, double by, VectorXd& values) {
  moved_.row = state_.row;
  std::copy_n(efforts_, step_.motors, moved_efforts_.begin());
  for (const Input& input : inputs) nudge_input(input.column, by);
  values.setZero(step_.nv + step_.motors + rows_.size());
  stepper_.restate(moved_, command_, needs_poses_, !rows_.empty(), values.data());
  std::copy_n(&stepper_.attempt()[model_.layout.effort.start], step_.motors, &values[0] + step_.nv);
  // A row that comes or goes marks a change of mode.
  if (parts_.problem.rows.size() != row_count_) return;
  double* shortfall = values.data() + step_.nv + step_.motors;
  for (const Acting& acting : rows_) {
    const Row& row = parts_.problem.rows[acting.number];
    const double impulse = acting.stiffness > 0        ? acting.impulse
                           : acting.is_at_upper        ? row.law.upper
                           : row.law.lower > -INFINITY ? row.law.lower
                                                       : 0;
    for (int i = 0; i < row.dofs.size(); ++i) values[row.dofs[i]] += impulse * row.slopes[i];
    *shortfall++ = row.law.target - row.law.compliance * impulse - row.along(parts_.trees.next);
  }
}

void ForceSlopes::add_columns(Range<const Input> inputs) {
  if (inputs.empty()) return;
  // Those that are nudged alone are many, so they share one evaluation with no nudge.
  const bool is_alone = inputs[0].dof < 0;
  if (is_alone && middle_.size() == 0) evaluate({}, 0, middle_);
  if (!is_alone) evaluate(inputs, -nudge, down_);
  const double by = is_alone ? nudge / 10 : nudge;
  evaluate(inputs, by, up_);
  VectorXd& slopes = up_ = is_alone ? (up_ - middle_) / by : (up_ - down_) / (2 * by);
  const double* shortfall = slopes.data() + step_.nv + step_.motors;
  for (const Acting& row : rows_) {
    const double impulse = row.stiffness * *shortfall++;
    // Where several are nudged, none bears on a wide row, and rounding alone would.
    for (std::size_t i = 0; i < row.dofs.size() && (row.dofs.size() == 1 || is_alone); ++i)
      slopes[row.dofs[i]] += impulse * row.slopes[i];
  }
  for (const auto& [column, dof] : inputs) {
    if (dof < 0)
      step_.slopes.col(column) += slopes.head(step_.nv);
    else
      step_.slopes(dof, column) += slopes[dof];
    for (int motor = 0; motor < step_.motors; ++motor)
      if (dof < 0 || dof == motor_dofs_[motor])
        step_.effort_slopes(motor, column) = slopes[step_.nv + motor];
  }
}

void ForceSlopes::add(bool of_last_efforts) {
  std::vector<Input> together;
  const auto take = [&](int column, int dof, bool is_coupled) {
    const Input alone{column, -1};
    is_coupled ? add_columns({&alone, &alone + 1}) : together.push_back({column, dof});
  };
  for (int set : {0, 1}) {
    for (const auto& tree : model_.trees)
      for (int dof = tree->first_v; dof < tree->first_v + tree->size(); ++dof)
        take(set * step_.nv + dof, dof, (set ? is_v_coupled_ : is_q_coupled_)[dof]);
    add_columns(together), together.clear();
  }
  for (int set = !of_last_efforts; set < 2; ++set) {
    for (int motor = 0; motor < step_.motors; ++motor)
      take(2 * step_.nv + set * step_.motors + motor, motor_dofs_[motor],
           motor_dofs_[motor] < 0 || !model_.shared_bounds.empty());
    add_columns(together), together.clear();
  }
}

}  // namespace

void add_force_slopes(Stepper& stepper, const State& state, const Command& command,
                      bool of_last_efforts, LinearStep& step) {
  ForceSlopes(stepper, state, command, step).add(of_last_efforts);
}

}  // namespace torquelab
