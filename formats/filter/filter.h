// Filters that select records, in the language of --where:
//
//   filter     = all {"or" all}
//   all        = condition {"and" condition}
//   condition  = "not" condition | "(" filter ")" | "has" "(" key ")" | subject test
//   subject    = key | "bucket" "(" [key ","] count ")"
//   test       = ("==" | "!=" | "<" | "<=" | ">" | ">=") literal
//              | ["not"] "in" "(" literal {"," literal} ")"
//   literal    = number | "true" | "false" | quoted
//   key        = word | quoted
//
// A test holds if any value of the feature passes it. So every test, `!=` and `not in` too, is
// false where the feature is missing, empty, or of another kind than the literal. Integers compare
// exactly, floats with the literal rounded to float32, and text byte by byte. `has` asks only
// whether the key is there. `bucket` hashes a feature's whole list, or the record's position.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "formats/example/feature_view.h"
#include "formats/filter/filter_expression.h"

namespace exampled {

// A parsed filter that tests records. It remembers what it has seen in order to give warnings, so
// each scan needs its own copy.
class Filter {
 public:
  // The message for a syntax error has three lines: the column and cause, the filter, and a caret.
  static StatusOr<Filter> Parse(std::string_view text);

  // Returns the canonical text, which parses to the same filter. Filters share it if they differ
  // only in spacing, quoting, redundant parentheses, the spelling of numbers or the order of lists.
  // Cursors store it, so its form must never change.
  const std::string& text() const { return text_; }

  // Returns false if only positions matter. Matches may then be given an empty example.
  bool reads_examples() const { return !features_.empty(); }

  // Tests a record, whose example must be valid. It reads the example once and allocates nothing.
  bool Matches(std::string_view example, uint64_t position);

  // Returns the keys of the features that the filter names.
  const std::vector<std::string>& keys() const { return expression_.keys; }
  // Returns whether the filter depends on one feature, and on nothing else.
  bool tests_one_feature() const { return features_.size() == 1 && !tests_positions_; }
  // Returns false if no record can match whose feature `key` is as in this example.
  bool MayMatchLike(std::string_view key, std::string_view example);

  // Returns the warnings that it has not returned before: that a feature was compared with a
  // literal of the wrong kind and, if the scan has `finished`, that no record had some feature.
  std::vector<std::string> TakeWarnings(bool finished);

 private:
  // What is known about one of the features that the filter names.
  struct Feature {
    std::optional<FeatureView> current;
    bool compared_with_text = false;
    bool compared_with_number = false;
    bool seen = false;
    bool warned_unseen = false;
    FeatureKind wrong_kind = FeatureKind::kNone;
    bool warned_wrong_kind = false;
  };

  explicit Filter(filter::Expression expression);

  void NoteComparisons(const filter::Condition& condition);
  void FindFeatures(std::string_view example);
  bool Holds(const filter::Condition& condition, uint64_t position) const;
  // Returns whether the condition can come out as `outcome`, if only this one feature is known.
  bool MayBe(bool outcome, const filter::Condition& condition, size_t known) const;

  filter::Expression expression_;
  std::string text_;
  std::vector<Feature> features_;
  bool tests_positions_ = false;
  uint64_t records_ = 0;
};

}  // namespace exampled
