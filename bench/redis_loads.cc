// The loads that measure Redis streams, for comparison.
#include <hiredis/hiredis.h>

#include <memory>

#include "bench/load.h"

namespace exampled::bench {
namespace {

using Connection = std::unique_ptr<redisContext, void (*)(redisContext*)>;
using Answer = std::unique_ptr<redisReply, void (*)(void*)>;

StatusOr<Connection> Connect(const Arguments& arguments) {
  Connection redis(redisConnectUnix(arguments.Text("socket").c_str()), redisFree);
  if (redis->err != 0) return Unavailable("{}", redis->errstr);
  // Without this, hiredis frees its buffer after every large reply.
  redis->reader->maxbuf = 0;
  return redis;
}

StatusOr<Answer> Receive(const Connection& redis) {
  void* reply = nullptr;
  if (redisGetReply(redis.get(), &reply) != REDIS_OK) return Unavailable("{}", redis->errstr);
  Answer answer(static_cast<redisReply*>(reply), freeReplyObject);
  if (answer->type == REDIS_REPLY_ERROR) return Internal("{}", answer->str);
  return answer;
}

// Sends `pipeline` commands before it waits for their answers.
Status Add(const Arguments& arguments, const std::vector<std::string>& examples, int64_t records,
           int64_t pipeline) {
  ASSIGN_OR_RETURN(const Connection redis, Connect(arguments));
  const std::string key = arguments.Text("collection");
  for (int64_t sent = 0, answered = 0; sent < records;) {
    const std::string& example = examples[sent % kBatch];
    redisAppendCommand(redis.get(), "XADD %s * e %b", key.c_str(), example.data(), example.size());
    if (++sent % pipeline != 0 && sent != records) continue;
    for (; answered < sent; ++answered) RETURN_IF_ERROR(Receive(redis).status());
  }
  return OkStatus();
}

StatusOr<Figures> Append(const Arguments& arguments) {
  const std::vector<std::string> examples = MakeExamples(arguments.Number("size"));
  const int64_t clients = arguments.Number("clients", 1);
  const int64_t each = arguments.Number("records") / clients;
  const Stopwatch watch;
  RETURN_IF_ERROR(InParallel(clients, [&](int64_t /*client*/) {
    return Add(arguments, examples, each, arguments.Number("pipeline", kBatch));
  }));
  return watch.Rate(clients * each);
}

// Asks for the next batch before it touches this one, so that the two sides overlap.
StatusOr<Figures> Stream(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Connection redis, Connect(arguments));
  const std::string key = arguments.Text("collection");
  const Stopwatch watch;
  redisAppendCommand(redis.get(), "XRANGE %s - + COUNT %u", key.c_str(), kBatch);
  for (int64_t records = 0;;) {
    ASSIGN_OR_RETURN(const Answer batch, Receive(redis));
    if (batch->elements == 0) return watch.Rate(records);
    redisAppendCommand(redis.get(), "XRANGE %s (%s + COUNT %u", key.c_str(),
                       batch->element[batch->elements - 1]->element[0]->str, kBatch);
    redisBufferWrite(redis.get(), nullptr);
    for (size_t i = 0; i < batch->elements; ++i, ++records) {
      const redisReply* example = batch->element[i]->element[1]->element[1];
      Touch({example->str, example->len});
    }
  }
}

}  // namespace

Loads RedisLoads() { return {{"redis-append", Append}, {"redis-stream", Stream}}; }

}  // namespace exampled::bench
