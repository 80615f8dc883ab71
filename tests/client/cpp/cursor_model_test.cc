// Checks random histories of one cursor against a model that knows only what has been committed.
#include <map>
#include <random>

#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

class History {
 public:
  explicit History(uint32_t seed) : random_(seed) {
    if (Chance(2)) options_.shuffle = seed;
    if (Chance(3)) options_.epochs = 2 + Below(2);
    if (Chance(2)) options_.where = "bucket(n, 3) != 1";
    Append();
  }

  void Step() {
    const uint32_t action = Below(100);
    if (action < 8) return Append();
    if (action < 10) return daemon_.Restart();
    if (action < 16) return Open(1 + Below(4));
    if (action < 38 || trainers_.empty()) return Open(shards_);
    Trainer& trainer = trainers_[Below(trainers_.size())];
    action < 75 ? Consume(trainer, 1 + Below(12)) : Commit(trainer);
  }

  // Lets fresh trainers take all that is left: the open range, and then what has arrived since.
  void Finish() {
    for (int round = 0; round < 2; ++round) {
      for (uint32_t index = 0; index < shards_; ++index) {
        Open(shards_, index);
        Consume(trainers_.back(), 1 << 20);
        Commit(trainers_.back());
      }
    }
    std::map<int64_t, uint32_t> expected;
    for (const int64_t n : ReadAll(client_, "c", {.where = options_.where}).numbers)
      expected[n] = epochs();
    CHECK(committed_ == expected);
    CHECK(VALUE(client_.ListCursors("c"))[0].behind == 0);
  }

 private:
  struct Trainer {
    Reader reader;
    uint32_t index;
    Numbers uncommitted = {};
    bool fenced = false;
  };

  uint32_t Below(size_t bound) { return random_() % bound; }
  bool Chance(uint32_t one_in) { return Below(one_in) == 0; }
  uint32_t epochs() const { return options_.epochs.value_or(1); }

  void Append() {
    const int64_t end = stored_ + 1 + Below(25);
    daemon_.Fill("c", std::exchange(stored_, end), end);
  }

  // Starts a trainer. About half of those that it fences out are dropped, as if they had crashed.
  // The others live on, and try to commit.
  void Open(uint32_t shards, std::optional<uint32_t> index = {}) {
    Selection selection = options_;
    selection.shard = {index.value_or(Below(shards)), shards};
    for (Trainer& trainer : trainers_) {
      if (shards != shards_ || trainer.index == selection.shard->index) trainer.fenced = true;
    }
    std::erase_if(trainers_,
                  [this](const Trainer& trainer) { return trainer.fenced && Chance(2); });
    shards_ = shards;
    trainers_.push_back({VALUE(client_.Read("c", selection, {.batch_records = 1 + Below(6)})),
                         selection.shard->index});
    REQUIRE(trainers_.back().reader.cursor_state() == state_);
  }

  static void Consume(Trainer& trainer, uint32_t records) {
    for (const RecordView* record = nullptr; records > 0 && (record = trainer.reader.Next());
         --records) {
      trainer.uncommitted.push_back(NumberOf(*record->example));
    }
    if (!absl::IsAborted(trainer.reader.status())) REQUIRE_OK(trainer.reader.status());
  }

  void Commit(Trainer& trainer) {
    const std::string state = std::to_string(random_());
    const Status status = trainer.reader.Commit(state);
    // A trainer that has committed the end of its range is also fenced out when the next range
    // opens.
    if (trainer.fenced || (absl::IsAborted(status) && trainer.uncommitted.empty())) {
      return CHECK_ERROR(status, kAborted, "fenced out");
    }
    REQUIRE_OK(status);
    state_ = state;
    for (const int64_t n : std::exchange(trainer.uncommitted, {}))
      REQUIRE(++committed_[n] <= epochs());
  }

  std::mt19937 random_;
  TestDaemon daemon_;
  Client client_ = daemon_.Connect();
  Selection options_{.cursor = "k"};
  uint32_t shards_ = 1;
  std::vector<Trainer> trainers_;

  int64_t stored_ = 0;
  std::map<int64_t, uint32_t> committed_;
  std::optional<std::string> state_;
};

}  // namespace

TEST_CASE(
    "A cursor commits each record once per epoch whatever the crashes and appends and shard "
    "counts") {
  const uint32_t seed = GENERATE(range(0, 24));
  CAPTURE(seed);
  History history(seed);
  for (int step = 0; step < 250; ++step) history.Step();
  history.Finish();
}

}  // namespace exampled
