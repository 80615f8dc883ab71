#include "formats/event_scalars.h"

#include <utility>

#include "exampled/proto/tensor.pb.h"
#include "formats/event_tensor.h"

namespace exampled {

void RunScalars::Add(const tf::Event& event) {
  if (event.session_log().status() == tf::SessionLog::START && std::exchange(started_, true))
    DiscardFrom(event.step());
  for (const tf::Summary::Value& value : event.summary().value()) {
    const std::string& tag = value.tag().empty() ? value.node_name() : value.tag();
    if (const std::optional<double> scalar = ScalarOf(tag, value))
      curves_[tag].push_back({event.step(), event.wall_time(), *scalar});
  }
}

std::optional<double> RunScalars::ScalarOf(const std::string& tag,
                                           const tf::Summary::Value& value) {
  std::string& plugin = plugins_[tag];
  if (plugin.empty()) plugin = value.metadata().plugin_data().plugin_name();
  if (value.value_case() == tf::Summary::Value::kSimpleValue) return value.simple_value();

  const tf::Summary::Tensor& tensor = value.tensor();
  if (!plugin.empty() && plugin != "scalars") return std::nullopt;
  if (tensor.tensor_shape().dim_size() != 0) return std::nullopt;
  const auto numbers = NumbersOf(tensor);
  if (!numbers || tensor.dtype() == tf::DT_BOOL) return std::nullopt;
  if (numbers->empty()) return 0;  // Writers may leave out zeros.
  return std::visit([](auto number) { return static_cast<double>(number); }, numbers->front());
}

void RunScalars::DiscardFrom(int64_t step) {
  for (auto it = curves_.begin(); it != curves_.end();) {
    std::erase_if(it->second, [step](const CurvePoint& point) { return point.step >= step; });
    it = it->second.empty() ? curves_.erase(it) : std::next(it);
  }
}

}  // namespace exampled
