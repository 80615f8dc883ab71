// The interface for declaring examplectl's commands and their options. It wraps CLI11, which is
// slow to compile, so that only command.cc includes that library.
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

// A function that parses and stores an option's value. An error is reported as a usage error, and
// its message continues a sentence that starts with the option's name.
using Parser = std::function<Status(const std::string&)>;

Parser Text(std::string& to);
Parser FeatureName(std::string& to);
Parser Decimal(double& to);
Parser Number(std::optional<uint64_t>& to, uint64_t least = 0,
              uint64_t most = std::numeric_limits<uint64_t>::max());

// A builder for one command and its options. The variables that the options are bound to must live
// until Main returns.
class Command {
 public:
  using Action = std::function<Status(Context&)>;

  // Parses the arguments, runs the chosen command, and returns the exit status.
  static int Main(int argc, char** argv, const std::function<void(Command&)>& declare);

  Command Subcommand(const std::string& name, const std::string& summary);

  Command& Option(const std::string& name, const std::string& value_name, const Parser& parser,
                  const std::string& help);
  // The parser is called each time that the option is given.
  Command& RepeatedOption(const std::string& name, const std::string& value_name,
                          const Parser& parser, const std::string& help);
  Command& Argument(const std::string& name, const Parser& parser, const std::string& help);
  Command& OptionalArgument(const std::string& name, const Parser& parser, const std::string& help);
  Command& Arguments(const std::string& name, std::vector<std::string>& to,
                     const std::string& help);
  Command& Flag(const std::string& name, bool& to, const std::string& help);

  // These add the COLLECTION argument and the --json flag, whose values go into the Context.
  Command& Collection();
  Command& Json();

  // Sets the text that is shown at the end of --help.
  Command& Details(const std::string& text);
  // Sets the action that Main runs if the user chooses this command.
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
