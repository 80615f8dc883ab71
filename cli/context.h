#pragma once

#include <unistd.h>

#include <string>
#include <string_view>

#include <exampled/client.h>

#include "cli/terminal.h"
#include "formats/output.h"
#include "proto/status.h"

namespace exampled::cli {

// What every command is given.
struct Context {
  ClientOptions options{.on_notice = Say};
  std::string collection;
  bool json = false;
  // If its reader leaves, as `head` does, the program ends quietly.
  Output out{STDOUT_FILENO, "standard output"};
  bool reader_left = false;
  bool wrong_call = false;

  StatusOr<Client> Connect() const { return Client::Connect(options); }

  Status PrintLine(std::string_view line) {
    RETURN_IF_ERROR(out.Write(line));
    return out.Write("\n");
  }

  // For options that cannot go together: the exit status becomes 2.
  Status WrongCall(std::string_view problem) {
    wrong_call = true;
    return InvalidArgument("{}", problem);
  }
};

}  // namespace exampled::cli
