// A store's life in small: every kind of change, and a way to see all that comes of them.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "storage/store.h"

namespace exampled::storage {

// All that users can find out about the store, by name. An error stands as "error: " and its code.
using Facts = std::map<std::string, std::string>;

// The names of the facts that differ.
std::vector<std::string> Differences(const Facts& first, const Facts& second);

struct OpenStore {
  // With a clock that stands still.
  static StatusOr<OpenStore> Open(const std::string& folder);

  // Some facts take a writing transaction. If the store refuses that, they are errors.
  Facts Look() const;
  // What `examplectl check` would report.
  StatusOr<std::vector<std::string>> Problems() const;

  std::unique_ptr<Store> store;
  std::unique_ptr<Reader> reader;
};

// Changes the facts all at once, or not at all. Doing it again changes nothing.
struct Step {
  std::string name;
  std::function<Status(const OpenStore&)> run;
};
const std::vector<Step>& Workload();

// The facts of a sound store before each step, and after the last.
const std::vector<Facts>& ExpectedFacts();

// It is in the records that the workload erases, and not in the files once this step is done.
inline constexpr char kSecret[] = "a secret";
inline constexpr char kSecretIsGoneAfter[] = "scrub after erasing";

}  // namespace exampled::storage
