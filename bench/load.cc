// Usage: bench_load LOAD [NAME=VALUE]...   Prints the load's figures as a JSON object.
#include "bench/load.h"

#include <random>
#include <thread>

#include <exampled/example_builder.h>

#include "formats/json/json_writer.h"

namespace exampled::bench {

std::vector<std::string> MakeExamples(int64_t bytes) {
  std::mt19937 random(1);
  std::vector<std::string> examples;
  for (uint32_t i = 0; i < kBatch; ++i) {
    std::string noise(bytes, 0);
    for (char& byte : noise) byte = static_cast<char>(random());
    const auto build = [&] {
      return ExampleBuilder()
          .Int64("id", 1000 + i)
          .Int64("label", i % 10)
          .Float("weight", 0.5F)
          .Bytes("data", noise)
          .Build();
    };
    noise.resize(bytes - (build().size() - noise.size()));
    examples.push_back(build());
  }
  return examples;
}

void Touch(std::string_view record) {
  static thread_local volatile int sink = 0;
  int sum = 0;
  for (size_t i = 0; i < record.size(); i += 64) sum += record[i];
  sink = sink ^ sum;
}

Status InParallel(int64_t threads, const std::function<Status(int64_t)>& work) {
  std::vector<Status> results(threads);
  std::vector<std::thread> running;
  running.reserve(threads);
  for (int64_t i = 0; i < threads; ++i) running.emplace_back([&, i] { results[i] = work(i); });
  for (std::thread& thread : running) thread.join();
  for (const Status& result : results) RETURN_IF_ERROR(result);
  return OkStatus();
}

}  // namespace exampled::bench

int main(int argc, char** argv) {
  namespace bench = exampled::bench;
  bench::Loads loads = bench::ExampledLoads();
  loads.merge(bench::RedisLoads());
  loads.merge(bench::LmdbLoads());
  loads.merge(bench::MachineLoads());
  if (argc < 2 || !loads.contains(argv[1])) {
    fmt::print(stderr, "usage: bench_load LOAD [NAME=VALUE]...; scripts/bench runs them all\n");
    return 2;
  }
  bench::Arguments arguments;
  for (const std::string& word : std::vector<std::string>(argv + 2, argv + argc)) {
    arguments.values[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }
  const absl::StatusOr<bench::Figures> figures = loads[argv[1]](arguments);
  if (!figures.ok()) {
    fmt::print(stderr, "bench_load {}: {}\n", argv[1], exampled::Message(figures.status()));
    return 1;
  }
  std::string text;
  exampled::JsonWriter json(text);
  json.BeginObject();
  for (const auto& [name, value] : *figures) json.Key(name).Double(value);
  json.EndObject();
  fmt::print("{}\n", text);
  return 0;
}
