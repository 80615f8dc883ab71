// The protocol's messages by name only, which keeps their large header out of ours.
#pragma once

// The library has types of some of the same names, which is no mistake.
// NOLINTBEGIN(bugprone-forward-declaration-namespace)
namespace exampled::wire {

class Append;
class AppendCounts;
class Appended;
class ClaimSource;
class CollectionList;
class CommitCursor;
class CursorList;
class DeleteCursor;
class Error;
class Pin;
class Pinned;
class Read;
class ReadEnded;
class Reply;
class Request;
class Selection;
class Source;
class SourceClaimed;

}  // namespace exampled::wire
// NOLINTEND(bugprone-forward-declaration-namespace)
