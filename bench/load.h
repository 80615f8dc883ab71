// The benchmark's loads. A load is one measurement, made by one process. run.py starts these
// processes and combines their figures.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace exampled::bench {

// Every system moves its records in batches of this many.
inline constexpr uint32_t kBatch = 256;

// The NAME=VALUE arguments from the command line.
struct Arguments {
  std::string Text(const std::string& name) const {
    return values.contains(name) ? values.at(name) : "";
  }
  int64_t Number(const std::string& name, int64_t fallback = 0) const {
    return values.contains(name) ? std::stoll(values.at(name)) : fallback;
  }

  std::map<std::string, std::string> values;
};

using Figures = std::map<std::string, double>;
using Loads = std::map<std::string, std::function<StatusOr<Figures>(const Arguments&)>>;

Loads ExampledLoads();
Loads RedisLoads();
Loads LmdbLoads();
Loads MachineLoads();

// A timer that starts when it is constructed.
class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  Figures Rate(int64_t records) const {
    return {{"rate", static_cast<double>(records) / seconds()}, {"records", records}};
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Returns a batch of distinct, valid examples of about `bytes` each. Each has three small features,
// and one of random bytes.
std::vector<std::string> MakeExamples(int64_t bytes);

// Reads a byte of each cache line, as any real consumer would.
void Touch(std::string_view record);

// Runs `work(i)` on each of `threads` threads. Returns the first error.
Status InParallel(int64_t threads, const std::function<Status(int64_t)>& work);

}  // namespace exampled::bench
