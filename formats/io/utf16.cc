#include "formats/io/utf16.h"

#include <iconv.h>

#include <cerrno>
#include <cstdint>

namespace exampled {
namespace {

// A decoder that converts UTF-16 to UTF-8 with iconv.
class Utf16Decoder : public Input::Decoder {
 public:
  explicit Utf16Decoder(std::endian order)
      : iconv_(::iconv_open("UTF-8", order == std::endian::little ? "UTF-16LE" : "UTF-16BE")) {}
  Utf16Decoder(const Utf16Decoder&) = delete;
  ~Utf16Decoder() override {
    if (is_open()) ::iconv_close(iconv_);
  }

  StatusOr<size_t> Decode(Input& from, std::span<char> to) override {
    if (!is_open()) return Unimplemented("iconv cannot read UTF-16 here; save the file as UTF-8");
    while (true) {
      char* in = const_cast<char*>(from.buffered().data());
      char* out = to.data();
      size_t unread = from.buffered().size();
      size_t room = to.size();
      const bool failed = ::iconv(iconv_, &in, &unread, &out, &room) == SIZE_MAX;
      from.Consume(from.buffered().size() - unread);
      if (room < to.size()) return to.size() - room;
      if (failed && errno == EILSEQ) {
        from.Consume(sizeof(char16_t));
        to[0] = '\xff';
        return 1;
      }
      ASSIGN_OR_RETURN(const bool more, from.Fill(unread + 1));
      if (!more && unread > 0) return DataLoss("the UTF-16 text ends in half a character");
      if (!more) return 0;
    }
  }

 private:
  bool is_open() const { return reinterpret_cast<intptr_t>(iconv_) != -1; }

  iconv_t iconv_;
};

}  // namespace

std::unique_ptr<Input::Decoder> MakeUtf16Decoder(std::endian order) {
  return std::make_unique<Utf16Decoder>(order);
}

}  // namespace exampled
