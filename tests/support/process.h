// Real programs, run as a user would run them.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "tests/support/files.h"

namespace exampled {

struct Outcome {
  // The exit status, or 128 plus the signal that ended it.
  int status = 0;
  std::string out;
  std::string err;
};

// Killed if it is still running at the end, or if the test dies.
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
  // Closes its input first.
  Outcome Wait();

  // So far.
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

// The path of one of the built programs.
std::string Program(std::string_view name);

// Ends the test if the condition has not come about after a minute.
void WaitUntil(const std::function<bool()>& condition);

std::vector<std::string> Lines(const std::string& text);

}  // namespace exampled
