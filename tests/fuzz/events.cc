// An event file, whose records are the fields of the input. Framing is the target tfrecords' job.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "base/wire_format.h"
#include "formats/events/event.h"
#include "formats/events/event_json.h"
#include "formats/events/event_reader.h"
#include "formats/events/event_scalars.h"
#include "formats/tfrecord/tfrecord.h"
#include "tests/fuzz/target.h"

namespace exampled::fuzz {
namespace {

void CheckJson(const tf::Event& event) {
  const std::string text = EventToJson("run", event);
  ExpectPrintable(text);
  const JsonValue json = ValueOf(ParseJson(text));
  EXPECT(json["step"].AsInt() == event.step());
  const JsonValue& values = json["summary"]["value"];
  EXPECT(std::ssize(values) == event.summary().value_size());
  for (int i = 0; i < event.summary().value_size(); ++i) {
    EXPECT(values[i]["tag"].text() == event.summary().value(i).tag());
  }
}

void CheckCurves(const RunScalars& scalars) {
  constexpr int kRows = 5;
  for (const auto& [tag, curve] : scalars.curves()) {
    const std::string picture = DrawCurve(curve, 30, kRows);
    EXPECT(std::count(picture.begin(), picture.end(), '\n') == kRows + 2);
  }
}

void Check(std::string_view input) {
  std::string content;
  Strings expected;
  bool damaged = false;
  bool other_kind = false;
  for (FieldReader field(input); field.Next();) {
    tf::Event event;
    if (ParseEvent(field.bytes(), event)) {
      expected.push_back(event.SerializeAsString());
    } else {
      (content.empty() ? other_kind : damaged) = true;
    }
    AppendTfRecord(field.bytes(), content);
  }
  const Descriptor file(::memfd_create("events", MFD_CLOEXEC));
  EXPECT(::write(file.get(), content.data(), content.size()) == std::ssize(content));

  Strings seen;
  RunScalars scalars;
  bool started = false;
  const StatusOr<EventFileProblems> flaws =
      ReadEventFile(fmt::format("/proc/self/fd/{}", file.get()), [&](const tf::Event& event) {
        seen.push_back(event.SerializeAsString());
        CheckJson(event);
        ExpectOk(scalars.Add(event));
        if (event.session_log().status() == tf::SessionLog::START && std::exchange(started, true)) {
          for (const auto& [tag, curve] : scalars.curves()) {
            // A curve with no earlier point stays whole until it is logged to again.
            const auto earlier = [&](const CurvePoint& point) { return point.step < event.step(); };
            EXPECT(std::ranges::all_of(curve, earlier) || std::ranges::none_of(curve, earlier));
          }
        }
        return OkStatus();
      });
  EXPECT(Accepted(flaws.status()) != other_kind);
  if (other_kind) return;
  EXPECT(seen == expected && flaws->unfinished.ok() && Accepted(flaws->damage) != damaged);
  CheckCurves(scalars);
}

Strings Seeds() {
  Strings seeds;
  for (const std::string& record : SharedRecords("corpus/events")) {
    seeds.push_back(Field(1, record));
  }
  // A run for each dtype, which starts again once.
  for (int dtype = 1; dtype <= 23; ++dtype) {
    std::string& run = seeds.emplace_back();
    for (const int step : {1, 2, 2}) {
      tf::Event event = StartEvent(step);
      event.set_wall_time(step);
      run += Field(1, event.SerializeAsString());
      AddScalar("loss", 1.0 / step, event);
      tf::Summary::Tensor& tensor = *event.mutable_summary()->add_value()->mutable_tensor();
      tensor.set_dtype(dtype);
      if (step == 1) tensor.set_tensor_content("\1\2\3\4\5\6\7\x7f");
      tensor.add_half_val(0x3c00);
      run += Field(1, event.SerializeAsString());
    }
  }
  tf::Event event;
  AddText("note", "hi", event);
  AddHistogram("weights", std::array{1.0, 1.0}, event);
  seeds.push_back(Field(1, event.SerializeAsString()));
  return seeds;
}

}  // namespace

const Target kEvents = {Check, Seeds, "scalars", true};

}  // namespace exampled::fuzz
