#include "cli/import/paths.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include "base/text.h"
#include "cli/terminal.h"
#include "formats/tfrecord/shard_paths.h"
#include "formats/tfrecord/tfrecord.h"

namespace exampled::cli {
namespace {

namespace fs = std::filesystem;

using Paths = std::vector<std::string>;

// Hadoop and Spark start the names of their own files so, and Beam those of unfinished ones.
bool IsBookkeeping(const std::string& name) {
  return name.starts_with('.') || name.starts_with('_') || name.starts_with("beam-temp-");
}

StatusOr<Paths> ListFolder(const std::string& folder) {
  Paths files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code unknown;
    if (IsBookkeeping(entry->path().filename())) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(unknown) ||
               (entry->is_symlink(unknown) && !entry->exists(unknown))) {
      files.push_back(entry->path());
    }
  }
  if (error) return SystemError(error.value(), Printable(folder));
  std::ranges::sort(files);
  return files;
}

// How sure it is that a file holds data. Only the surest files of a folder are taken, so that its
// descriptions, label lists and licences are not.
enum class Certainty { kUnknownContent, kText, kJson, kNamedTable, kTfRecord };

Certainty CertaintyOf(const std::string& path, Input& input, FileFormat format) {
  std::string name = fs::path(path).filename();
  absl::AsciiStrToLower(&name);
  const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  if (format == FileFormat::kTfRecord) {
    const bool is_tfrecord = StartsWithTfRecordHeader(input.buffered()) ||
                             GuessCompression(input.buffered()) == Compression::kZlib ||
                             has(".tfrecord");
    return is_tfrecord ? Certainty::kTfRecord : Certainty::kUnknownContent;
  }
  if (has(".csv") || has(".tsv") || has(".jsonl") || has(".ndjson") || has("-of-") ||
      name.starts_with("part-"))
    return Certainty::kNamedTable;
  if (name.starts_with("readme") || name.starts_with("licen")) return Certainty::kUnknownContent;
  return format == FileFormat::kJson ? Certainty::kJson : Certainty::kText;
}

std::string SomeOf(const Paths& paths) {
  constexpr size_t kShown = 4;
  Paths shown;
  for (size_t i = 0; i < std::min(paths.size(), kShown); ++i) shown.push_back(Printable(paths[i]));
  return absl::StrJoin(shown, ", ") +
         (paths.size() > kShown ? fmt::format(" and {} more", Commas(paths.size() - kShown)) : "");
}

// Warns if a folder mixes sets of shards, as TFDS does its splits, or has values in its folders'
// names.
void WarnOfLayout(const std::string& folder, const Paths& files) {
  constexpr size_t kDigits = 5;
  std::map<std::string, uint64_t> sets;
  bool partitioned = false;
  for (const std::string& path : files) {
    partitioned |=
        fs::path(path.substr(folder.size())).parent_path().string().find('=') != std::string::npos;
    const size_t of = path.rfind("-of-");
    if (of == std::string::npos || of <= kDigits || path[of - kDigits - 1] != '-') continue;
    const std::string count = path.substr(of + 4, kDigits);
    if (count.size() != kDigits || !std::ranges::all_of(count, absl::ascii_isdigit)) continue;
    ++sets[fmt::format("{}@{}{}", path.substr(0, of - kDigits - 1), std::stoul(count),
                       path.substr(of + 4 + kDigits))];
  }
  Paths names;
  for (const auto& [name, files_found] : sets) {
    names.push_back(name);
    if (const auto shards = ExistingShardPaths(name); !shards.ok()) Say(Message(shards.status()));
  }
  if (names.size() > 1)
    Say(
        fmt::format("{} has several sets of shards, which all go into this collection. To keep "
                    "them apart, import each by its name: {}",
                    Printable(folder), SomeOf(names)));
  if (partitioned)
    Say(fmt::format("{} has folders named like NAME=VALUE; those values are not stored",
                    Printable(folder)));
}

StatusOr<Paths> DataFilesIn(const std::string& folder, std::optional<FileFormat> wanted,
                            const std::string& encoding) {
  ASSIGN_OR_RETURN(const Paths all, ListFolder(folder));
  std::map<Certainty, Paths> found;
  for (const std::string& path : all) {
    ASSIGN_OR_RETURN(Input input, Input::Open(path));
    ASSIGN_OR_RETURN(const FileFormat format, PrepareDataFile(input, std::nullopt, encoding));
    if (input.buffered().empty()) continue;
    found[wanted && wanted != format ? Certainty::kUnknownContent
                                     : CertaintyOf(path, input, format)]
        .push_back(path);
  }
  if (all.empty()) return NotFound("{} has no files to import", Printable(folder));
  if (found.empty()) return all;
  const Paths taken = std::move(found.extract(std::prev(found.end())).mapped());
  Paths others;
  for (const auto& [certainty, paths] : found)
    others.insert(others.end(), paths.begin(), paths.end());
  if (!others.empty())
    Say(fmt::format("left out {}, which can be imported by name: {}", Plural(others.size(), "file"),
                    SomeOf(others)));
  WarnOfLayout(folder, all);
  return taken;
}

}  // namespace

StatusOr<Paths> FindImportFiles(const Paths& arguments, std::optional<FileFormat> format,
                                const std::string& encoding) {
  Paths files;
  for (const std::string& argument : arguments) {
    std::error_code unknown;
    const bool is_folder = argument != "-" && fs::is_directory(argument, unknown);
    ASSIGN_OR_RETURN(const Paths found, is_folder ? DataFilesIn(argument, format, encoding)
                                                  : ExistingShardPaths(argument));
    for (const std::string& path : found) {
      if (path != "-" && ::access(path.c_str(), R_OK) != 0)
        return SystemError(errno, Printable(path));
      files.push_back(path);
    }
  }
  return files;
}

}  // namespace exampled::cli
