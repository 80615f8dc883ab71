#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <exampled/client.h>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace exampled {

// The real daemon, with a store and a socket of its own.
class TestDaemon {
 public:
  // `config` is the text of its configuration file.
  explicit TestDaemon(std::string_view config = "");
  // Fails the test if the daemon does not stop cleanly.
  ~TestDaemon();

  // Returns once it is answering.
  // `wrapper` is a command that runs the daemon's, such as `env` or `prlimit`.
  void Start(std::vector<std::string> wrapper = {});
  // With SIGKILL.
  void Kill();
  void Restart();
  // Rewrites its configuration, and returns once it has acted on SIGHUP.
  void Reload(std::string_view config) const;
  // With SIGTERM.
  Outcome Stop();

  Client Connect(ClientOptions options = {}) const;
  // Runs examplectl.
  Outcome Ctl(std::vector<std::string> arguments, std::string_view input = {}) const;
  // The same for a call that must succeed; returns its output.
  std::string Out(std::vector<std::string> arguments, std::string_view input = {}) const;
  // Runs a line of bash, with pipefail, in the scratch folder.
  Outcome Shell(const std::string& line) const;
  std::vector<std::string> environment() const { return {"EXAMPLED_SOCKET=" + socket()}; }

  // Stores NumberedExample(begin) and so on, without `end`.
  void Fill(std::string_view collection, int64_t begin, int64_t end, size_t padding = 0) const;

  // A figure from the daemon's /proc/PID/status, such as "RssAnon", in bytes.
  int64_t Memory(std::string_view field) const;
  size_t OpenDescriptors() const;
  // Whether any file of the store holds these bytes.
  bool StoreHolds(std::string_view bytes) const;
  // Makes the daemon's writes past this offset in any file fail, as on a full disk.
  void LimitFileSize(uint64_t bytes) const;

  std::string socket() const { return scratch.Path("socket"); }
  std::string state_dir() const { return scratch.Path("store"); }
  Process& process() const { return *process_; }

  Scratch scratch;

 private:
  std::unique_ptr<Process> process_;
};

// Has the feature "n", and "padding" if that is not 0.
std::string NumberedExample(int64_t number, size_t padding = 0);
int64_t NumberOf(std::string_view example);
// A valid example of exactly this size, from 64 bytes up.
std::string ExampleOfSize(size_t bytes);

using Numbers = std::vector<int64_t>;
Numbers Sequence(int64_t begin, int64_t end);
Numbers Sorted(Numbers numbers);
Numbers operator+(Numbers first, const Numbers& second);

// What a read gave, which must have ended without an error.
struct Delivered {
  Numbers numbers;
  std::vector<std::string> tokens;
  std::string last_token;
  uint64_t missed = 0;
};
Delivered Drain(Reader& reader);
Delivered ReadAll(Client& client, std::string_view collection, const Selection& selection = {},
                  const ReadOptions& options = {});

}  // namespace exampled
