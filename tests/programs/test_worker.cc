// A worker whose arguments are a script of steps. It reports success unless a step has ended the
// run. Each example has the feature "n", which counts from 0 or from after the resumption token.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string>
#include <vector>

#include <exampled/worker.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include "tests/programs/acts.h"

namespace exampled {
namespace {

class TestWorker : public IsolatedWorker {
 public:
  absl::Status OnArguments(const std::vector<std::string>& arguments) override {
    steps_ = arguments;
    return absl::OkStatus();
  }

  void OnTrainingExamples(const TrainingExamplesInput& input,
                          TrainingExamplesReceiver& receiver) override {
    receiver_ = &receiver;
    if (input.resumption_token) next_ = std::stoll(*input.resumption_token) + 1;
    while (at_ < steps_.size()) {
      const std::string step = Word();
      if (step == "error") return receiver.OnError(std::stoi(Word()));
      if (step == "return") return;
      if (step == "result") return receiver.OnResult(Output());
      if (step == "input") PrintInput(input);
      if (step == "try") {
        const std::string act = Word();
        if (const int error = Attempt(act, Word()); error != 0) return receiver.OnError(error);
      }
      Take(step);
      if (!receiver.Flush().ok()) return;
    }
    receiver.OnResult();
  }

 private:
  void Take(const std::string& step) {
    if (step == "pad") padding_.assign(std::stoul(Word()), 'x');
    if (step == "upto") {
      for (const int64_t end = std::stoll(Word()); next_ < end;) Send(std::to_string(next_));
    }
    if (step == "bare") {
      for (int64_t left = std::stoll(Word()); left > 0; --left) Send("");
    }
    if (step == "token") Send(Word());
    if (step == "marker") receiver_->Send({.token = Word()}).IgnoreError();
    if (step == "invalid") receiver_->Send({.example = "\xff", .token = "bad"}).IgnoreError();
    if (step == "query") Query(Word());
    if (step == "crash") std::raise(SIGKILL);
    if (step == "linger") receiver_->OnResult();
    if (step == "hang" || step == "linger") Hang();
    if (step == "descendants") LeaveDescendants();
  }

  const std::string& Word() { return steps_.at(at_++); }

  std::string Example() {
    return ExampleBuilder().Int64("n", next_++).Bytes("padding", padding_).Build();
  }

  void Send(const std::string& token) {
    receiver_->Send({.example = Example(), .token = token}).IgnoreError();
  }

  TrainingExamplesOutput Output() {
    TrainingExampleRecord::Builder record;
    record.SetTrainingExample(Example()).SetResumptionToken("last");
    return *TrainingExamplesOutput::Builder().AddTrainingExampleRecord(*record.Build()).Build();
  }

  static void PrintInput(const TrainingExamplesInput& input) {
    fmt::print(stderr, "{} {} {} {} {}\n", input.population_name, input.task_name,
               input.collection_name, input.resumption_token.value_or("none"),
               input.erased_at ? std::chrono::system_clock::to_time_t(*input.erased_at) : -1);
  }

  void Query(const std::string& path) {
    sqlite3* db = nullptr;
    sqlite3_stmt* rows = nullptr;
    sqlite3_open_v2(path.c_str(), &db, SQLITE_OPEN_READONLY, nullptr);
    sqlite3_prepare_v2(db, "SELECT id FROM clicks WHERE id >= ? ORDER BY id", -1, &rows, nullptr);
    sqlite3_bind_int64(rows, 1, next_);
    int result = SQLITE_OK;
    while ((result = sqlite3_step(rows)) == SQLITE_ROW) {
      next_ = sqlite3_column_int64(rows, 0);
      Send(std::to_string(next_));
    }
    if (result != SQLITE_DONE) receiver_->OnError(result);
    sqlite3_finalize(rows);
    sqlite3_close(db);
  }

  [[noreturn]] static void Hang() {
    while (true) ::pause();
  }

  // Starts a child, and an orphan that tries to get a session of its own. Returns once both exist.
  static void LeaveDescendants() {
    int ready[2];
    if (::pipe(ready) != 0) std::abort();
    if (::fork() == 0) {
      if (::fork() == 0) {
        ::setsid();
        if (::fork() != 0) ::_exit(0);
      }
      ::close(ready[1]);
      Hang();
    }
    ::close(ready[1]);
    if (char byte = 0; ::read(ready[0], &byte, 1) != 0) std::abort();
  }

  std::vector<std::string> steps_;
  size_t at_ = 0;
  TrainingExamplesReceiver* receiver_ = nullptr;
  int64_t next_ = 0;
  std::string padding_;
};

}  // namespace
}  // namespace exampled

int main(int argc, char** argv) {
  exampled::TestWorker worker;
  return exampled::RunWorker(worker, argc, argv);
}

// LeakSanitizer traces its own process, which the sandbox forbids.
extern "C" int __lsan_is_turned_off() { return 1; }
