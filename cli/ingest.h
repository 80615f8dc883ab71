// What `import` and `append` share: stopping at a bad record or skipping it, and the report.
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

class Ingest {
 public:
  // Names a record for the user, from the position that it was added with. Any thread calls it.
  using Namer = std::function<std::string(std::string_view position)>;

  Ingest(Context& context, Client& client, bool skip_invalid)
      : context_(context), client_(client), skip_invalid_(skip_invalid) {}

  // Starts a source, which is anonymous if `source` is empty. Returns where it stood.
  StatusOr<std::string> Begin(const std::string& source, Namer namer);
  Status Add(const RecordView& record, std::string_view position);
  // For input that gave no record. The message names it.
  Status Reject(const Status& problem, std::string_view position);
  // Waits until the source's records are stored. `outcome` is how reading it ended.
  Status End(const Status& outcome);

  Status Report();

 private:
  void NoteSkipped(std::string_view problem);

  Context& context_;
  Client& client_;
  bool skip_invalid_;
  Namer namer_;
  AppendCounts counts_;
  std::atomic<int> skips_told_ = 0;
  // The bad record that ends the source: as the daemon saw it, or as this program did.
  std::string refused_;
  bool rejected_ = false;
  std::optional<Writer> writer_;
};

Status PrintCounts(Context& context, const AppendCounts& counts);

}  // namespace exampled::cli
