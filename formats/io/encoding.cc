#include "formats/io/encoding.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "base/text.h"

namespace exampled {
namespace {

// A decoder that converts to UTF-8 with iconv.
class TextDecoder : public Input::Decoder {
 public:
  explicit TextDecoder(std::string encoding)
      : encoding_(std::move(encoding)), iconv_(::iconv_open("UTF-8", encoding_.c_str())) {}
  TextDecoder(const TextDecoder&) = delete;
  ~TextDecoder() override {
    if (is_open()) ::iconv_close(iconv_);
  }

  StatusOr<size_t> Decode(Input& from, std::span<char> to) override {
    if (!is_open())
      return Unimplemented(
          "iconv does not know the encoding {}; `iconv --list` has those that it does",
          Quote(encoding_));
    while (true) {
      char* in = const_cast<char*>(from.buffered().data());
      char* out = to.data();
      size_t unread = from.buffered().size();
      size_t room = to.size();
      const bool failed = ::iconv(iconv_, &in, &unread, &out, &room) == SIZE_MAX;
      from.Consume(from.buffered().size() - unread);
      if (room < to.size()) return to.size() - room;
      if (failed && errno == EILSEQ) {
        from.Consume(std::min(unread, UnitBytes()));
        to[0] = '\xff';
        return 1;
      }
      ASSIGN_OR_RETURN(const bool more, from.Fill(unread + 1));
      if (!more && unread > 0) return DataLoss("the {} text ends in half a character", encoding_);
      if (!more) return 0;
    }
  }

 private:
  bool is_open() const { return reinterpret_cast<intptr_t>(iconv_) != -1; }
  size_t UnitBytes() const {
    return encoding_.find("-16") != std::string::npos   ? 2
           : encoding_.find("-32") != std::string::npos ? 4
                                                        : 1;
  }

  std::string encoding_;
  iconv_t iconv_;
};

}  // namespace

std::unique_ptr<Input::Decoder> MakeTextDecoder(std::string encoding) {
  return std::make_unique<TextDecoder>(std::move(encoding));
}

std::string_view EncodingByMark(std::string_view start) {
  using std::string_view_literals::operator""sv;
  if (start.starts_with("\xff\xfe"))
    return start.substr(2).starts_with("\0\0"sv) ? "UTF-32LE" : "UTF-16LE";
  if (start.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  return start.starts_with("\xfe\xff") ? "UTF-16BE" : "";
}

Status DecodeByMark(Input& input) {
  RETURN_IF_ERROR(input.Fill(4).status());
  const std::string_view encoding = EncodingByMark(input.buffered());
  if (!encoding.empty()) input.DecodeWith(MakeTextDecoder(std::string(encoding)));
  return OkStatus();
}

}  // namespace exampled
