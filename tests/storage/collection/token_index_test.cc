#include "storage/collection/token_index.h"

#include <map>
#include <random>

#include "tests/storage/test_store.h"
#include "tests/support/test.h"

namespace exampled::storage {
namespace {

void AppendRandomTokens(const TestStore& test, std::mt19937_64& random, int batches) {
  for (int batch = 0; batch < batches; ++batch) {
    Strings tokens(2000);
    std::vector<RecordView> records;
    for (std::string& token : tokens) {
      token = fmt::format("{:016x}{:016x}", random(), random());
      records.push_back({"an example", token});
    }
    REQUIRE_OK(test.Append(records));
  }
}

}  // namespace

TEST_CASE("The token index agrees with a map through additions and removals and merges") {
  std::mt19937 random(GENERATE(1, 2));
  const TestStore test;
  REQUIRE_OK(test.Append({}));
  const auto db = test.Sql();
  const Collection collection = VALUE(GetCollection(*db, "c"));
  constexpr uint64_t kTokens = 40'000;
  std::map<uint64_t, uint64_t> model;
  // The first tokens are in format 1's table.
  for (uint64_t n = 0; n < 300; ++n) {
    REQUIRE_OK(db->Run("INSERT INTO tokens VALUES (?, ?, ?, ?)", collection.id, std::to_string(n),
                       model[n] = n, n % 2));
  }
  uint64_t next = 300;
  WorkLimit little;
  for (int i = 0; i < 7; ++i) little.Halve();
  for (int round = 0; round < 150; ++round) {
    Transaction transaction(*db, Database::Access::kWrite);
    TokenIndex index(*db, collection);
    for (size_t changes = random() % (round % 10 == 0 ? 8000 : 150); changes > 0; --changes) {
      const uint64_t n = random() % kTokens;
      if (model.contains(n)) {
        REQUIRE_OK(index.Remove(std::to_string(n), model.extract(n).mapped()));
      } else {
        REQUIRE_OK(index.Put(std::to_string(n), {model[n] = next++, n % 2 == 1}));
      }
    }
    if (round % 40 == 39) {
      const uint64_t kept = next - 3000;
      REQUIRE_OK(index.RemoveAllBefore(kept));
      std::erase_if(model, [&](const auto& entry) {
        if (entry.second < kept)
          REQUIRE_OK(index.Remove(std::to_string(entry.first), entry.second));
        return entry.second < kept;
      });
    }
    if (round % 15 == 1) REQUIRE_OK(index.MoveFormat1Tokens(little));
    REQUIRE_OK(index.Flush());
    TokenIndex fresh(*db, collection);
    size_t wrong = 0;
    for (uint64_t n = round % 7; n < kTokens; n += n < 300 ? 7 : 97) {
      const std::optional<TokenValue> found = VALUE(fresh.Find(std::to_string(n)));
      wrong += found ? !model.contains(n) || found->resume_at != model[n] || found->marker != n % 2
                     : model.contains(n);
    }
    REQUIRE(wrong == 0);
    REQUIRE_OK(transaction.Commit());
  }
  CHECK(VALUE(db->Number(0, "SELECT count(*) FROM tokens")) == 0);
  CHECK(VALUE(db->Number(0, "SELECT length(runs) / 16 FROM token_runs")) < 12);
  CHECK(VALUE(db->Number(0, "SELECT sum(length(data)) / 16 FROM token_blocks")) <
        3 * std::ssize(model));
}

TEST_CASE("Random tokens cost about as much to add to a large collection as to a small one") {
  const TestStore test;
  std::mt19937_64 random(1);
  const uint64_t early = test.PagesWritten([&] { AppendRandomTokens(test, random, 16); });
  AppendRandomTokens(test, random, 48);
  const uint64_t late = test.PagesWritten([&] { AppendRandomTokens(test, random, 16); });
  CHECK(late < 2 * early);
  CHECK(test.Problems().empty());
}

TEST_CASE("Erasing records with random tokens writes little more than their pages") {
  TestStore test;
  std::mt19937_64 random(1);
  AppendRandomTokens(test, random, 40);
  const uint64_t pages = test.BytesAfterPurge() / 8192;
  CHECK(test.PagesWritten([&] { test.Expire({.max_bytes = 1, .max_token_bytes = 200'000}); }) <
        3 * pages);
  CHECK(test.BytesAfterPurge() < 600'000);
}

}  // namespace exampled::storage
