#include "study/sensor/machines.hpp"

#include <cmath>
#include <numbers>

namespace uq::study {

Machines drawn_machines(const Prepared& prepared, std::size_t first_point, std::size_t points) {
  return [=](std::uint32_t run, Eigen::Index first, Eigen::Index count) {
    const std::uint64_t machines = prepared.ensemble().machines;
    ensemble::Rows rows = prepared.nominal(count, run);
    for (Eigen::Index done = 0; done < count;) {
      const std::uint64_t machine = static_cast<std::uint64_t>(first + done) % machines;
      const ensemble::Rows part =
          prepared.draw({machine, std::min<std::uint64_t>(count - done, machines - machine), 1, run});
      rows.values.middleRows(done, part.values.rows()) = part.values;
      std::ranges::copy(part.ids, rows.ids.begin() + done);
      done += part.values.rows();
    }
    for (Eigen::Index row = 0; row < count; ++row) {
      // Steps of the golden ratio cover the points evenly, however many are taken.
      const double place = std::fmod(0.5 + static_cast<double>(first + row) * std::numbers::phi, 1);
      prepared.move_to_point(rows, row,
                             first_point + static_cast<std::size_t>(place * static_cast<double>(points)));
    }
    prepared.apply_settings(rows);
    return rows;
  };
}

}  // namespace uq::study
