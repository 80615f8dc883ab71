#include "formats/table/zstd_decoder.h"

#include <zstd.h>

#include "base/bytes.h"

namespace exampled {
namespace {

class ZstdDecoder : public Input::Decoder {
 public:
  StatusOr<size_t> Decode(Input& from, std::span<char> to) override {
    if (!context_) return ResourceExhausted("out of memory");
    while (true) {
      ZSTD_inBuffer in = {from.buffered().data(), from.buffered().size(), 0};
      ZSTD_outBuffer out = {to.data(), to.size(), 0};
      const size_t result = ZSTD_decompressStream(context_.get(), &out, &in);
      if (ZSTD_isError(result) != 0)
        return DataLoss("the zstd data cannot be read ({})", ZSTD_getErrorName(result));
      from.Consume(in.pos);
      if (in.pos != 0 || out.pos != 0) in_frame_ = result != 0;
      if (out.pos != 0) return out.pos;
      ASSIGN_OR_RETURN(const bool more, from.Fill(1));
      if (!more && in_frame_) return DataLoss("the zstd data is cut short");
      if (!more) return 0;
    }
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool in_frame_ = false;
};

}  // namespace

bool StartsLikeZstd(std::string_view start) {
  const uint32_t magic = start.size() < sizeof(uint32_t) ? 0 : Load<uint32_t>(start.data());
  return magic == ZSTD_MAGICNUMBER ||
         (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

std::unique_ptr<Input::Decoder> MakeZstdDecoder() { return std::make_unique<ZstdDecoder>(); }

}  // namespace exampled
