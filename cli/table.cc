#include "cli/table.h"

#include <pwd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include <absl/time/time.h>

#include "base/text.h"

namespace exampled::cli {
namespace {

size_t Width(const std::string& text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

void Table::Add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = Printable(cell);
  cells.resize(alignment_.size());
  rows_.push_back(std::move(cells));
}

Status Table::Print(Output& out, bool fit) const {
  winsize terminal{};
  if (fit) ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal);
  std::vector<size_t> widths(alignment_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Width(row[i]));
  }
  for (const auto& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - Width(row[i]), ' ');
      line.append(alignment_[i] == 'r' ? padding + row[i] : row[i] + padding).append("  ");
    }
    line.erase(line.find_last_not_of(' ') + 1);
    if (terminal.ws_col != 0 && Width(line) > terminal.ws_col)
      line = fmt::format("{:.{}}…", line, terminal.ws_col - 1);
    RETURN_IF_ERROR(out.Write(line + '\n'));
  }
  return OkStatus();
}

std::string LocalTime(std::optional<Time> time) {
  if (!time) return "-";
  return absl::FormatTime("%Y-%m-%d %H:%M:%S", absl::FromChrono(*time), absl::LocalTimeZone());
}

void WriteTime(std::optional<Time> time, JsonWriter& json) {
  if (!time) {
    json.Null();
    return;
  }
  json.String(
      absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromChrono(*time), absl::UTCTimeZone()));
}

std::string UserName(uint32_t uid) {
  const passwd* user = ::getpwuid(uid);
  return user != nullptr ? user->pw_name : std::to_string(uid);
}

}  // namespace exampled::cli
