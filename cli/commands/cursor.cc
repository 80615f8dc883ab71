#include <pwd.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/commands/commands.h"
#include "cli/selection_options.h"
#include "cli/table.h"
#include "client/cpp/messages.h"
#include "exampled/proto/protocol.pb.h"
#include "formats/io/input.h"

namespace exampled::cli {
namespace {

struct Options {
  std::string name;
  std::vector<std::string> tokens;
  std::string state_file;
  std::vector<CursorTokens> others;
  std::optional<uint32_t> owner;
};

void WriteMoment(const std::optional<Moment>& moment, std::string_view key, JsonWriter& json) {
  if (!moment) return;
  if (const Time* time = std::get_if<Time>(&*moment)) return WriteTime(*time, json.Key(key));
  json.Key(key).String(FormatDuration(std::get<std::chrono::milliseconds>(*moment)));
}

void WriteOrdering(const Ordering& ordering, JsonWriter& json) {
  if (!ordering.balance.empty()) json.Key("balance").String(ordering.balance);
  if (!ordering.weights.empty()) {
    json.Key("weights").BeginObject();
    for (const auto& [value, weight] : ordering.weights) json.Key(value).Double(weight);
    json.EndObject();
  }
  if (const auto& window = ordering.window) {
    json.Key("window").Uint(window->length);
    if (window->stride != 0) json.Key("stride").Uint(window->stride);
    if (!window->within.empty()) json.Key("within").String(window->within);
  }
  if (ordering.rehearse) json.Key("rehearse").Double(*ordering.rehearse);
}

std::string ToJson(const wire::CursorList& list) {
  std::string text;
  JsonWriter json(text);
  json.BeginArray();
  for (const wire::CursorInfo& cursor : list.cursors()) {
    json.BeginObject().Key("name").String(cursor.name());
    json.Key("owner").String(UserName(cursor.owner_uid()));
    json.Key("behind").Int(cursor.behind()).Key("consumed").Uint(cursor.consumed());
    json.Key("shards").Uint(cursor.shards()).Key("state_bytes").Uint(cursor.state_bytes());
    WriteTime(TimeFromWire(cursor.committed_unix_ms()), json.Key("committed"));
    WriteTime(TimeFromWire(cursor.finished_unix_ms()), json.Key("finished"));
    const Selection options = FromWire(cursor.options());
    json.Key("options").BeginObject();
    if (options.shuffle) json.Key("shuffle").Uint(*options.shuffle);
    if (options.epochs == kForever) json.Key("epochs").String("forever");
    if (options.epochs > kForever) json.Key("epochs").Uint(*options.epochs);
    WriteMoment(options.since, "since", json);
    WriteMoment(options.until, "until", json);
    if (options.replay) json.Key("replay").Bool(true);
    if (!options.where.empty()) json.Key("where").String(options.where);
    WriteOrdering(FromWire(cursor.options().ordering()), json);
    json.EndObject().EndObject();
  }
  json.EndArray();
  return text;
}

Status List(Context& context) {
  wire::Request request;
  request.mutable_list_cursors()->set_collection(context.collection);
  ASSIGN_OR_RETURN(const wire::Reply reply, context.Call(request));
  if (context.json) return context.PrintLine(ToJson(reply.cursors()));
  Table table("llrrrlrll");
  table.Add({"CURSOR", "OWNER", "BEHIND", "SHARDS", "STATE", "COMMITTED", "CONSUMED", "FINISHED",
             "OPTIONS"});
  for (const wire::CursorInfo& cursor : reply.cursors().cursors()) {
    table.Add({cursor.name(), UserName(cursor.owner_uid()),
               cursor.behind() < 0 ? "infinite" : Commas(cursor.behind()), Commas(cursor.shards()),
               ByteSize(cursor.state_bytes()), LocalTime(TimeFromWire(cursor.committed_unix_ms())),
               Commas(cursor.consumed()), LocalTime(TimeFromWire(cursor.finished_unix_ms())),
               DescribeOptions(FromWire(cursor.options()), FromWire(cursor.options().ordering()))});
  }
  return table.Print(context.out);
}

Status Commit(Context& context, const Options& options) {
  std::optional<Input> file;
  std::optional<std::string_view> state;
  if (!options.state_file.empty()) {
    ASSIGN_OR_RETURN(file, Input::Open(options.state_file));
    ASSIGN_OR_RETURN(state, file->ReadWhole(kLargestStateBytes));
  }
  ASSIGN_OR_RETURN(Client client, context.Connect());
  std::vector<CursorTokens> cursors = {{context.collection, options.name, options.tokens}};
  cursors.insert(cursors.end(), options.others.begin(), options.others.end());
  return client.CommitTogether(cursors, state);
}

Status AddOther(const std::string& text, Options& options) {
  const size_t first = text.find(':');
  const size_t second = text.find(':', first + 1);
  if (second == std::string::npos)
    return InvalidArgument("must have the form COLLECTION:NAME:TOKEN, not {}", Quote(text));
  options.others.push_back({text.substr(0, first),
                            text.substr(first + 1, second - first - 1),
                            {text.substr(second + 1)}});
  return OkStatus();
}

Status SetOwner(const std::string& user, Options& options) {
  const passwd* found = ::getpwnam(user.c_str());
  const StatusOr<uint64_t> uid =
      found != nullptr ? found->pw_uid : ParseWholeNumber(user, 0, UINT32_MAX);
  if (!uid.ok()) return InvalidArgument("must be a user's name or number, not {}", Quote(user));
  options.owner = *uid;
  return OkStatus();
}

Status Delete(Context& context, const Options& options) {
  ASSIGN_OR_RETURN(Client client, context.Connect());
  return client.DeleteCursor(context.collection, options.name, options.owner);
}

}  // namespace

void AddCursor(Command& root) {
  static Options options;
  Command cursor =
      root.Subcommand("cursor", "List, commit or delete the positions that the daemon keeps");
  cursor.Subcommand("list", "Show a collection's cursors, and how far behind each is")
      .Collection()
      .Json()
      .Run(List);
  cursor.Subcommand("commit", "Move a cursor to tokens that its newest readers were given")
      .Collection()
      .Argument("NAME", Text(options.name), "The cursor's name")
      .Arguments("TOKEN", options.tokens, "At most one for each shard")
      .Option("--state", "FILE", Text(options.state_file),
              "Keep FILE with the commit; read --save-state gives it back")
      .RepeatedOption(
          "--with", "COLLECTION:NAME:TOKEN",
          [](const std::string& text) { return AddOther(text, options); },
          "Move another cursor in the same commit. It may be repeated")
      .Run([](Context& context) { return Commit(context, options); });
  cursor.Subcommand("delete", "Forget a cursor and its state")
      .Collection()
      .Argument("NAME", Text(options.name), "The cursor's name")
      .Option(
          "--owner", "USER", [](const std::string& user) { return SetOwner(user, options); },
          "Another user's, for whoever manages the collection")
      .Run([](Context& context) { return Delete(context, options); });
}

}  // namespace exampled::cli
