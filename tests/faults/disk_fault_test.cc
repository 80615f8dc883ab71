#include <optional>

#include "tests/faults/power_cuts.h"
#include "tests/faults/workload.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

namespace exampled::storage {
namespace {

using Call = Disk::Call;
using Effect = Disk::Effect;
using Names = std::vector<std::string>;

// One run of the workload, in which one call fails.
class Run {
 public:
  Run(Call failing, Effect effect, size_t number) : failing_(failing), disk_(scratch_.path()) {
    disk_.before = [=, this, calls = size_t{0}](Call call) mutable {
      if (call != failing || ++calls != number) return Effect::kDone;
      fired_ = fired_this_step_ = true;
      return effect;
    };
  }

  // Runs the workload. Returns false if it makes too few calls for the fault to fire.
  bool Go() {
    Reopen();
    for (; done_ < Workload().size(); ++done_) {
      INFO(Workload()[done_].name);
      const Status status = Workload()[done_].run(*open_);
      // Only the fault may make a step fail, and only once.
      REQUIRE_OK(fired_this_step_ ? OkStatus() : status);
      if (!status.ok()) Recover();
      if (failing_ == Call::kRead && !fired_) LookThroughFault();
      if (std::exchange(fired_this_step_, false)) CheckDurable(done_ + 1);
    }
    const bool fired = fired_;
    if (fired) CHECK(Differences(open_->CollectFacts(), ExpectedFacts().back()) == Names());
    if (fired) CHECK(VALUE(open_->Problems()) == Names());
    open_.reset();
    CheckDurable(done_);
    return fired_;
  }

 private:
  void Reopen() {
    open_.reset();
    StatusOr<OpenStore> open = OpenStore::Open(scratch_.path());
    // A failed sync may also leave it open for reading only.
    if (fired_this_step_ && (!open.ok() || failing_ == Call::kSync)) {
      open = Internal("closed");
      open = OpenStore::Open(scratch_.path());
    }
    open_ = VALUE(std::move(open));
    fired_this_step_ = false;
  }

  void Recover() {
    const Names changed = Differences(open_->CollectFacts(), ExpectedFacts()[done_]);
    if (failing_ == Call::kSync) {
      // Reads still work, but anything that needs a write transaction fails.
      CHECK(changed == Names{"positions"});
      CHECK_ERROR(open_->store->Write([](Writer& writer) { writer.Create("new").IgnoreError(); }),
                  kUnavailable, "failed to sync");
      power_.Cut(disk_, done_, true);
      fired_this_step_ = false;
      Reopen();
    } else {
      CHECK(changed == Names());
    }
    REQUIRE_OK(Workload()[done_].run(*open_));
    fired_this_step_ = true;
  }

  // A read that the fault hits gives an error or the right answer.
  void LookThroughFault() {
    const Facts& expected = ExpectedFacts()[done_ + 1];
    const Facts facts = open_->CollectFacts();
    size_t errors = 0;
    for (const auto& [name, value] : facts) {
      if (value.starts_with("error")) {
        ++errors;
      } else if (!expected.contains(name) || expected.at(name) != value) {
        FAIL(name << " is wrong");
      }
    }
    if (errors > (fired_ ? 1 : 0) || (errors == 0 && facts.size() != expected.size()))
      FAIL(errors << " errors, and " << facts.size() << " facts");
  }

  void CheckDurable(size_t done) {
    power_.Cut(disk_, done, false);
    CHECK(power_.findings == Names());
  }

  const Call failing_;
  const Scratch scratch_;
  Disk disk_;
  PowerCuts power_;
  std::optional<OpenStore> open_;
  size_t done_ = 0;
  bool fired_ = false;
  // Whether the fault has fired in the current step of the workload.
  bool fired_this_step_ = false;
};

// Runs the workload once for each call of this kind, and fails that call. Unless the tests run at
// full size, it takes only one call in `stride`. Returns the number of runs.
size_t FailEach(Call call, Effect effect, size_t stride) {
  ExpectedFacts();
  size_t runs = 0;
  for (size_t number = 1;; number += FullSize() ? 1 : stride, ++runs) {
    CAPTURE(number);
    if (!Run(call, effect, number).Go()) break;
  }
  CHECK(runs > 15);
  return runs;
}

}  // namespace

TEST_CASE("Whichever write fails nothing false is acknowledged and the store goes on") {
  ReportCount(FailEach(Call::kWrite, Effect::kFails, 3), "failed writes");
}

TEST_CASE("Whichever write finds the disk full the store goes on once there is room") {
  ReportCount(FailEach(Call::kWrite, Effect::kFull, 5), "writes to a full disk");
}

TEST_CASE("Whichever sync fails writes stop until the store is reopened and reads go on") {
  ReportCount(FailEach(Call::kSync, Effect::kFails, 1), "failed syncs");
}

TEST_CASE("Whichever read fails no answer is wrong and the store goes on") {
  ReportCount(FailEach(Call::kRead, Effect::kFails, 31), "failed reads");
}

}  // namespace exampled::storage
