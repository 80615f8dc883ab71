#include "formats/tfrecord/tfrecord.h"

#include <array>
#include <bit>

#include "base/bytes.h"
#include "base/crc32c.h"
#include "base/text.h"
#include "formats/tfrecord/file_kind.h"

namespace exampled {
namespace {

constexpr size_t kRecordLengthBytes = sizeof(uint64_t);
constexpr size_t kCrcBytes = sizeof(uint32_t);
constexpr size_t kHeaderBytes = kRecordLengthBytes + kCrcBytes;

uint32_t MaskedCrc(std::string_view bytes) { return std::rotr(Crc32c(bytes), 15) + 0xa282ead8; }

std::array<char, kHeaderBytes> Header(uint64_t length) {
  std::array<char, kHeaderBytes> header;
  Put(length, header.data());
  Put(MaskedCrc({header.data(), kRecordLengthBytes}), header.data() + kRecordLengthBytes);
  return header;
}

// Returns whether bytes that fail the header's checksum may still be a truncated or damaged header.
// In a real one, the upper half of the length is zero.
bool ResemblesHeader(std::string_view start) {
  return start.size() < kHeaderBytes || Load<uint32_t>(start.data() + 4) == 0;
}

}  // namespace

bool StartsWithTfRecordHeader(std::string_view bytes) {
  return bytes.size() >= kHeaderBytes && MaskedCrc({bytes.data(), kRecordLengthBytes}) ==
                                             Load<uint32_t>(bytes.data() + kRecordLengthBytes);
}

StatusOr<TfRecordReader> TfRecordReader::Open(Input input, size_t max_record_bytes,
                                              size_t allowance) {
  TfRecordReader reader(std::move(input), max_record_bytes);
  reader.allowance_ = allowance;
  RETURN_IF_ERROR(reader.Recognize());
  return reader;
}

Status TfRecordReader::Recognize() {
  RETURN_IF_ERROR(Annotate(input_.Fill(kHeaderBytes).status(), Location()));
  const std::string_view start = input_.buffered();
  // The checksum is tried first, because some lengths look like the start of gzip or zlib.
  if (start.empty() || StartsWithTfRecordHeader(start)) return OkStatus();

  const bool inflated = compression_ != Compression::kNone;
  const Compression guess = GuessCompression(start);
  std::string_view kind = guess == Compression::kGzip ? "" : GuessFileKind(start);
  if (guess != Compression::kNone && !inflated) {
    compression_ = guess;
    input_.DecodeWith(MakeInflater(guess));
    // Text can start like zlib, and short zlib data can look like text, so try decompressing it.
    if (kind.empty() || input_.Fill(kHeaderBytes).ok()) return Recognize();
  } else if (guess != Compression::kNone && kind.empty()) {
    kind = "compressed again; decompress it once";
  }
  if (!kind.empty()) {
    return InvalidArgument("{} is not a TFRecord file: {}it seems to be {}", input_.name(),
                           inflated ? "once decompressed, " : "", kind);
  }
  if (ResemblesHeader(start)) return OkStatus();  // Next() reports the damage.
  return InvalidArgument("{} is not a TFRecord file, or its first bytes are damaged",
                         input_.name());
}

bool TfRecordReader::Next() {
  if (!status_.ok()) return false;
  if (!record_.problem.ok()) record_.problem = OkStatus();
  record_.data = {};
  record_.index = next_index_;
  record_.offset = input_.offset();
  if (input_.buffered().empty()) {
    const StatusOr<bool> more = input_.Fill(1);
    if (!more.ok()) return Check(more);
    if (!*more) return false;
  }
  if (!Need(kHeaderBytes)) return false;
  if (!StartsWithTfRecordHeader(input_.buffered())) {
    status_ =
        DataLoss("{} has a damaged length, so the records after it cannot be found", Location());
    return false;
  }
  record_.length = Load<uint64_t>(input_.buffered().data());
  input_.Consume(kHeaderBytes);
  ++next_index_;
  if (record_.length > max_record_bytes_ + allowance_) return SkipOversized();

  if (!Need(record_.length + kCrcBytes)) return false;
  const std::string_view data(input_.buffered().data(), record_.length);
  record_.crc = Load<uint32_t>(data.data() + data.size());
  input_.Consume(data.size() + kCrcBytes);
  if (MaskedCrc(data) == record_.crc) {
    record_.data = data;
  } else {
    record_.problem = DataLoss("{} is damaged: its checksum does not match", Location());
  }
  return true;
}

bool TfRecordReader::SkipOversized() {
  if (record_.length > kMaxSkippedRecordBytes) {
    status_ = InvalidArgument("{} claims {} bytes; the limit is {}, and none over {} is skipped",
                              Location(), Commas(record_.length), Commas(max_record_bytes_),
                              ByteSize(kMaxSkippedRecordBytes));
    return false;
  }
  if (!Check(input_.Skip(record_.length)) || !Need(kCrcBytes)) return false;
  record_.crc = Load<uint32_t>(input_.buffered().data());
  input_.Consume(kCrcBytes);
  record_.problem = InvalidArgument("{} is {} bytes; the limit is {}", Location(),
                                    Commas(record_.length), Commas(max_record_bytes_));
  return true;
}

bool TfRecordReader::Check(const StatusOr<bool>& arrived) {
  if (!arrived.ok()) {
    status_ = Annotate(arrived.status(), Location());
  } else if (!*arrived) {
    const uint64_t present = input_.offset() + input_.buffered().size() - record_.offset;
    status_ =
        DataLoss("{} is cut short: the file ends {} into it", Location(), Plural(present, "byte"));
  }
  return status_.ok();
}

std::string TfRecordReader::Location() const {
  return TfRecordLocation(input_.name(), record_.index, record_.offset, input_.is_decoded());
}

std::string TfRecordLocation(std::string_view file, uint64_t index, uint64_t offset,
                             bool compressed) {
  return fmt::format("{}: record {} at {}byte {}", file, Commas(index),
                     compressed ? "decompressed " : "", Commas(offset));
}

void AppendTfRecord(std::string_view data, std::string& to) {
  to.append(Header(data.size()).data(), kHeaderBytes).append(data);
  AppendFixed(MaskedCrc(data), to);
}

Status WriteTfRecord(std::string_view data, Output& to) {
  std::array<char, kCrcBytes> crc;
  Put(MaskedCrc(data), crc.data());
  RETURN_IF_ERROR(to.Write({Header(data.size()).data(), kHeaderBytes}));
  RETURN_IF_ERROR(to.Write(data));
  return to.Write({crc.data(), crc.size()});
}

}  // namespace exampled
