#include "formats/events/event_scalars.h"

#include <algorithm>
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

// The names of one writer's files differ only in their numbers, such as the time and the process.
size_t WriterOf(std::string path) {
  std::erase_if(path, [](char c) { return c >= '0' && c <= '9'; });
  return std::hash<std::string>()(path);
}

void DiscardFrom(int64_t step, Curve& curve) {
  std::erase_if(curve, [step](const CurvePoint& point) { return point.step >= step; });
}

}  // namespace

Status RunScalars::Add(const tf::Event& event, std::string_view path) {
  if (path != path_) writer_ = WriterOf(path_ = path);
  if (event.session_log().status() == tf::SessionLog::START && std::exchange(started_, true))
    AbandonFrom(event.step());
  for (const tf::Summary::Value& value : event.summary().value()) {
    const std::string& tag = value.tag().empty() ? value.node_name() : value.tag();
    const auto [entry, fresh] = tags_.try_emplace(tag);
    if (fresh) tag_bytes_ += tag.size();
    if (tags_.size() > kMaxRunTags || tag_bytes_ > kMaxRunTagBytes) {
      return ResourceExhausted("has too many tags; the limit is {}, and {} in all",
                               Commas(kMaxRunTags), ByteSize(kMaxRunTagBytes));
    }
    TagState& state = entry->second;
    std::optional<bool>& is_scalars = state.is_scalars;
    const std::string& plugin = value.metadata().plugin_data().plugin_name();
    if (!is_scalars.has_value() && !plugin.empty()) is_scalars = plugin == "scalars";
    const std::optional<double> scalar = ScalarOf(value, is_scalars.value_or(true));
    if (!scalar) continue;
    if (++points_ > kMaxRunPoints) {
      return ResourceExhausted("has too many points; the limit is {}", Commas(kMaxRunPoints));
    }
    Curve& curve = curves_[tag];
    if (const auto step = std::exchange(state.abandoned_from, std::nullopt))
      DiscardFrom(*step, curve);
    state.writer = writer_;
    curve.push_back({event.step(), event.wall_time(), *scalar});
  }
  return OkStatus();
}

void RunScalars::AbandonFrom(int64_t step) {
  for (auto& [tag, curve] : curves_) {
    TagState& state = tags_[tag];
    const auto stays = [step](const CurvePoint& point) { return point.step < step; };
    if (state.writer == writer_ && std::ranges::any_of(curve, stays)) {
      DiscardFrom(step, curve);
    } else {
      state.abandoned_from = std::min(step, state.abandoned_from.value_or(step));
    }
  }
}

}  // namespace exampled
