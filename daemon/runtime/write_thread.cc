#include "daemon/runtime/write_thread.h"

#include <algorithm>
#include <vector>

#include "daemon/runtime/log.h"
#include "storage/sqlite/format.h"

namespace exampled::daemon {
namespace {

using namespace std::chrono_literals;

// A transaction takes no more jobs once it has this many bytes, which bounds how long its first job
// waits.
constexpr size_t kGroupBytes = 4 << 20;
// What every job costs in the queue, on top of its bytes. It keeps a crowd of small jobs from
// holding a large one back for more than 64 rounds.
constexpr size_t kJobCost = kGroupBytes / 64;
// How long a transaction waits for another job while GroupCommitSizer expects one.
constexpr auto kLinger = 100us;
// While a client makes small changes, others' bulk work goes in smaller transactions and
// checkpoints, so that those changes never wait long. That slows it, so it ends soon after the last
// of them.
constexpr size_t kSmallJobBytes = 64 << 10;
constexpr size_t kHurriedGroupBytes = 512 << 10;
constexpr int kHurriedCheckpointPages = 256;
constexpr auto kHurryFor = 1s;
// With this much work held, a sync costs little beside it, and a bulk import must not be slowed.
constexpr size_t kMaxHeldBytes = 256 << 10;
constexpr size_t kMaxHeldJobs = 1024;

}  // namespace

// One queued piece of work. It lives in the frame of the coroutine that awaits it.
struct WriteThread::Job {
  bool is_urgent() const {
    return write != nullptr && lane != nullptr && !was_held && bytes < kSmallJobBytes;
  }

  // Exactly one of these two is set.
  const WriteWork* write = nullptr;
  const StoreWork* maintain = nullptr;
  size_t bytes = 0;
  Lane* lane = nullptr;
  bool was_held = false;
  Status result;
  std::coroutine_handle<> waiter;
};

WriteThread::WriteThread(ipc::Loop& loop, storage::Store& store)
    : loop_(loop), store_(store), release_timer_(loop), thread_([this] { Run(); }) {}

WriteThread::~WriteThread() {
  queue_.Close();
  thread_.join();
}

Task WriteThread::Write(size_t bytes, WriteWork work, Lane* lane, std::chrono::milliseconds delay) {
  Job job{.write = &work, .bytes = bytes, .lane = lane};
  co_return co_await Submit(job, delay);
}

void WriteThread::StopHolding() {
  may_hold_ = false;
  ReleaseHeld();
}

Task WriteThread::Remove(WriteWork work, Lane* lane) {
  const auto remove = [work](storage::Store& store) {
    Status result;
    RETURN_IF_ERROR(store.Remove([&](storage::Writer& writer) { result = work(writer); }));
    return result;
  };
  co_return co_await Maintain(kRemovalStepBytes, remove, lane);
}

Task WriteThread::Maintain(size_t bytes, StoreWork work, Lane* lane) {
  Job job{.maintain = &work, .bytes = bytes, .lane = lane};
  co_return co_await Submit(job);
}

Task WriteThread::Barrier(Lane* lane) {
  co_return co_await Maintain(
      0, [](storage::Store& /*store*/) { return OkStatus(); }, lane);
}

Task WriteThread::Submit(Job& job, std::chrono::milliseconds delay) {
  co_await Suspend([&](std::coroutine_handle<> waiter) {
    job.waiter = waiter;
    if (delay > 0ms && may_hold_) return Hold(job, delay);
    if (job.lane != nullptr && std::ranges::count(held_, job.lane, &Job::lane) != 0) ReleaseHeld();
    Enqueue(job);
  });
  co_return job.result;
}

void WriteThread::Hold(Job& job, std::chrono::milliseconds delay) {
  const auto due = std::chrono::steady_clock::now() + delay;
  if (held_.empty() || due < release_at_) {
    release_at_ = due;
    release_timer_.Start(delay, [this] { ReleaseHeld(); });
  }
  job.was_held = true;
  held_.push_back(&job);
  held_bytes_ += job.bytes;
  if (held_bytes_ >= kMaxHeldBytes || held_.size() >= kMaxHeldJobs) ReleaseHeld();
}

void WriteThread::ReleaseHeld() {
  release_timer_.Stop();
  held_bytes_ = 0;
  for (Job* job : std::exchange(held_, {})) Enqueue(*job);
}

void WriteThread::Enqueue(Job& job) {
  queue_.Add(&job, kJobCost + std::min(job.bytes, kGroupBytes), job.lane);
  // The thread is woken only after the loop has handled all pending input, so that one wakeup
  // serves many jobs.
  if (std::exchange(wake_is_due_, true)) return;
  loop_.Soon([this] {
    wake_is_due_ = false;
    queue_.WakeOne();
  });
}

void WriteThread::Run() {
  while (Job* const first = queue_.Pop()) {
    const bool bulk_in_a_hurry = RunGroup(first);
    if (!store_.IsCheckpointDue(bulk_in_a_hurry ? kHurriedCheckpointPages
                                                : storage::kCheckpointPages))
      continue;
    const auto is_urgent = [](const Job& next) { return next.is_urgent(); };
    if (Job* const urgent = bulk_in_a_hurry ? queue_.PopIf(is_urgent, 0us) : nullptr)
      RunGroup(urgent);
    if (const Status status = store_.Checkpoint(); !status.ok()) {
      LogSparingly(Severity::kError, Message(Annotate(status, "checkpoint")));
    }
  }
}

bool WriteThread::IsHurried(const Job& job) const {
  return job.bytes >= kSmallJobBytes && job.lane != urgent_lane_ &&
         std::chrono::steady_clock::now() < hurried_until_;
}

bool WriteThread::RunGroup(Job* first) {
  std::vector<Job*> group{first};
  if (first->maintain != nullptr) {
    first->result = (*first->maintain)(store_);
  } else {
    CommitGroup(group);
  }
  const bool hurried =
      std::ranges::any_of(group, [this](const Job* job) { return IsHurried(*job); });
  loop_.Post([group = std::move(group)] {
    for (const Job* job : group) job->waiter.resume();
  });
  return hurried;
}

void WriteThread::CommitGroup(std::vector<Job*>& group) {
  auto last_job_done = std::chrono::steady_clock::now();
  bool urgent = false;
  const Status committed = store_.Write([&](storage::Writer& writer) {
    size_t bytes = 0;
    for (Job* job = group.front();; group.push_back(job)) {
      job->result = (*job->write)(writer);
      bytes += job->bytes;
      urgent |= job->is_urgent();
      if (job->is_urgent()) urgent_lane_ = job->lane;
      if (bytes >= (IsHurried(*job) ? kHurriedGroupBytes : kGroupBytes) ||
          (group.size() >= sizer_.most() && !job->was_held))
        break;
      const auto may_join = [&](const Job& next) {
        return next.write != nullptr &&
               (!urgent || next.bytes < kSmallJobBytes || next.lane == job->lane);
      };
      job = queue_.PopIf(may_join, group.size() < sizer_.expected() ? kLinger : 0us);
      if (job == nullptr) break;
    }
    last_job_done = std::chrono::steady_clock::now();
  });
  if (urgent) hurried_until_ = last_job_done + kHurryFor;
  sizer_.NoteCommit(group.size() + queue_.size(), std::chrono::steady_clock::now() - last_job_done);
  if (committed.ok()) return;
  LogSparingly(Severity::kError, Message(committed));
  // Any one job may have caused the failure, so each is retried alone. Jobs that were refused run
  // again too, since they were checked against changes that have been rolled back.
  const bool worth_repeating = group.size() > 1 || absl::IsResourceExhausted(committed);
  for (Job* job : group) job->result = worth_repeating ? CommitAlone(*job) : committed;
}

Status WriteThread::CommitAlone(const Job& job) {
  Status result;
  const auto change = [&](storage::Writer& writer) { result = (*job.write)(writer); };
  Status committed = store_.Write(change);
  if (absl::IsResourceExhausted(committed)) committed = store_.Write(change);
  return committed.ok() ? result : committed;
}

}  // namespace exampled::daemon
