// The limits that clients and the daemon agree on. No setting changes them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace exampled {

// A serialized example: 50 KB, as documented for Android's TrainingExampleRecord.
inline constexpr size_t kMaxExampleBytes = 51'200;

// A producer's token, and a source's name or position: room for a path and an offset.
inline constexpr size_t kMaxTokenBytes = 4096;

// The name of a collection or a cursor.
inline constexpr size_t kMaxNameBytes = 128;

// Records in one batch, in either direction, and tokens in one request.
inline constexpr size_t kMaxBatchRecords = 16'384;

// A delivered batch ends with the record that takes it past this size.
inline constexpr size_t kReadBatchBytes = 512 << 10;

// The tensors of one batch, whose number of rows is fixed.
inline constexpr size_t kMaxTensorBatchBytes = 32 << 20;

// What a cursor's commit may carry: a small model's weights.
inline constexpr size_t kMaxCursorStateBytes = 4 << 20;

// Shards of one read: more than any one device has trainers.
inline constexpr uint32_t kMaxShards = 1024;

// A frame from a client: the largest state, and the tokens of every shard beside it.
inline constexpr size_t kMaxRequestBytes = kMaxCursorStateBytes + (128 << 10);

// A frame from the daemon.
inline constexpr size_t kMaxReplyBytes = 64 << 20;

// Cursors of one user in one collection, each of which may hold a state.
inline constexpr int64_t kMaxCursors = 256;

// Producers' tokens of removed records that a collection remembers, the newest by position.
inline constexpr uint64_t kRememberedTokens = 100'000;

// How long the daemon remembers an anonymous writer after its last append.
inline constexpr int kAnonymousSourceDays = 7;

}  // namespace exampled
