#include "model/surfaces.hpp"

#include <algorithm>
#include <cmath>

namespace torquelab {
namespace {

Couple couple(int a, int b) { return std::minmax(a, b); }
double or_else(double stated, double otherwise) { return std::isnan(stated) ? otherwise : stated; }
bool share_a_file(const Material& a, const Material& b) {
  return a.mjcf && b.mjcf && a.mjcf->file == b.mjcf->file &&
         (a.mjcf->copy == b.mjcf->copy || a.mjcf->copy < 0 || b.mjcf->copy < 0);
}

// By MuJoCo's documented rules.
MjcfContact mixed(const MjcfGeom& first, const MjcfGeom& second, MjcfFile::Mix mix) {
  const MjcfContact &a = first.contact, &b = second.contact;
  MjcfContact both = first.priority > second.priority ? a : b;
  both.margin = a.margin + b.margin;
  if (first.priority != second.priority) return both;
  both.condim = std::max(a.condim, b.condim);
  for (int i = 0; i < 3; ++i)
    both.friction[i] = mix == MjcfFile::greater  ? std::max(a.friction[i], b.friction[i])
                       : mix == MjcfFile::lesser ? std::min(a.friction[i], b.friction[i])
                                                 : std::sqrt(a.friction[i] * b.friction[i]);
  const bool is_direct = a.solref[0] <= 0 || b.solref[0] <= 0;
  for (int i = 0; i < 2; ++i)
    both.solref[i] =
        is_direct ? std::min(a.solref[i], b.solref[i]) : (a.solref[i] + b.solref[i]) / 2;
  for (int i = 0; i < 5; ++i) both.solimp[i] = (a.solimp[i] + b.solimp[i]) / 2;
  return both;
}

// `a` is of an MJCF.
MjcfContact contact_of(const Material& a, const Material& b, const MjcfFile& file) {
  if (!b.mjcf) return a.mjcf->contact;
  const auto pair = file.pairs.find(couple(a.mjcf->number, b.mjcf->number));
  return share_a_file(a, b) && pair != file.pairs.end()
             ? pair->second
             : mixed(*a.mjcf, *b.mjcf, file.friction_mix);
}

Softness softness_of(const MjcfContact& contact, const Surface& surface, double inverse_mass,
                     const MjcfFile& file) {
  if (file.pyramid_impratio && surface.condim > 1) {  // MuJoCo's pyramid has a spring on each edge
    const double squared = surface.friction[0] * surface.friction[0];
    inverse_mass *= squared * (1 + squared) / (*file.pyramid_impratio * (surface.condim - 1));
  }
  const auto [at_surface, at_width, width, midpoint, power] = contact.solimp;
  return Softness::of_mjcf(contact.solref[0], contact.solref[1],
                           Impedance{at_surface, at_width, width, midpoint, power, inverse_mass});
}

}  // namespace

bool Surfaces::may_touch(int first, int second) const {
  const Material &a = materials[first], &b = materials[second];
  if ((a.entity == b.entity && !a.meets_own_entity) || apart.count(couple(a.link, b.link)))
    return false;
  const auto has_masks = [](const Material& m) {
    return !m.mjcf || m.mjcf->contype || m.mjcf->conaffinity;
  };
  if (!share_a_file(a, b)) return has_masks(a) && has_masks(b);
  const MjcfGeom &x = *a.mjcf, &y = *b.mjcf;
  const MjcfFile& file = files[x.file];
  if (file.pairs.count(couple(x.number, y.number))) return true;
  const bool is_kin = x.weld && y.weld && (x.weld == y.weld_parent || y.weld == x.weld_parent);
  return ((x.contype & y.conaffinity) || (y.contype & x.conaffinity)) &&
         !(is_kin && file.spares_parents) && !file.excludes.count(couple(x.body, y.body));
}

Surface Surfaces::between(int first, int second) const {
  if (!materials[first].mjcf) std::swap(first, second);
  const Material &a = materials[first], &b = materials[second];
  const MjcfContact base = a.mjcf ? contact_of(a, b, files[a.mjcf->file]) : MjcfContact{};
  Friction stated;
  for (int i = 0; i < 3; ++i) stated[i] = std::fmin(a.stated.friction[i], b.stated.friction[i]);
  // What the scenario says of the ground replaces an MJCF's friction. Anything else meets it.
  const bool meets_files_friction = a.mjcf && !b.mjcf && a.entity >= 0 && b.entity >= 0 &&
                                    base.friction[0] != 1 && std::isnan(a.stated.friction[0]);
  if (meets_files_friction && stated[0] > base.friction[0]) stated[0] = base.friction[0];

  Surface surface{base.condim, {}, base.margin};
  constexpr int condims[] = {3, 4, 6};
  for (int i = 0; i < 3; ++i) {
    surface.friction[i] = or_else(stated[i], base.friction[i]);
    // A coefficient that is given is meant to act.
    if (!std::isnan(stated[i])) surface.condim = std::max(surface.condim, condims[i]);
  }
  surface.condim = or_else(std::fmin(a.stated.condim, b.stated.condim), surface.condim);
  Softness& soft = surface.softness;
  if (a.mjcf)
    soft = softness_of(base, surface, a.inverse_mass + b.inverse_mass, files[a.mjcf->file]);
  soft.time_constant =
      or_else(std::fmax(a.stated.time_constant, b.stated.time_constant), soft.time_constant);
  soft.damping_ratio =
      or_else(std::fmin(a.stated.damping_ratio, b.stated.damping_ratio), soft.damping_ratio);
  // An MJCF's robot is drawn to meet itself and its ground by its hulls.
  surface.uses_hulls = share_a_file(a, b) && (a.entity == b.entity || b.entity < 0);
  return surface;
}

}  // namespace torquelab
