// The limits that clients and the daemon agree on. No setting changes them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace exampled {

// The largest serialized example. Android documents 50 KB for its TrainingExampleRecord.
inline constexpr size_t kMaxExampleBytes = 51'200;

// The longest producer's token, source name or source offset. It leaves room for a path and a byte
// offset.
inline constexpr size_t kMaxTokenBytes = 4096;

// The longest name of a collection or a cursor.
inline constexpr size_t kMaxNameBytes = 128;

// The most records in one batch, in either direction, and the most tokens in one request.
inline constexpr size_t kMaxBatchRecords = 16'384;

// A delivered batch ends with the record that takes it past this size.
inline constexpr size_t kReadBatchBytes = 512 << 10;

// The largest total size of the tensors in one batch. Such a batch has a fixed number of rows, so
// it cannot end early as a batch of records does.
inline constexpr size_t kMaxTensorBatchBytes = 32 << 20;

// The largest cursor's state that travels in one frame. A larger one is sent in parts of
// kStatePartBytes, and the daemon's setting max_state_bytes limits its size.
inline constexpr size_t kMaxCursorStateBytes = 4 << 20;
inline constexpr size_t kStatePartBytes = 1 << 20;
// The most that max_state_bytes can be. A client holds a state in memory whole.
inline constexpr size_t kLargestStateBytes = 1 << 30;

// The most shards in one read. No single device has this many trainers.
inline constexpr uint32_t kMaxShards = 1024;

// The largest frame from a client. It holds kMaxCursorStateBytes plus a token for every shard.
inline constexpr size_t kMaxRequestBytes = kMaxCursorStateBytes + (128 << 10);

// The largest frame from the daemon.
inline constexpr size_t kMaxReplyBytes = 64 << 20;

// The most cursors that one user may have in one collection. Each of them may hold a state.
inline constexpr int64_t kMaxCursors = 256;

// The most records in one window. A window's bytes are limited too, by the daemon's memory.
inline constexpr uint32_t kMaxWindowLength = 16'384;

// The most different values that a feature may have among the stored records, if a read is to be
// balanced, cut into windows or counted by it.
inline constexpr size_t kMaxFeatureValues = 65'536;

// The most records that one batch may replace. Each may cost the rewriting of 48 KB.
inline constexpr size_t kMaxReplacements = 1024;

// The most retired tokens that a collection remembers. A retired token is the producer's token of a
// removed record. Those with the highest positions are kept.
inline constexpr uint64_t kRememberedTokens = 100'000;

// How long the daemon remembers an anonymous writer after its last append.
inline constexpr int kAnonymousSourceDays = 7;

}  // namespace exampled
