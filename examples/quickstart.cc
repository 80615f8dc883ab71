// Stores three examples and reads them back.
#include <iostream>

#include <exampled/client.h>

namespace {

absl::Status Store(exampled::Client& client) {
  auto writer = client.NewWriter("clicks");
  if (!writer.ok()) return writer.status();
  for (int i = 0; i < 3; ++i) {
    auto record = exampled::TrainingExampleRecord::Builder()
                      .SetTrainingExample(exampled::ExampleBuilder().Int64("label", i).Build())
                      .SetResumptionToken("click-" + std::to_string(i))
                      .Build();
    if (!record.ok()) return record.status();
    if (auto status = writer->Append(*record); !status.ok()) return status;
  }
  return writer->Flush();
}

absl::Status Read(exampled::Client& client) {
  auto reader = client.Read("clicks", {.after = "click-0"});
  if (!reader.ok()) return reader.status();
  for (const exampled::RecordView& record : *reader) {
    auto example = exampled::ExampleView::Parse(*record.example);
    if (!example.ok()) return example.status();
    std::cout << record.token << " has label " << example->Int64("label").value_or(-1) << "\n";
  }
  return reader->status();
}

}  // namespace

int main() {
  auto client = exampled::Client::Connect();
  absl::Status status = client.status();
  if (status.ok()) status = Store(*client);
  if (status.ok()) status = Read(*client);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
