#include "tests/faults/power_cuts.h"

#include <filesystem>

#include "tests/faults/workload.h"
#include "tests/support/files.h"

namespace exampled::storage {
namespace {

// Checks the files for the secret right after the step that purges it, before any later step can
// have stored it again.
Status CheckSecretIsGone(const Scratch& crash_image, size_t done) {
  if (done == 0 || Workload()[done - 1].name != kSecretIsGoneAfter) return OkStatus();
  for (const std::filesystem::path& file :
       std::filesystem::directory_iterator(crash_image.path())) {
    if (ReadFile(file).find(kSecret) != std::string::npos)
      return DataLoss("erased bytes are back in {}", file.filename().string());
  }
  return OkStatus();
}

Status Examine(const Scratch& crash_image, size_t done, bool under_way) {
  RETURN_IF_ERROR(CheckSecretIsGone(crash_image, done));
  ASSIGN_OR_RETURN(const OpenStore open, OpenStore::Open(crash_image.path()));
  const Facts facts = open.CollectFacts();
  const std::vector<std::string> wrong = Differences(facts, ExpectedFacts()[done]);
  if (!wrong.empty() && !(under_way && facts == ExpectedFacts()[done + 1]))
    return DataLoss("lost or wrong: {}", wrong.front());
  ASSIGN_OR_RETURN(const std::vector<std::string> problems, open.Problems());
  if (!problems.empty()) return DataLoss("{}", problems.front());
  if (done == Workload().size()) return OkStatus();
  RETURN_IF_ERROR(Workload()[done].run(open));
  return open.CollectFacts() == ExpectedFacts()[done + 1] ? OkStatus()
                                                          : DataLoss("it cannot go on");
}

}  // namespace

void PowerCuts::Cut(const Disk& disk, size_t done, bool under_way) {
  const Scratch crash_image;
  disk.WriteCrashImage(crash_image.path(), random);
  ++cuts;
  if (const Status status = Examine(crash_image, done, under_way); !status.ok())
    findings.push_back(fmt::format("after {} steps: {}", done, Message(status)));
}

}  // namespace exampled::storage
