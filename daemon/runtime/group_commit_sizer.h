#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

namespace exampled::daemon {

// An estimator of how many jobs should share the next commit, based on recent commits. Clients that
// have just been answered tend to send again at once. When commits are slow, it pays to wait for
// all of them. When commits are quick, it pays to serve the clients in two halves, so that one half
// is committed while the other is answered.
class GroupCommitSizer {
 public:
  // Records a finished commit. `under_way` counts its jobs and those that were queued when it
  // ended.
  void NoteCommit(size_t under_way, std::chrono::nanoseconds took) {
    concurrency_ = std::max(static_cast<double>(under_way), concurrency_ * kDecay);
    halves_ = took < kQuick && concurrency_ >= kMinToHalve;
  }

  // Returns the group size below which a short wait for more jobs pays. A lone client never waits.
  size_t expected() const {
    // A half is rounded up, unless the estimate has decayed to just above an even number.
    return static_cast<size_t>(halves_ ? concurrency_ / 2 + 0.75 : concurrency_);
  }
  // Returns the most jobs that a commit may take.
  size_t most() const { return halves_ ? std::min(expected(), kMaxJobs) : kMaxJobs; }

 private:
  static constexpr double kDecay = 0.99;
  static constexpr double kMinToHalve = 24;
  static constexpr std::chrono::milliseconds kQuick{1};
  // This bounds how long the first job of a commit waits.
  static constexpr size_t kMaxJobs = 1024;

  double concurrency_ = 0;
  bool halves_ = false;
};

}  // namespace exampled::daemon
