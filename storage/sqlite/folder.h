// The store's folder and the files in it.
#pragma once

#include <string>

#include "base/descriptor.h"
#include "base/status.h"

namespace exampled::storage {

// Creates the folder if necessary, locks other processes out for as long as the descriptor is open,
// and deletes any draft.
StatusOr<Descriptor> LockFolder(const std::string& folder);

std::string DatabasePath(const std::string& folder);

// A draft is a database that is being built to replace the store's.
std::string DraftPath(const std::string& folder);
void RemoveDraft(const std::string& folder);
// Replaces the store's database with the draft. Both databases must be closed.
Status AdoptDraft(const std::string& folder);

}  // namespace exampled::storage
