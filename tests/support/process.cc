#include "tests/support/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <thread>

namespace exampled {

using namespace std::chrono_literals;

std::string Program(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

Process::Process(const std::vector<std::string>& arguments,
                 const std::vector<std::string>& environment) {
  std::signal(SIGPIPE, SIG_IGN);
  // No test may find the daemon or the configuration of whoever runs it.
  std::vector<std::string> words = {"env",
                                    "PATH=" + Program("") + ":" + std::getenv("PATH"),
                                    "HOME=" + files_.path(),
                                    "XDG_CONFIG_HOME=",
                                    "XDG_STATE_HOME=",
                                    "XDG_RUNTIME_DIR=",
                                    "EXAMPLED_SOCKET=" + files_.Path("none")};
  words.insert(words.end(), environment.begin(), environment.end());
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> argv(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();

  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) throw std::runtime_error("cannot make a pipe");
  const Descriptor in(ends[0]);
  input_ = Descriptor(ends[1]);
  const Descriptor out(::open(files_.Write("out", "").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  const Descriptor err(::open(files_.Write("err", "").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  pid_ = ::fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ != 0) return;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int signal : {SIGPIPE, SIGINT}) std::signal(signal, SIG_DFL);
  ::dup2(in.get(), STDIN_FILENO);
  ::dup2(out.get(), STDOUT_FILENO);
  ::dup2(err.get(), STDERR_FILENO);
  ::execv("/usr/bin/env", argv.data());
  ::_exit(127);
}

Process::~Process() {
  Signal(SIGKILL);
  Reap(0);
}

void Process::Write(std::string_view input) {
  for (ssize_t size = 0; !input.empty() && size >= 0;
       input.remove_prefix(std::max<ssize_t>(size, 0))) {
    size = ::write(input_.get(), input.data(), input.size());
  }
}

void Process::Signal(int signal) const {
  if (!status_) ::kill(pid_, signal);
}

bool Process::Reap(int options) {
  int status = 0;
  if (!status_ && ::waitpid(pid_, &status, options) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_.has_value();
}

bool Process::Running() { return !Reap(WNOHANG); }

Outcome Process::Wait() {
  input_ = {};
  while (!Reap(0)) {
  }
  return {*status_, out(), err()};
}

Outcome Run(const std::vector<std::string>& arguments, std::string_view input,
            const std::vector<std::string>& environment) {
  Process process(arguments, environment);
  process.Write(input);
  return process.Wait();
}

void WaitUntil(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("waited in vain");
    std::this_thread::sleep_for(2ms);
  }
}

std::vector<std::string> Lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

}  // namespace exampled
