// A stand-in for a trainer. It writes each example to standard output. However the read ends, it
// saves its token in a file, and the next run resumes after that token.
//
// Usage: example_stream COLLECTION TOKEN_FILE
#include <fstream>
#include <iostream>
#include <string>

#include <exampled/client.h>

namespace {

absl::Status Stream(const std::string& collection, const std::string& token_file) {
  std::string token;
  std::getline(std::ifstream(token_file), token);

  // By default a reader waits for the daemon to come back. This one gives up, to show resumption.
  auto client = exampled::Client::Connect({.retry_for = std::chrono::seconds(0)});
  if (!client.ok()) return client.status();
  auto reader = client->Read(collection, {.after = token});
  if (!reader.ok()) return reader.status();

  int records = 0;
  for (const exampled::RecordView& record : *reader) {
    std::cout << *record.example;
    ++records;
  }
  if (!std::cout.flush() || !(std::ofstream(token_file) << reader->token() << std::endl)) {
    return absl::DataLossError("cannot write the examples or the token");
  }
  std::cerr << "received " << records << " examples; the last token is " << reader->token() << "\n";
  return reader->status();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: " << argv[0] << " COLLECTION TOKEN_FILE\n";
    return 2;
  }
  const absl::Status status = Stream(argv[1], argv[2]);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
