#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/status.h"

namespace exampled::storage {

// A cap on the memory that views of indexes and priorities take together. Any thread may use it.
class IndexMemory {
 public:
  explicit IndexMemory(uint64_t limit) : limit_(limit) {}

  uint64_t limit() const { return limit_; }

  // One object's share of the memory, which goes back when it is destroyed.
  class Share {
   public:
    explicit Share(IndexMemory& memory) : memory_(memory) {}
    Share(const Share&) = delete;
    ~Share() { memory_.used_ -= bytes_; }

    // Returns RESOURCE_EXHAUSTED, and changes nothing, if the share cannot grow that large.
    Status Resize(size_t bytes);
    size_t bytes() const { return bytes_; }

   private:
    IndexMemory& memory_;
    size_t bytes_ = 0;
  };

 private:
  const uint64_t limit_;
  std::atomic<size_t> used_ = 0;
};

}  // namespace exampled::storage
