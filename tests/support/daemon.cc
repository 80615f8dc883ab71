#include "tests/support/daemon.h"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <numeric>

#include "base/wire_format.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

// Lifts the workers' memory limit in a sanitized build, where they could not start under it. Under
// emulation, it lets them run without the sandbox that is missing there.
std::string ForThisBuild(std::string_view config) {
  std::string changed;
  for (const std::string& line : Lines(std::string(config))) {
    changed += line + "\n";
    if (line.find("[workers.") == std::string::npos) continue;
    if (kSanitized) changed += "max_memory = 0\n";
    if (kEmulated && config.find("sandbox =") == std::string::npos)
      changed += "sandbox = 'best-effort'\n";
  }
  return changed;
}

}  // namespace

TestDaemon::TestDaemon(std::string_view config) {
  scratch.Write("exampled.toml", ForThisBuild(config));
  Start();
}

TestDaemon::~TestDaemon() {
  if (!process_) return;
  const Outcome outcome = Stop();
  INFO(outcome.err);
  CHECK(outcome.status == 0);
}

void TestDaemon::Start(std::vector<std::string> wrapper) {
  wrapper.insert(wrapper.end(), {"exampled", "--config", scratch.Path("exampled.toml"), "--socket",
                                 socket(), "--state-dir", state_dir()});
  process_ = std::make_unique<Process>(wrapper);
  WaitUntil([this] { return !process_->Running() || Client::Connect({.socket = socket()}).ok(); });
  if (!process_->Running()) FAIL(std::exchange(process_, nullptr)->err());
}

void TestDaemon::Kill() {
  process_->Signal(SIGKILL);
  const Outcome outcome = std::exchange(process_, nullptr)->Wait();
  if (outcome.status != 128 + SIGKILL) FAIL("the daemon had died by itself: " << outcome.err);
}

void TestDaemon::Restart() {
  Kill();
  Start();
}

void TestDaemon::Reload(std::string_view config) const {
  scratch.Write("exampled.toml", ForThisBuild(config));
  const size_t logged = process_->err().size();
  process_->Signal(SIGHUP);
  WaitUntil([&] { return process_->err().find(" configuration", logged) != std::string::npos; });
}

Outcome TestDaemon::Stop() {
  process_->Signal(SIGTERM);
  return std::exchange(process_, nullptr)->Wait();
}

Client TestDaemon::Connect(ClientOptions options) const {
  options.socket = socket();
  return VALUE(Client::Connect(std::move(options)));
}

Outcome TestDaemon::Ctl(std::vector<std::string> arguments, std::string_view input) const {
  arguments.insert(arguments.begin(), "examplectl");
  return Run(arguments, input, environment());
}

std::string TestDaemon::Out(std::vector<std::string> arguments, std::string_view input) const {
  const Outcome outcome = Ctl(std::move(arguments), input);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

Outcome TestDaemon::Shell(const std::string& line) const {
  return Run({"bash", "-eo", "pipefail", "-c", "cd " + scratch.path() + "; " + line}, {},
             environment());
}

void TestDaemon::Fill(std::string_view collection, int64_t begin, int64_t end,
                      size_t padding) const {
  Writer writer = VALUE(Connect().NewWriter(collection));
  Status status;
  for (int64_t n = begin; n < end; ++n) status.Update(writer.Append({NumberedExample(n, padding)}));
  status.Update(writer.Flush());
  REQUIRE_OK(status);
}

int64_t TestDaemon::Memory(std::string_view field) const {
  const std::string status = ReadFile(fmt::format("/proc/{}/status", process_->pid()));
  return std::stoll(status.substr(status.find(':', status.find(field)) + 1)) * 1024;
}

size_t TestDaemon::OpenDescriptors() const {
  return std::distance(
      std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", process_->pid())), {});
}

bool TestDaemon::StoreHolds(std::string_view bytes) const {
  for (const auto& file : std::filesystem::recursive_directory_iterator(state_dir())) {
    if (file.is_regular_file() && ReadFile(file.path()).find(bytes) != std::string::npos)
      return true;
  }
  return false;
}

void TestDaemon::LimitFileSize(uint64_t bytes) const {
  const rlimit limit{bytes, RLIM_INFINITY};
  REQUIRE(::prlimit(process_->pid(), RLIMIT_FSIZE, &limit, nullptr) == 0);
}

std::string NumberedExample(int64_t number, size_t padding) {
  ExampleBuilder example;
  example.Int64("n", number);
  if (padding != 0) example.Bytes("padding", std::string(padding, 'p'));
  return example.Build();
}

int64_t NumberOf(std::string_view example) {
  return ExampleView::Parse(example)->Int64("n").value();
}

std::string ExampleOfSize(size_t bytes) {
  std::string example = NumberedExample(0, bytes - 60);
  // Varint lengths make the size grow in jumps, so an unknown field fills the remainder exactly.
  AppendField(15, std::string(bytes - example.size() - 2, 0), example);
  return example;
}

Numbers Sequence(int64_t begin, int64_t end) {
  Numbers numbers(end - begin);
  std::iota(numbers.begin(), numbers.end(), begin);
  return numbers;
}

Numbers Sorted(Numbers numbers) {
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

Numbers operator+(Numbers first, const Numbers& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Delivered Drain(Reader& reader) {
  Delivered delivered;
  for (const RecordView& record : reader) {
    delivered.numbers.push_back(NumberOf(*record.example));
    delivered.tokens.emplace_back(record.token);
  }
  REQUIRE_OK(reader.status());
  delivered.last_token = reader.token();
  delivered.missed = reader.missed();
  return delivered;
}

Delivered ReadAll(Client& client, std::string_view collection, const Selection& selection,
                  const ReadOptions& options) {
  Reader reader = VALUE(client.Read(collection, selection, options));
  return Drain(reader);
}

}  // namespace exampled
