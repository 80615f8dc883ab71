// The client's calls for live sampling.
#include <algorithm>

#include <exampled/client.h>

#include "client/cpp/client_state.h"

namespace exampled {

StatusOr<std::vector<SampledRecord>> Client::Sample(std::string_view collection, size_t draws,
                                                    const SampleOptions& options) {
  wire::Request request;
  wire::Sample& sample = *request.mutable_sample();
  RETURN_IF_ERROR(SetTarget(collection, sample));
  sample.set_priority_exponent(options.priority_exponent);
  std::vector<SampledRecord> records;
  while (records.size() < draws) {
    sample.set_records(std::min(draws - records.size(), kMaxBatchRecords));
    if (options.seed) sample.set_seed(*options.seed + records.size());
    ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
    const wire::Draws& drawn = received.reply.batch().draws();
    if (received.records.empty() || std::ssize(received.records) != drawn.probabilities_size())
      return Internal("the daemon answered with no sample");
    for (int i = 0; const RecordView& record : received.records) {
      records.push_back({std::string(record.example.value_or("")), std::string(record.token),
                         std::string(record.producer_token), drawn.probabilities(i++),
                         drawn.population()});
    }
  }
  return records;
}

StatusOr<uint64_t> Client::SetPriorities(std::string_view collection,
                                         std::span<const std::string> tokens,
                                         std::span<const float> priorities) {
  wire::Request request;
  wire::SetPriorities& change = *request.mutable_set_priorities();
  RETURN_IF_ERROR(SetTarget(collection, change));
  for (const std::string& token : tokens) change.add_tokens(token);
  change.mutable_priorities()->Add(priorities.begin(), priorities.end());
  ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
  return received.reply.priorities_set().skipped();
}

}  // namespace exampled
