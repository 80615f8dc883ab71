// Helpers that run real programs as a user would.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "tests/support/files.h"

namespace exampled {

// The result of a process that has ended.
struct Outcome {
  // The exit status, or 128 plus the signal that ended it.
  int status = 0;
  std::string out;
  std::string err;
};

// A child process. It is killed if it is still running when this object is destroyed or the test
// dies.
class Process {
 public:
  // The built programs are first in its PATH. `environment` has entries like "NAME=value".
  explicit Process(const std::vector<std::string>& arguments,
                   const std::vector<std::string>& environment = {});
  Process(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void Write(std::string_view input);
  void Signal(int signal) const;
  bool Running();
  // Closes the process's standard input, and waits for it to exit.
  Outcome Wait();

  // These return what the process has written so far.
  std::string out() const { return ReadFile(files_.Path("out")); }
  std::string err() const { return ReadFile(files_.Path("err")); }

 private:
  bool Reap(int options);

  Scratch files_;
  Descriptor input_;
  pid_t pid_;
  std::optional<int> status_;
};

Outcome Run(const std::vector<std::string>& arguments, std::string_view input = {},
            const std::vector<std::string>& environment = {});

// Returns the path of one of the built programs.
std::string Program(std::string_view name);

// Polls until the condition holds, and fails the test if that takes more than a minute.
void WaitUntil(const std::function<bool()>& condition);

std::vector<std::string> Lines(const std::string& text);

}  // namespace exampled
