#include "daemon/write_thread.h"

#include <vector>

#include "daemon/log.h"

namespace exampled::daemon {
namespace {

using namespace std::chrono_literals;

// A transaction takes no more work once it has this much, or has this many jobs: that bounds the
// wait of its first.
constexpr size_t kGroupBytes = 4 << 20;
constexpr size_t kGroupJobs = 1024;

// Clients that have just been answered tend to come straight back, and waiting this long for the
// next of them is cheaper than a commit of its own. A lone client never waits.
constexpr auto kLinger = 100us;

}  // namespace

struct WriteThread::Job {
  // One of the two.
  const WriteWork* write = nullptr;
  const StoreWork* maintain = nullptr;
  size_t bytes = 0;
  Status result;
  std::coroutine_handle<> waiter;
};

WriteThread::WriteThread(ipc::Loop& loop, storage::Store& store)
    : loop_(loop), store_(store), thread_([this] { Run(); }) {}

WriteThread::~WriteThread() {
  queue_.Close();
  thread_.join();
}

Task WriteThread::Write(size_t bytes, WriteWork work) {
  Job job{.write = &work, .bytes = bytes};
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
      loop_.Soon([this] { queue_.Push(std::exchange(arrived_, {})); });
    }
    arrived_.push_back(&job);
  });
  co_return job.result;
}

void WriteThread::Run() {
  // How many jobs were under way at the end of the last commit.
  size_t expected = 0;
  while (Job* const first = queue_.Pop()) {
    std::vector<Job*> group{first};
    if (first->maintain != nullptr) {
      first->result = (*first->maintain)(store_);
    } else {
      const Status committed = store_.Write([&](storage::Writer& writer) {
        size_t bytes = 0;
        for (Job* job = first;; group.push_back(job)) {
          job->result = (*job->write)(writer);
          bytes += job->bytes;
          if (bytes >= kGroupBytes || group.size() == kGroupJobs) return;
          job = queue_.PopIf([](const Job& next) { return next.write != nullptr; },
                             group.size() < expected ? kLinger : 0us);
          if (job == nullptr) return;
        }
      });
      if (!committed.ok()) {
        // Refusals too: they were judged against changes that are now undone.
        for (Job* job : group) job->result = committed;
        LogSparingly(Severity::kError, Message(committed));
      }
    }
    expected = group.size() + queue_.size();
    loop_.Post([group = std::move(group)] {
      for (const Job* job : group) job->waiter.resume();
    });
    if (const Status status = store_.CheckpointIfDue(); !status.ok()) {
      LogSparingly(Severity::kError, Message(Annotate(status, "checkpoint")));
    }
  }
}

}  // namespace exampled::daemon
