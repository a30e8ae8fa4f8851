#include "model/order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

namespace uq::model {

std::vector<int> order_by_needs(const std::vector<Dependent>& items, std::string_view kind) {
  std::unordered_map<std::string_view, int> position;
  for (int i = 0; i < std::ssize(items); ++i) position[items[i].name] = i;

  enum class Visit { not_yet, on_path, done };
  struct Step {
    int item;
    std::size_t next_need = 0;
  };
  std::vector<Visit> visits(items.size(), Visit::not_yet);
  std::vector<Step> path;
  std::vector<int> order;
  const auto enter = [&](int item) {
    if (visits[item] == Visit::on_path) {
      std::string cycle;
      for (auto step = std::ranges::find(path, item, &Step::item); step != path.end(); ++step) {
        cycle += items[step->item].name + " -> ";
      }
      throw InputError(items[item].where,
                       fmt::format("these {} need each other: {}{}", kind, cycle, items[item].name),
                       "break the cycle: write one of them without the next");
    }
    if (visits[item] == Visit::done) return;
    visits[item] = Visit::on_path;
    path.push_back({item});
  };

  for (int root = 0; root < std::ssize(items); ++root) {
    for (enter(root); !path.empty();) {
      Step& step = path.back();
      if (step.next_need == items[step.item].needs.size()) {
        visits[step.item] = Visit::done;
        order.push_back(step.item);
        path.pop_back();
      } else if (const auto need = position.find(items[step.item].needs[step.next_need++]);
                 need != position.end()) {
        enter(need->second);
      }
    }
  }
  return order;
}

}  // namespace uq::model
