// Functions that find, read and parse a saved_model.pb, and explain what is wrong with a bad one.
#pragma once

#include <string>
#include <string_view>

#include "base/status.h"
#include "formats/io/input.h"

namespace exampled {

namespace tf {
class SavedModel;
}  // namespace tf

// Opens a model's file, or the saved_model.pb in a folder, and buffers all of it. If the file does
// not start like a model, only its start is buffered.
StatusOr<Input> ReadModelFile(const std::string& path);

// Fails if the model has no graph or is over a limit. The caller adds the file's name to errors.
Status ParseModelFile(std::string_view bytes, tf::SavedModel& model);

}  // namespace exampled
