// The conformance driver of the C++ client. ../README.md has its commands.
#include <algorithm>
#include <atomic>
#include <iostream>
#include <iterator>
#include <map>
#include <sstream>

#include <exampled/client.h>

#include "base/status.h"

namespace exampled {
namespace {

constexpr std::string_view kSchema =
    R"(feature_map { key: "n" value { fixed_len_feature { dtype: DT_INT64 } } })";

struct Command {
  explicit Command(const std::string& line) {
    std::istringstream stream(line);
    stream >> verb;
    for (std::string word; stream >> word;) {
      const size_t equals = word.find('=');
      if (equals != std::string::npos) {
        options[word.substr(0, equals)] = word.substr(equals + 1);
      } else if (name.empty()) {
        name = word;
      } else {
        words.push_back(word);
      }
    }
  }

  std::string Text(const std::string& option) const {
    return options.contains(option) ? options.at(option) : "";
  }
  std::optional<uint32_t> Number(const std::string& option) const {
    if (!options.contains(option)) return std::nullopt;
    return std::stoul(options.at(option));
  }

  std::string verb;
  // The first word after the verb, and the others.
  std::string name;
  std::vector<std::string> words;
  std::map<std::string, std::string> options;
};

std::string ExampleOf(const std::string& word, const Command& command) {
  if (word == "bad") return "\xff";
  const std::string pad(command.Number("pad").value_or(0), 0);
  return ExampleBuilder().Int64("n", std::stoll(word)).Bytes("pad", pad).Build();
}

std::string_view TokenOf(std::string_view word) {
  return word.substr(std::min(word.find(':'), word.size() - 1) + 1);
}

std::string Pattern(size_t size) {
  std::string state(size, 0);
  for (size_t i = 0; i < size; ++i) state[i] = static_cast<char>(i % 251);
  return state;
}

class Driver {
 public:
  std::string Answer(const Command& command) {
    result_.clear();
    const Status status = Run(command);
    if (status.ok()) return "ok" + result_;
    std::cerr << status << '\n';
    return fmt::format("error {}{}", status.raw_code(), result_);
  }

 private:
  template <typename... Words>
  Status Say(const Words&... words) {
    ((result_ += fmt::format(" {}", words)), ...);
    return OkStatus();
  }
  template <typename Word>
  Status SayResult(const StatusOr<Word>& word) {
    return word.ok() ? Say(*word) : word.status();
  }
  Status SayValue(std::string_view example) {
    ASSIGN_OR_RETURN(const ExampleView view, ExampleView::Parse(example));
    return SayResult(view.Int64("n"));
  }

  Status Run(const Command& command) {
    const std::string& verb = command.verb;
    if (verb == "connect") return Connect(command);
    if (verb == "append") return Append(command);
    if (verb == "writer") return OpenWriter(command);
    if (verb == "write") return Write(command);
    if (verb == "flush") return Flush(writers_.at(command.name));
    if (verb == "refusals") return Say(refusals_[command.name]);
    if (verb == "read") return OpenReader(command);
    if (verb == "take") return Take(command);
    if (verb == "count") return SayResult(client_->Count(command.name));
    if (verb == "get") return Get(command);
    if (verb == "erase") return SayResult(client_->EraseRecords(command.name, command.words));
    if (verb == "delete") return SayResult(client_->Delete(command.name));
    if (verb == "notices") return Say(noticed_.exchange(false) ? "some" : "none");
    const auto tensors = tensor_readers_.find(command.name);
    if (tensors != tensor_readers_.end()) return RunOnReader(command, tensors->second);
    return RunOnReader(command, readers_.at(command.name));
  }

  Status RunOnReader(const Command& command, ReadState& reader) {
    if (command.verb == "token") return Say(reader.token());
    if (command.verb == "missed") return Say(reader.missed());
    if (command.verb == "commit") {
      const std::optional<uint32_t> size = command.Number("state");
      return size ? reader.Commit(Pattern(*size)) : reader.Commit();
    }
    const std::optional<std::string>& state = reader.cursor_state();
    if (!state) return Say("none");
    return *state == Pattern(state->size()) ? Say(state->size()) : Say("wrong");
  }

  Status Connect(const Command& command) {
    writers_.clear();
    readers_.clear();
    tensor_readers_.clear();
    refusals_.clear();
    noticed_ = false;
    const auto milliseconds = static_cast<int64_t>(std::stod(command.words[0]) * 1000);
    client_ = Client::Connect({.socket = command.name,
                               .retry_for = std::chrono::milliseconds(milliseconds),
                               .on_notice = [this](std::string_view) { noticed_ = true; }});
    return client_.status();
  }

  Status Append(const Command& command) {
    std::vector<std::string> examples;
    std::vector<RecordView> records;
    examples.reserve(command.words.size());
    records.reserve(command.words.size());
    for (const std::string& word : command.words)
      records.push_back({examples.emplace_back(ExampleOf(word, command)), TokenOf(word)});
    ASSIGN_OR_RETURN(const AppendCounts counts, client_->Append(command.name, records));
    return Say(counts.stored, counts.duplicates);
  }

  Status OpenWriter(const Command& command) {
    std::string* refusals = &refusals_[command.name];
    WriterOptions options{
        .skip_invalid = command.options.contains("skip"),
        .on_refusal = [=](const Refusal& each) { *refusals += fmt::format(" {}", each.index); },
        .source = command.Text("source")};
    ASSIGN_OR_RETURN(Writer writer, client_->NewWriter(command.words[0], std::move(options)));
    return Say(writers_.emplace(command.name, std::move(writer)).first->second.start_position());
  }

  Status Write(const Command& command) {
    Writer& writer = writers_.at(command.name);
    for (const std::string& word : command.words)
      RETURN_IF_ERROR(writer.Append({ExampleOf(word, command), TokenOf(word)}, word));
    return OkStatus();
  }

  Status Flush(Writer& writer) {
    RETURN_IF_ERROR(writer.Flush());
    return Say(writer.counts().stored, writer.counts().duplicates, writer.counts().skipped);
  }

  Status OpenReader(const Command& command) {
    Selection selection{.after = command.Text("after"),
                        .cursor = command.Text("cursor"),
                        .follow = command.options.contains("follow"),
                        .shuffle = command.Number("shuffle"),
                        .epochs = command.Number("epochs"),
                        .where = command.Text("where")};
    if (const std::string shard = command.Text("shard"); !shard.empty()) {
      const auto count = static_cast<uint32_t>(std::stoul(shard.substr(shard.find('/') + 1)));
      selection.shard = {static_cast<uint32_t>(std::stoul(shard)), count};
    }
    Ordering ordering;
    if (const auto length = command.Number("window")) ordering.window = {.length = *length};
    const ReadOptions options{command.Number("batch").value_or(256), command.Number("limit")};
    const std::string& collection = command.words[0];
    if (command.options.contains("tensors")) {
      const TensorOptions tensors{options.batch_records, options.limit, std::string(kSchema)};
      ASSIGN_OR_RETURN(TensorReader reader, client_->ReadTensors(collection, selection, tensors));
      tensor_readers_.emplace(command.name, std::move(reader));
    } else {
      ASSIGN_OR_RETURN(Reader reader, client_->Read(collection, selection, options, ordering));
      readers_.emplace(command.name, std::move(reader));
    }
    return OkStatus();
  }

  Status Take(const Command& command) {
    uint64_t count = command.words.empty() ? UINT64_MAX : std::stoull(command.words[0]);
    if (const auto found = tensor_readers_.find(command.name); found != tensor_readers_.end()) {
      for (const TensorBatch* batch = nullptr; count-- && (batch = found->second.Next());) {
        for (const int64_t n : batch->Find("n:values")->int64s()) RETURN_IF_ERROR(Say(n));
      }
      return found->second.status();
    }
    Reader& reader = readers_.at(command.name);
    while (count--) {
      std::span<const RecordView> records;
      if (reader.window_length() != 0) {
        records = reader.NextWindow();
      } else if (const RecordView* record = reader.Next()) {
        records = {record, 1};
      }
      if (records.empty()) break;
      for (const RecordView& record : records) RETURN_IF_ERROR(SayValue(*record.example));
    }
    return reader.status();
  }

  Status Get(const Command& command) {
    ASSIGN_OR_RETURN(const auto records, client_->Get(command.name, command.words));
    for (const TrainingExampleRecord& record : records)
      RETURN_IF_ERROR(SayValue(*record.training_example()));
    return OkStatus();
  }

  std::string result_;
  std::atomic<bool> noticed_ = false;
  std::map<std::string, std::string> refusals_;
  StatusOr<Client> client_;
  std::map<std::string, Writer> writers_;
  std::map<std::string, Reader> readers_;
  std::map<std::string, TensorReader> tensor_readers_;
};

}  // namespace
}  // namespace exampled

int main() {
  exampled::Driver driver;
  for (std::string line; std::getline(std::cin, line);)
    std::cout << driver.Answer(exampled::Command(line)) << std::endl;
}
