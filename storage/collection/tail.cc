#include "storage/collection/tail.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/crc32c.h"
#include "base/wire_format.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

constexpr size_t kTailRowBytes = PaddedSize(0);
constexpr size_t kTailSizeOffset = 4;
constexpr size_t kTailHeaderBytes = 6;
constexpr size_t kTailCapacity = kTailRowBytes - kLocalBytes - kTailHeaderBytes;

// Each of the three codecs below takes a tail's fields in turn, from one of the two Visit
// functions.
template <typename Codec, typename Entry>
void VisitEntry(Codec& codec, Entry& entry, Now before) {
  codec.Number(entry.arrival.wall, before.wall);
  codec.Number(entry.arrival.age, before.age);
  codec.Bytes(entry.token);
  codec.Bytes(entry.example);
}

template <typename Codec, typename AnyTail>
void VisitTail(Codec& codec, AnyTail& tail) {
  codec.Number(tail.first);
  codec.Count(tail.records);
  Now before;
  for (auto& entry : tail.records) {
    VisitEntry(codec, entry, before);
    before = entry.arrival;
  }
  codec.Count(tail.sources);
  for (auto& source : tail.sources) {
    codec.Bytes(source.name);
    codec.Bytes(source.offset);
    codec.Number(source.anonymous);
    for (auto* number : {&source.owner, &source.last_used}) codec.Number(*number);
    for (auto* number : {&source.lease, &source.sequence, &source.stored, &source.duplicates,
                         &source.skipped, &source.removed, &source.run, &source.connection}) {
      codec.Number(*number);
    }
  }
}

struct TailEncoder {
  void Number(uint64_t value, uint64_t base = 0) { AppendVarint(value - base, bytes); }
  void Count(const auto& list) { Number(list.size()); }
  void Bytes(const std::string& text) {
    Count(text);
    bytes += text;
  }

  std::string bytes;
};

struct TailSizer {
  void Number(uint64_t value, uint64_t base = 0) { size += VarintSize(value - base); }
  void Count(const auto& list) { Number(list.size()); }
  void Bytes(const std::string& text) { size += VarintSize(text.size()) + text.size(); }

  size_t size = 0;
};

struct TailDecoder {
  template <typename T>
  void Number(T& value, uint64_t base = 0) {
    uint64_t number = 0;
    ok &= TakeVarint(rest, number);
    value = static_cast<T>(number + base);
  }
  void Count(auto& list) {
    uint64_t count = 0;
    Number(count);
    ok &= count <= rest.size();
    if (ok) list.resize(count);
  }
  void Bytes(std::string& text) {
    uint64_t size = 0;
    Number(size);
    std::string_view bytes;
    ok &= TakeBytes(rest, size, bytes);
    text = bytes;
  }

  std::string_view rest;
  bool ok = true;
};

uint32_t TailChecksum(int64_t id, std::string_view stored) {
  return Crc32c(stored.substr(kTailSizeOffset), static_cast<uint32_t>(Mix64(id)));
}

bool ParseTail(int64_t id, std::string_view row, Tail& tail) {
  if (row.size() != kTailRowBytes) return false;
  const size_t size = Load<uint16_t>(&row[kLocalBytes + kTailSizeOffset]);
  const std::string_view stored = row.substr(kLocalBytes, kTailHeaderBytes + size);
  if (Load<uint32_t>(stored.data()) != TailChecksum(id, stored)) return false;
  TailDecoder decoder{stored.substr(kTailHeaderBytes)};
  if (size != 0) VisitTail(decoder, tail);
  return decoder.ok;
}

}  // namespace

bool Tail::HasRoomFor(size_t count, size_t bytes, size_t source_bytes) const {
  // A batch's records have one arrival time, so all but the first need one byte for each time.
  constexpr size_t kRecordOverhead = 6;
  // This is for that first arrival time, the first position, the numbers of a source, and the two
  // times that RetimeTails may lengthen.
  constexpr size_t kBatchOverhead = 192;
  const size_t wanted = bytes + count * kRecordOverhead + source_bytes + kBatchOverhead;
  if (records.size() + count > kMaxRecords || wanted > kTailCapacity) return false;
  TailSizer sizer;
  VisitTail(sizer, *this);
  return sizer.size + wanted <= kTailCapacity;
}

const SourceRow* Tail::FindSource(Owner owner, std::string_view name) const {
  for (const SourceRow& source : sources) {
    if (source.owner == owner && source.name == name) return &source;
  }
  return nullptr;
}

void Tail::PutSource(SourceRow source) {
  if (const SourceRow* old = FindSource(source.owner, source.name))
    sources.erase(sources.begin() + (old - sources.data()));
  sources.push_back(std::move(source));
  changed = true;
}

StatusOr<Tail> LoadTail(Database& db, int64_t id) {
  Tail tail;
  Rows row = db.Query("SELECT data FROM tails WHERE id = ?", id);
  if (row.Next() && !ParseTail(id, row.Bytes(0), tail)) return DataLoss("it fails its checksum");
  RETURN_IF_ERROR(row.status());
  return tail;
}

Status SaveTail(Database& db, int64_t id, Tail& tail) {
  if (!std::exchange(tail.changed, false)) return OkStatus();
  TailEncoder encoder{std::string(kLocalBytes + kTailHeaderBytes, 0)};
  if (!tail.empty()) VisitTail(encoder, std::as_const(tail));
  std::string& row = encoder.bytes;
  if (row.size() > kTailRowBytes) return db.FailOn(Internal("a tail has outgrown its page"));
  Put(static_cast<uint16_t>(row.size() - kLocalBytes - kTailHeaderBytes),
      &row[kLocalBytes + kTailSizeOffset]);
  Put(TailChecksum(id, std::string_view(row).substr(kLocalBytes)), &row[kLocalBytes]);
  row.resize(kTailRowBytes);
  // An update that keeps the size writes only the pages that it changes.
  RETURN_IF_ERROR(db.Run("UPDATE tails SET data = ?2 WHERE id = ?1", id, row));
  if (db.changes() != 0 || tail.empty()) return OkStatus();
  return db.Run("INSERT INTO tails VALUES (?, ?)", id, row);
}

Status RetimeTails(Database& db, absl::FunctionRef<void(Now&)> change) {
  for (int64_t id = 0;;) {
    ASSIGN_OR_RETURN(id, db.Number(0, "SELECT min(id) FROM tails WHERE id > ?", id));
    if (id == 0) return OkStatus();
    // A damaged tail is left as it is, for a repair. Any other error has failed the transaction.
    Tail tail = LoadTail(db, id).value_or(Tail());
    for (Tail::Entry& entry : tail.records) change(entry.arrival);
    tail.changed = !tail.records.empty();
    RETURN_IF_ERROR(SaveTail(db, id, tail));
  }
}

}  // namespace exampled::storage
