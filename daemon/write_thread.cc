#include "daemon/write_thread.h"

#include <vector>

#include "daemon/log.h"

namespace exampled::daemon {
namespace {

using namespace std::chrono_literals;

// A transaction takes no more work once it has this much: that bounds the wait of its first.
constexpr size_t kGroupBytes = 4 << 20;
constexpr size_t kLargeJobBytes = 64 << 10;
// So that a crowd of small appends cannot starve a large one.
constexpr int kMostOvertaken = 64;
// For the next job, while GroupSize expects one.
constexpr auto kLinger = 100us;

}  // namespace

struct WriteThread::Job {
  static bool Overtakes(const Job& job, Job& last) {
    return job.client != nullptr && last.client != nullptr && job.client != last.client &&
           job.bytes < kLargeJobBytes && last.bytes >= kLargeJobBytes &&
           ++last.overtaken <= kMostOvertaken;
  }

  // One of the two.
  const WriteWork* write = nullptr;
  const StoreWork* maintain = nullptr;
  size_t bytes = 0;
  const void* client = nullptr;
  int overtaken = 0;
  Status result;
  std::coroutine_handle<> waiter;
};

WriteThread::WriteThread(ipc::Loop& loop, storage::Store& store)
    : loop_(loop), store_(store), thread_([this] { Run(); }) {}

WriteThread::~WriteThread() {
  queue_.Close();
  thread_.join();
}

Task WriteThread::Write(size_t bytes, WriteWork work, const void* client) {
  Job job{.write = &work, .bytes = bytes, .client = client};
  co_return co_await Submit(job);
}

Task WriteThread::Maintain(StoreWork work) {
  Job job{.maintain = &work};
  co_return co_await Submit(job);
}

Task WriteThread::Barrier() {
  co_return co_await Maintain([](storage::Store& /*store*/) { return OkStatus(); });
}

Task WriteThread::Submit(Job& job) {
  co_await Suspend([&](std::coroutine_handle<> waiter) {
    job.waiter = waiter;
    // Once the loop has read what there is, so that one wake-up serves for many jobs.
    if (arrived_.empty()) {
      loop_.Soon([this] { queue_.Push(std::exchange(arrived_, {}), Job::Overtakes); });
    }
    arrived_.push_back(&job);
  });
  co_return job.result;
}

void WriteThread::Run() {
  while (Job* const first = queue_.Pop()) {
    std::vector<Job*> group{first};
    if (first->maintain != nullptr) {
      first->result = (*first->maintain)(store_);
    } else {
      Commit(group);
    }
    loop_.Post([group = std::move(group)] {
      for (const Job* job : group) job->waiter.resume();
    });
    if (const Status status = store_.CheckpointIfDue(); !status.ok()) {
      LogSparingly(Severity::kError, Message(Annotate(status, "checkpoint")));
    }
  }
}

void WriteThread::Commit(std::vector<Job*>& group) {
  auto last_job_done = std::chrono::steady_clock::now();
  const Status committed = store_.Write([&](storage::Writer& writer) {
    size_t bytes = 0;
    for (Job* job = group.front();; group.push_back(job)) {
      job->result = (*job->write)(writer);
      bytes += job->bytes;
      if (bytes >= kGroupBytes || group.size() >= group_size_.most()) break;
      job = queue_.PopIf([](const Job& next) { return next.write != nullptr; },
                         group.size() < group_size_.expected() ? kLinger : 0us);
      if (job == nullptr) break;
    }
    last_job_done = std::chrono::steady_clock::now();
  });
  group_size_.NoteCommit(group.size() + queue_.size(),
                         std::chrono::steady_clock::now() - last_job_done);
  if (committed.ok()) return;
  // Refusals too: they were judged against changes that are now undone.
  for (Job* job : group) job->result = committed;
  LogSparingly(Severity::kError, Message(committed));
}

}  // namespace exampled::daemon
