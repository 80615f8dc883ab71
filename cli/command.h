// Declaring commands and their options. It keeps CLI11, which is slow to compile, in one file.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "cli/context.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace exampled::cli {

// Takes an option's value. An error reads on from the option's name, and makes the call a wrong
// one.
using Parser = std::function<Status(const std::string&)>;

Parser Text(std::string& to);
Parser Number(std::optional<uint64_t>& to, uint64_t least = 0,
              uint64_t most = std::numeric_limits<uint64_t>::max());

// What the options are bound to must outlive the program's run.
class Command {
 public:
  using Action = std::function<Status(Context&)>;

  // Parses the arguments, runs the chosen command, and returns the exit status.
  static int Main(int argc, char** argv, const std::function<void(Command&)>& declare);

  Command Subcommand(const std::string& name, const std::string& summary);

  Command& Option(const std::string& name, const std::string& value_name, const Parser& parser,
                  const std::string& help);
  Command& Argument(const std::string& name, const Parser& parser, const std::string& help);
  Command& OptionalArgument(const std::string& name, const Parser& parser, const std::string& help);
  Command& Arguments(const std::string& name, std::vector<std::string>& to,
                     const std::string& help);
  Command& Flag(const std::string& name, bool& to, const std::string& help);

  // The usual first argument, and the usual last flag: see Context.
  Command& Collection();
  Command& Json();

  // Shown at the end of --help.
  Command& Details(const std::string& text);
  void Run(Action action);

 private:
  Command(CLI::App& app, Context& context, Action& chosen)
      : app_(app), context_(context), chosen_(chosen) {}
  CLI::Option* Add(const std::string& name, const Parser& parser, const std::string& help);

  CLI::App& app_;
  Context& context_;
  Action& chosen_;
};

}  // namespace exampled::cli
