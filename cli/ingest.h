// The code that the `import` and `append` commands share.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <exampled/client.h>

#include "cli/context.h"
#include "cli/terminal.h"

namespace exampled::cli {

// Writes the records of one or more sources to a collection. It stops at an invalid record or skips
// it, and reports the totals. Call Begin and End around each source.
class Ingest {
 public:
  // A function that names a record for the user, given the source offset (`offset`) that the
  // record was added with. It may be called on any thread.
  using Namer = std::function<std::string(std::string_view offset)>;

  // With `replace`, each record corrects the stored one that its token names.
  Ingest(Context& context, Client& client, bool skip_invalid, bool replace = false)
      : context_(context), client_(client), skip_invalid_(skip_invalid), replace_(replace) {}

  // Starts a source, which is anonymous if `source` is empty. Returns the source's stored offset.
  StatusOr<std::string> Begin(const std::string& source, Namer namer);
  Status Add(const RecordView& record, std::string_view offset);
  // Handles input that could not be made into a record: skips it, or returns `problem`. The message
  // of `problem` must name that input.
  Status Reject(const Status& problem, std::string_view offset);
  // Waits until the source's records are stored. `outcome` is the result of reading the input.
  Status End(const Status& outcome);

  Status Report();

 private:
  void NoteSkipped(std::string_view problem);

  Context& context_;
  Client& client_;
  bool skip_invalid_;
  bool replace_;
  Namer namer_;
  AppendCounts counts_;
  std::atomic<int> skips_reported_ = 0;
  // These say whether an invalid record ended the source. `refused_` is the message if the daemon
  // refused the record, and `rejected_` is set if this program did.
  std::string refused_;
  bool rejected_ = false;
  std::optional<Writer> writer_;
};

Status PrintCounts(Context& context, const AppendCounts& counts);

}  // namespace exampled::cli
