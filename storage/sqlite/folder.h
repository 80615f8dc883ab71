// The store's folder and the files in it.
#pragma once

#include <string>

#include "base/descriptor.h"
#include "base/status.h"

namespace exampled::storage {

// Makes the folder if need be, keeps other processes out for as long as the descriptor is open, and
// clears away any draft.
StatusOr<Descriptor> LockFolder(const std::string& folder);

std::string DatabasePath(const std::string& folder);

// A database that is being built to replace the store's.
std::string DraftPath(const std::string& folder);
void RemoveDraft(const std::string& folder);
// Both databases must be closed.
Status AdoptDraft(const std::string& folder);

}  // namespace exampled::storage
