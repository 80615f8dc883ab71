#pragma once

#include <unistd.h>

#include <string>
#include <string_view>

#include <exampled/client.h>

#include "base/message_declarations.h"
#include "base/status.h"
#include "cli/terminal.h"
#include "formats/io/output.h"

namespace exampled::cli {

// The state that every command receives: the common options and standard output.
struct Context {
  ClientOptions options{.on_notice = Say};
  std::string collection;
  bool json = false;
  // Standard output. If its reader closes the pipe, as `head` does, the program exits quietly.
  Output out{STDOUT_FILENO, "standard output"};
  bool reader_left = false;
  bool usage_error = false;
  // The exit status of a command that returns no error.
  int exit_status = 0;

  StatusOr<Client> Connect() const { return Client::Connect(options); }
  // Connects a client whose long requests show their progress on a terminal, after `verb`.
  StatusOr<Client> ConnectWithProgress(const std::string& verb) const;
  // Makes a request whose reply has more than the client library passes on.
  StatusOr<wire::Reply> Call(wire::Request& request) const;

  Status PrintLine(std::string_view line) {
    RETURN_IF_ERROR(out.Write(line));
    return out.Write("\n");
  }

  // Returns an error for options that cannot be combined, and makes the exit status 2.
  Status UsageError(std::string_view problem) {
    usage_error = true;
    return InvalidArgument("{}", problem);
  }
};

}  // namespace exampled::cli
