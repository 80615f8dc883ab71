// A small workload that makes every kind of change to a store, and a way to observe the results.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "storage/store.h"

namespace exampled::storage {

// A map of all that users can find out about the store, by name. An error appears as "error: " and
// its code.
using Facts = std::map<std::string, std::string>;

// Returns the names of the facts that differ.
std::vector<std::string> Differences(const Facts& first, const Facts& second);

// An open store with one reader.
struct OpenStore {
  // Opens the store with a clock that stands still.
  static StatusOr<OpenStore> Open(const std::string& folder);

  // Collects the facts. Some need a write transaction, and are errors if the store refuses that.
  Facts CollectFacts() const;
  // Returns the problems that `examplectl check` would report.
  StatusOr<std::vector<std::string>> Problems() const;

  std::unique_ptr<Store> store;
  std::unique_ptr<Reader> reader;
};

// One step of the workload. It changes the facts all at once or not at all, and it is idempotent.
struct Step {
  std::string name;
  std::function<Status(const OpenStore&)> run;
};
const std::vector<Step>& Workload();

// Returns the facts of a sound store before each step, and after the last.
const std::vector<Facts>& ExpectedFacts();

// kSecret is in the records that the workload erases. It must be gone from the files once the step
// named kSecretIsGoneAfter is done.
inline constexpr char kSecret[] = "a secret";
inline constexpr char kSecretIsGoneAfter[] = "scrub after erasing";

}  // namespace exampled::storage
