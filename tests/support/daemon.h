#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <exampled/client.h>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace exampled {

// A real daemon process, with a store and a socket of its own.
class TestDaemon {
 public:
  // `config` is the text of its configuration file.
  explicit TestDaemon(std::string_view config = "");
  // Fails the test if the daemon does not stop cleanly.
  ~TestDaemon();

  // Starts the daemon, and returns once it is answering. `wrapper` is a command to run it under,
  // such as `env` or `prlimit`.
  void Start(std::vector<std::string> wrapper = {});
  // Kills the daemon with SIGKILL.
  void Kill();
  void Restart();
  // Rewrites the configuration file, sends SIGHUP, and returns once the daemon has acted on it.
  void Reload(std::string_view config) const;
  // Stops the daemon with SIGTERM, and waits for it to exit.
  Outcome Stop();

  Client Connect(ClientOptions options = {}) const;
  // Runs examplectl.
  Outcome Ctl(std::vector<std::string> arguments, std::string_view input = {}) const;
  // Runs examplectl, requires it to succeed, and returns its output.
  std::string Out(std::vector<std::string> arguments, std::string_view input = {}) const;
  // Runs a line of bash, with pipefail, in the scratch folder.
  Outcome Shell(const std::string& line) const;
  std::vector<std::string> environment() const { return {"EXAMPLED_SOCKET=" + socket()}; }

  // Stores NumberedExample(n, padding) for each n in [begin, end).
  void Fill(std::string_view collection, int64_t begin, int64_t end, size_t padding = 0) const;

  // Returns a figure from the daemon's /proc/PID/status, such as "RssAnon", in bytes.
  int64_t Memory(std::string_view field) const;
  size_t OpenDescriptors() const;
  // Returns whether any file of the store holds these bytes.
  bool StoreHolds(std::string_view bytes) const;
  // Makes the daemon's writes fail beyond this size in any file, as on a full disk.
  void LimitFileSize(uint64_t bytes) const;

  std::string socket() const { return scratch.Path("socket"); }
  std::string state_dir() const { return scratch.Path("store"); }
  Process& process() const { return *process_; }

  Scratch scratch;

 private:
  std::unique_ptr<Process> process_;
};

// Returns an example whose feature "n" is `number`. Unless `padding` is 0, it also has a feature
// "padding" of that many bytes.
std::string NumberedExample(int64_t number, size_t padding = 0);
int64_t NumberOf(std::string_view example);
// Returns a valid example of exactly this size, which must be at least 64 bytes.
std::string ExampleOfSize(size_t bytes);

using Numbers = std::vector<int64_t>;
Numbers Sequence(int64_t begin, int64_t end);
Numbers Sorted(Numbers numbers);
Numbers operator+(Numbers first, const Numbers& second);

// The results of a read that ended without an error.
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
