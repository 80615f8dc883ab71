#include "cli/commands/commands.h"
#include "formats/json/json_writer.h"
#include "formats/json/record_json.h"

namespace exampled::cli {
namespace {

// This many draws are held in memory at a time.
constexpr uint64_t kDrawsAtOnce = 1024;

struct Options {
  std::optional<uint64_t> draws;
  SampleOptions sample;
};

Status Run(Context& context, Options options) {
  ASSIGN_OR_RETURN(Client client, context.Connect());
  std::string line;
  for (uint64_t left = options.draws.value_or(0); left != 0;) {
    ASSIGN_OR_RETURN(
        const std::vector<SampledRecord> records,
        client.Sample(context.collection, std::min(left, kDrawsAtOnce), options.sample));
    for (const SampledRecord& record : records) {
      line.clear();
      AppendRecordJson({record.example, record.token, record.producer_token}, line);
      line.back() = ',';
      JsonWriter(line).Key("probability").Double(record.probability);
      RETURN_IF_ERROR(context.out.Write(line += "}\n"));
    }
    left -= records.size();
    if (options.sample.seed) *options.sample.seed += records.size();
  }
  return OkStatus();
}

}  // namespace

void AddSample(Command& root) {
  static Options options;
  root.Subcommand("sample", "Write out records that are drawn at random, with replacement")
      .Collection()
      .Argument("N", Number(options.draws, 1), "How many to draw")
      .Option("--priority-exponent", "A", Decimal(options.sample.priority_exponent),
              "Draw in proportion to each record's priority, raised to this power. Default: 0")
      .Option("--seed", "SEED", Number(options.sample.seed),
              "Draw the same again, as long as the records and priorities stay the same")
      .Details("Each line is a record, with the probability that it had of being drawn.")
      .Run([](Context& context) { return Run(context, options); });
}

}  // namespace exampled::cli
