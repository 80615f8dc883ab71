#include "cli/command.h"

#include <CLI/CLI.hpp>
#include <absl/strings/numbers.h>

#include "base/names.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/interrupt.h"
#include "cli/terminal.h"

namespace exampled::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kUsageError = 2;

// Returns the full name of the command that was being parsed, such as "examplectl cursor list".
std::string FullName(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  return app.get_name() + (chosen.empty() ? "" : " " + FullName(*chosen.front()));
}

// Returns the arguments in reverse order, as CLI11 expects. CLI11 would split a file name or token
// such as "[a,b]" in two, so this appends a NUL, which no real argument can contain.
std::vector<std::string> ProtectBrackets(int argc, char** argv) {
  std::vector<std::string> arguments;
  for (int i = argc - 1; i > 0; --i) {
    if (arguments.emplace_back(argv[i]).starts_with('[')) arguments.back() += '\0';
  }
  return arguments;
}

std::string Unprotect(const std::string& value) { return value.substr(0, value.find('\0')); }

int ReportUsageError(const CLI::App& app, std::string_view problem) {
  Say(fmt::format("{}\nSee {} --help.", problem, FullName(app)));
  return kUsageError;
}

}  // namespace

Parser Text(std::string& to) {
  return [&to](const std::string& text) {
    to = text;
    return text.empty() ? InvalidArgument("must not be empty") : OkStatus();
  };
}

Parser FeatureName(std::string& to) {
  return [&to](const std::string& text) {
    return (to = text).empty() ? InvalidArgument("must name a feature") : OkStatus();
  };
}

Parser Decimal(double& to) {
  return [&to](const std::string& text) {
    if (absl::SimpleAtod(text, &to)) return OkStatus();
    return InvalidArgument("must be a number such as 0.5, not {}", Quote(text));
  };
}

Parser Number(std::optional<uint64_t>& to, uint64_t least, uint64_t most) {
  return [&to, least, most](const std::string& text) -> Status {
    ASSIGN_OR_RETURN(to, ParseWholeNumber(text, least, most));
    return OkStatus();
  };
}

int Command::Main(int argc, char** argv, const std::function<void(Command&)>& declare) {
  CLI::App app("Stores and reads training examples through the exampled daemon.", "examplectl");
  app.set_version_flag("--version", "examplectl " EXAMPLED_VERSION);
  // So that the program's own options may follow the command's name.
  app.fallthrough();
  Context context;
  Action chosen;
  Command root(app, context, chosen);
  root.Option("--socket", "PATH", Text(context.options.socket),
              "Default: $EXAMPLED_SOCKET, else your own daemon's, else the system's");
  root.Option(
      "--retry-for", "TIME",
      [&](const std::string& text) -> Status {
        ASSIGN_OR_RETURN(context.options.retry_for, ParseDuration(text));
        return OkStatus();
      },
      "How long to wait for a daemon that goes away. Default: 30s");
  declare(root);
  try {
    app.parse(ProtectBrackets(argc, argv));
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ValidationError& error) {
    return ReportUsageError(app, error.what());
  } catch (const CLI::ParseError& error) {
    const std::vector<std::string> unknown = app.remaining(true);
    return ReportUsageError(app, unknown.empty()
                                     ? Printable(error.what())
                                     : "did not expect " + Quote(Unprotect(unknown.front())));
  }
  if (!chosen) {
    fmt::print(stderr, "{}", app.help());
    return kUsageError;
  }
  Status status = chosen(context);
  if (status.ok()) status = context.out.Close();
  // A command that was told to stop need not say that it did.
  if (status.ok() || absl::IsCancelled(status)) Interrupt::Reraise();
  if (status.ok() || context.out.broken_pipe() || context.reader_left) return context.exit_status;
  if (context.usage_error) return ReportUsageError(app, Message(status));
  Say(Message(status));
  return kFailure;
}

Command Command::Subcommand(const std::string& name, const std::string& summary) {
  app_.require_subcommand(0, 1);
  return {*app_.add_subcommand(name, summary)->group("Commands")->footer(""), context_, chosen_};
}

CLI::Option* Command::Add(const std::string& name, const Parser& parser, const std::string& help) {
  const auto take = [name, parser](const std::string& text) {
    const Status status = parser(Unprotect(text));
    if (!status.ok()) throw CLI::ValidationError(fmt::format("{} {}", name, Message(status)));
  };
  return app_.add_option_function<std::string>(name, take, help)->type_name("");
}

Command& Command::Option(const std::string& name, const std::string& value_name,
                         const Parser& parser, const std::string& help) {
  Add(name, parser, help)->type_name(value_name);
  return *this;
}

Command& Command::RepeatedOption(const std::string& name, const std::string& value_name,
                                 const Parser& parser, const std::string& help) {
  Add(name, parser, help)->type_name(value_name)->trigger_on_parse();
  return *this;
}

Command& Command::Argument(const std::string& name, const Parser& parser, const std::string& help) {
  Add(name, parser, help)->required();
  return *this;
}

Command& Command::OptionalArgument(const std::string& name, const Parser& parser,
                                   const std::string& help) {
  Add(name, parser, help);
  return *this;
}

Command& Command::Arguments(const std::string& name, std::vector<std::string>& to,
                            const std::string& help) {
  app_.add_option(name, CLI::callback_t(), help)
      ->each([&to](const std::string& value) { to.push_back(Unprotect(value)); })
      ->allow_extra_args()
      ->expected(1, -1)
      ->type_name("")
      ->required();
  return *this;
}

Command& Command::Flag(const std::string& name, bool& to, const std::string& help) {
  app_.add_flag(name, to, help);
  return *this;
}

Command& Command::Collection() {
  return Argument(
      "COLLECTION",
      [&context = context_](const std::string& name) {
        context.collection = name;
        return CheckName("collection", name);
      },
      "The collection's name");
}

Command& Command::Json() { return Flag("--json", context_.json, "Report as one JSON document"); }

Command& Command::Details(const std::string& text) {
  app_.footer(text);
  return *this;
}

void Command::Run(Action action) {
  app_.callback([&chosen = chosen_, action = std::move(action)] { chosen = action; });
}

}  // namespace exampled::cli
