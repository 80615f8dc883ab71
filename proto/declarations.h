// The protocol's messages by name only, which keeps their large header out of ours.
#pragma once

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
