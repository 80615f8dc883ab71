// Finding a model's file, and saying what is wrong with one that cannot be parsed.
#pragma once

#include <string>
#include <string_view>

#include "formats/input.h"
#include "proto/status.h"

namespace exampled {

namespace tf {
class SavedModel;
}  // namespace tf

// The file, or the saved_model.pb of a folder, with all of its content buffered; or only its
// start, if that is no model's.
StatusOr<Input> ReadModelFile(const std::string& path);

// Fails unless there is a graph and the limits are kept. Messages follow the file's name.
Status ParseModelFile(std::string_view bytes, tf::SavedModel& model);

}  // namespace exampled
