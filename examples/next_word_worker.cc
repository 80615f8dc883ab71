// A worker that turns a growing text log into next-word examples:
//
//   example_next_word_worker /var/lib/keyboard/typed.log
//
// It reads typed.log.N down to typed.log.1, and then typed.log. A token identifies its file by
// content, because rotation changes a file's name, and copytruncate changes its inode too.
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <exampled/worker.h>

namespace {

namespace fs = std::filesystem;

constexpr size_t kContextWords = 3;
// Anything longer is a pasted blob, not a word.
constexpr size_t kLongestWord = 64;

enum ErrorCode { kUnreadableLog = 1, kUnknownToken = 2 };

// Computes the FNV-1a hash. Pass the digest of the preceding bytes to continue from them.
constexpr uint64_t kEmptyDigest = 0xcbf29ce484222325;
uint64_t Digest(std::string_view bytes, uint64_t digest = kEmptyDigest) {
  for (const unsigned char byte : bytes) digest = (digest ^ byte) * 0x100000001b3;
  return digest;
}

// The point in the text log that a token encodes.
struct LogOffset {
  uint64_t file = 0;                 // Counts the files so far, which keeps tokens unique.
  uint64_t offset = 0;               // The byte offset of the end of the line.
  uint64_t word = 0;                 // The word's number in the line.
  uint64_t digest = kEmptyDigest;    // The digest of the file up to `offset`.
  uint64_t previous = kEmptyDigest;  // The previous file's digest, for files that begin alike.

  std::string Token() const {
    std::ostringstream out;
    out << file << ' ' << offset << ' ' << word << std::hex << ' ' << digest << ' ' << previous;
    return out.str();
  }

  bool Parse(const std::string& token) {
    std::istringstream(token) >> file >> offset >> word >> std::hex >> digest >> previous;
    return Token() == token;
  }
};

// The content of the text log and of its rotated files.
struct Log {
  // The whole lines of each file that has any, oldest first. A half-written line is left for later.
  std::vector<std::string> files;
  // This is set if the newest file begins with the whole of the one before it, which means that
  // copytruncate has copied the file but not yet truncated it.
  bool copying = false;

  uint64_t DigestBefore(size_t file) const { return Digest(file == 0 ? "" : files[file - 1]); }
};

// A directory entry. Comparing two listings shows whether the files were rotated in between.
struct Listed {
  fs::path path;
  ino_t inode;
  off_t rotated_size;

  bool operator==(const Listed&) const = default;
};

// Lists the files, oldest first. The key is a file's age, which is 0 for the live file.
std::map<unsigned, Listed, std::greater<>> List(const fs::path& live) {
  std::map<unsigned, Listed, std::greater<>> files;
  const std::string stem = live.filename().string() + ".";
  for (const fs::path& path : fs::directory_iterator(live.parent_path())) {
    const std::string name = path.filename();
    unsigned age = 0;
    const bool rotated = name.starts_with(stem) && absl::SimpleAtoi(name.substr(stem.size()), &age);
    if (struct stat info; (rotated || path == live) && ::stat(path.c_str(), &info) == 0) {
      files[rotated ? age + 1 : 0] = {path, info.st_ino, rotated ? info.st_size : 0};
    }
  }
  return files;
}

// Reads all the files into memory, and starts again if they were rotated meanwhile. Throws if a
// file cannot be read.
Log Load(const fs::path& live) {
  while (true) {
    const auto listed = List(live);
    Log log;
    std::optional<fs::path> unreadable;
    for (const auto& [age, file] : listed) {
      std::ifstream stream(file.path);
      if (!stream) unreadable = file.path;
      std::string text(std::istreambuf_iterator<char>(stream), {});
      text.erase(text.rfind('\n') + 1);
      if (text.empty()) continue;
      log.copying = age == 0 && !log.files.empty() && text.starts_with(log.files.back());
      log.files.push_back(std::move(text));
    }
    if (List(live) != listed) continue;
    if (unreadable) throw std::runtime_error("cannot read " + unreadable->string());
    return log;
  }
}

// Returns the number of the file in which to continue. If the file that `place` refers to is gone,
// it moves `place` to the start of the next one.
size_t Find(const Log& log, LogOffset& place) {
  std::optional<size_t> same_text;
  std::optional<size_t> same_previous;
  for (size_t i = 0; i < log.files.size(); ++i) {
    const std::string_view text = log.files[i];
    const bool holds =
        place.offset <= text.size() && Digest(text.substr(0, place.offset)) == place.digest;
    const bool follows = log.DigestBefore(i) == place.previous;
    if (holds && follows) return i;
    if (holds && !same_text) same_text = i;
    if (follows) same_previous = i;
  }
  if (same_text) return *same_text;
  const bool was_newest = log.DigestBefore(log.files.size()) == place.previous;
  const size_t next = was_newest ? log.files.size() : same_previous.value_or(0);
  place = {.file = place.file + 1, .previous = log.DigestBefore(next)};
  return next;
}

// Sends an example for each word after `place.word`.
bool SendLine(std::string_view line, LogOffset place,
              exampled::TrainingExamplesReceiver& receiver) {
  // Zeros fill the hole that copytruncate leaves under a writer that does not append.
  const absl::ByAnyChar spaces(absl::string_view(" \t\r\n\0", 5));
  std::vector<std::string> words = absl::StrSplit(std::string(line), spaces, absl::SkipEmpty());
  std::erase_if(words, [](const std::string& word) { return word.size() > kLongestWord; });
  while (++place.word < words.size()) {
    const size_t context = std::min<size_t>(place.word, kContextWords);
    const std::string example =
        exampled::ExampleBuilder()
            .BytesList("context", std::span(words).subspan(place.word - context, context))
            .Bytes("next", words[place.word])
            .Build();
    if (!receiver.Send({.example = example, .token = place.Token()}).ok()) return false;
  }
  return true;
}

bool SendFile(std::string_view text, LogOffset place,
              exampled::TrainingExamplesReceiver& receiver) {
  if (place.offset != 0) {
    const size_t begin = text.substr(0, place.offset - 1).rfind('\n') + 1;
    if (!SendLine(text.substr(begin, place.offset - begin), place, receiver)) return false;
  }
  place.word = 0;
  while (place.offset < text.size()) {
    const std::string_view rest = text.substr(place.offset);
    const std::string_view line = rest.substr(0, rest.find('\n') + 1);
    place.offset += line.size();
    place.digest = Digest(line, place.digest);
    if (!SendLine(line, place, receiver)) return false;
  }
  return true;
}

class NextWordWorker : public exampled::IsolatedWorker {
 public:
  absl::Status OnArguments(const std::vector<std::string>& arguments) override {
    if (arguments.size() != 1 || arguments[0].empty()) {
      return absl::InvalidArgumentError("give the path of one text log");
    }
    path_ = fs::absolute(arguments[0]).lexically_normal();
    return absl::OkStatus();
  }

  void OnTrainingExamples(const exampled::TrainingExamplesInput& input,
                          exampled::TrainingExamplesReceiver& receiver) override {
    LogOffset place;
    if (input.resumption_token && !place.Parse(*input.resumption_token)) {
      std::cerr << "the token is another worker's; `examplectl worker reset` starts afresh\n";
      return receiver.OnError(kUnknownToken);
    }
    Log log;
    try {
      log = Load(path_);
    } catch (const std::runtime_error& error) {
      std::cerr << error.what() << "\n";
      return receiver.OnError(kUnreadableLog);
    }
    for (size_t i = Find(log, place); i < log.files.size() - (log.copying ? 1 : 0); ++i) {
      if (!SendFile(log.files[i], place, receiver)) return;
      place = {.file = place.file + 1, .previous = Digest(log.files[i])};
    }
    receiver.OnResult();
  }

 private:
  fs::path path_;
};

}  // namespace

int main(int argc, char** argv) {
  NextWordWorker worker;
  return exampled::RunWorker(worker, argc, argv);
}
