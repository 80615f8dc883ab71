// The database's file, mapped into memory for random reads, which then need no system call.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace exampled::storage {

// One read-only mapping of the file. Its bytes can change at any time, so copy them before you
// verify them.
//
// Touching a page that the disk cannot read, or that is past the end of the file, raises SIGBUS. In
// a thread that has called Guard(), the whole mapping then turns into zeros, which pass no
// checksum. The reader falls back on SQLite, which reports the error.
class Mapping {
 public:
  Mapping(const char* bytes, size_t size) : bytes_(bytes, size) {}
  Mapping(const Mapping&) = delete;
  ~Mapping();

  // It may be longer than the file.
  std::string_view bytes() const { return bytes_; }
  bool spoiled() const { return spoiled_; }

  // Makes this the mapping, if any, in which the calling thread survives SIGBUS.
  static void Guard(Mapping* mapping);
  // Has the kernel start reading these bytes from the disk, unless it has them.
  void StartLoading(uint64_t offset, size_t size) const;

 private:
  static void OnBusError(int signal, siginfo_t* info, void* context);

  const std::string_view bytes_;
  std::atomic<bool> spoiled_ = false;
};

// The keeper of the file's current Mapping. Any thread may use it.
class FileMap {
 public:
  // This object must outlive every connection, because closing any descriptor of the database file
  // drops SQLite's locks on it.
  explicit FileMap(std::string path) : path_(std::move(path)) {}

  // Returns a mapping of the whole file as it is now, or null if there is no room for one.
  std::shared_ptr<Mapping> Current();
  // Lets the mapping go, with its page tables, once no reader is using it.
  void Release();

 private:
  const std::string path_;
  std::mutex mutex_;
  Descriptor file_;
  std::shared_ptr<Mapping> mapping_;
};

}  // namespace exampled::storage
