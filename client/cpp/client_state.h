// The private state of a Client, and the helpers that its source files share to build requests.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include <exampled/client.h>

#include "base/names.h"
#include "client/cpp/channel.h"
#include "client/cpp/messages.h"

namespace exampled {

// A client's connection, and its source for each collection that it has appended to.
struct Client::State {
  // The anonymous source behind Client::Append, for one collection.
  struct AnonymousSource {
    wire::Append header;
    wire::AppendCounts counts;
  };

  StatusOr<AppendCounts> Append(std::string_view collection, std::span<const RecordView> records,
                                bool replace);
  StatusOr<std::vector<TrainingExampleRecord>> Get(std::string_view collection,
                                                   std::span<const std::string> tokens,
                                                   bool skip_missing);

  // Adds an ordering to a selection, if the daemon knows of those.
  Status AddOrdering(const Ordering& ordering, wire::Selection& selection) const {
    RETURN_IF_ERROR(ToWire(ordering, selection));
    return selection.has_ordering() ? channel.RequireOrderings() : OkStatus();
  }

  Channel channel;
  std::map<std::string, AnonymousSource, std::less<>> sources;
};

// Checks the collection's name and sets it in the request. The overload below adds a selection.
template <typename Request>
Status SetTarget(std::string_view collection, Request& request) {
  RETURN_IF_ERROR(CheckName("collection", collection));
  request.set_collection(std::string(collection));
  return OkStatus();
}

template <typename Request>
Status SetTarget(std::string_view collection, const Selection& selection, Request& request) {
  RETURN_IF_ERROR(SetTarget(collection, request));
  return ToWire(selection, *request.mutable_selection());
}

// Fills in a Read request. `Options` is ReadOptions or TensorOptions.
template <typename Options>
Status MakeRead(std::string_view collection, const Selection& selection, const Options& options,
                const Ordering& ordering, wire::Read& read) {
  RETURN_IF_ERROR(ToWire(ordering, *read.mutable_selection()));
  read.set_batch_records(options.batch_records);
  if (options.limit) read.set_limit(*options.limit);
  read.set_refresh(options.refresh);
  read.set_min_records(options.min_records);
  return SetTarget(collection, selection, read);
}

}  // namespace exampled
