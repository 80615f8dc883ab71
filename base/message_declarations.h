// Forward declarations of the protocol's messages, so that our headers need not include the large
// generated one.
#pragma once

// NOLINTBEGIN(bugprone-forward-declaration-namespace): the client library reuses some names.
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
class Ordering;
class Pin;
class Pinned;
class Read;
class ReadEnded;
class ReadOpened;
class Reply;
class Request;
class Sample;
class Selection;
class SetPriorities;
class Source;
class SourceClaimed;
class UploadState;

}  // namespace exampled::wire
// NOLINTEND(bugprone-forward-declaration-namespace)
