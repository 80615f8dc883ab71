#include "formats/events/event_scalars.h"

#include <utility>

#include "base/text.h"
#include "exampled/proto/tensor.pb.h"
#include "formats/events/event_tensor.h"

namespace exampled {
namespace {

std::optional<double> ScalarOf(const tf::Summary::Value& value, bool tensors_count) {
  if (value.value_case() == tf::Summary::Value::kSimpleValue) return value.simple_value();
  const tf::Summary::Tensor& tensor = value.tensor();
  if (!tensors_count || tensor.tensor_shape().dim_size() != 0) return std::nullopt;
  const auto numbers = NumbersOf(tensor);
  if (!numbers || tensor.dtype() == tf::DT_BOOL) return std::nullopt;
  if (numbers->empty()) return 0;  // Writers may leave out zeros.
  return std::visit([](auto number) { return static_cast<double>(number); }, numbers->front());
}

}  // namespace

Status RunScalars::Add(const tf::Event& event) {
  if (event.session_log().status() == tf::SessionLog::START && std::exchange(started_, true))
    DiscardFrom(event.step());
  for (const tf::Summary::Value& value : event.summary().value()) {
    const std::string& tag = value.tag().empty() ? value.node_name() : value.tag();
    const auto [entry, fresh] = plugins_.try_emplace(tag);
    if (fresh) tag_bytes_ += tag.size();
    if (plugins_.size() > kMaxRunTags || tag_bytes_ > kMaxRunTagBytes) {
      return ResourceExhausted("has too many tags; the limit is {}, and {} in all",
                               Commas(kMaxRunTags), ByteSize(kMaxRunTagBytes));
    }
    std::optional<bool>& is_scalars = entry->second;
    const std::string& plugin = value.metadata().plugin_data().plugin_name();
    if (!is_scalars.has_value() && !plugin.empty()) is_scalars = plugin == "scalars";
    const std::optional<double> scalar = ScalarOf(value, is_scalars.value_or(true));
    if (!scalar) continue;
    if (++points_ > kMaxRunPoints) {
      return ResourceExhausted("has too many points; the limit is {}", Commas(kMaxRunPoints));
    }
    curves_[tag].push_back({event.step(), event.wall_time(), *scalar});
  }
  return OkStatus();
}

void RunScalars::DiscardFrom(int64_t step) {
  for (auto it = curves_.begin(); it != curves_.end();) {
    std::erase_if(it->second, [step](const CurvePoint& point) { return point.step >= step; });
    it = it->second.empty() ? curves_.erase(it) : std::next(it);
  }
}

}  // namespace exampled
