#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

namespace exampled::daemon {

// How many jobs should share the next commit, going by the last ones. Clients that have just been
// answered tend to come straight back. Where commits are slow it pays to wait for them all. Where
// they are quick it pays to serve them in two halves: one is committed while the other is answered.
class GroupCommitSizer {
 public:
  // `under_way` counts the jobs of that commit, and those that were waiting at its end.
  void NoteCommit(size_t under_way, std::chrono::nanoseconds took) {
    concurrency_ = std::max(static_cast<double>(under_way), concurrency_ * kDecay);
    halves_ = took < kQuick && concurrency_ >= kMinToHalve;
  }

  // With fewer than this, more are worth a short wait. A lone client never waits.
  size_t expected() const {
    return static_cast<size_t>(halves_ ? concurrency_ / 2 + 0.75 : concurrency_);
  }
  size_t most() const { return halves_ ? std::min(expected(), kMaxJobs) : kMaxJobs; }

 private:
  static constexpr double kDecay = 0.99;
  static constexpr double kMinToHalve = 24;
  static constexpr std::chrono::milliseconds kQuick{1};
  // This bounds the wait of a commit's first job.
  static constexpr size_t kMaxJobs = 1024;

  double concurrency_ = 0;
  bool halves_ = false;
};

}  // namespace exampled::daemon
