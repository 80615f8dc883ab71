#include <absl/strings/escaping.h>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/record_output.h"

namespace exampled::cli {
namespace {

struct Options {
  std::vector<std::string> tokens;
  bool base64 = false;
  bool skip_missing = false;
  RecordFormat format = RecordFormat::kJsonLines;
};

Status Run(Context& context, Options& options) {
  for (std::string& token : options.tokens) {
    if (const std::string text = token; options.base64 && !absl::Base64Unescape(text, &token)) {
      return context.UsageError(Quote(text) + " is not base64");
    }
  }
  ASSIGN_OR_RETURN(Client client, context.Connect());
  ASSIGN_OR_RETURN(const auto records, options.skip_missing
                                           ? client.GetExisting(context.collection, options.tokens)
                                           : client.Get(context.collection, options.tokens));
  if (const size_t skipped = options.tokens.size() - records.size(); skipped != 0)
    Say(fmt::format("skipped {} of records that are gone or unknown", Plural(skipped, "token")));
  return RecordOutput(context, options.format)
      .Write(std::vector<RecordView>(records.begin(), records.end()));
}

}  // namespace

void AddGet(Command& root) {
  static Options options;
  Command command =
      root.Subcommand("get", "Write out the records that tokens name")
          .Collection()
          .Arguments("TOKEN", options.tokens, "A producer's, or one that came with the record")
          .Flag("--b64", options.base64, "The tokens are given in base64")
          .Flag("--skip-missing", options.skip_missing,
                "Leave out records that are gone or unknown");
  AddFormat(command, options.format);
  command.Run([](Context& context) { return Run(context, options); });
}

}  // namespace exampled::cli
