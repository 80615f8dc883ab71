#include "formats/events/event_tensor.h"

#include <bit>
#include <cmath>
#include <limits>
#include <string>

#include "base/bytes.h"
#include "exampled/proto/tensor.pb.h"
#include "formats/tensor/array_type.h"

namespace exampled {
namespace {

float FromBfloat(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

template <typename Wide>
constexpr auto kAs = [](auto element) { return static_cast<Wide>(element); };

template <typename Element, typename List, typename Widen>
std::optional<std::vector<TensorNumber>> Decode(const std::string& content, const List& list,
                                                Widen widen) {
  if (content.size() % sizeof(Element) != 0) return std::nullopt;
  std::vector<TensorNumber> numbers;
  numbers.reserve(content.empty() ? list.size() : content.size() / sizeof(Element));
  for (size_t at = 0; at < content.size(); at += sizeof(Element))
    numbers.emplace_back(widen(Load<Element>(content.data() + at)));
  if (!content.empty()) return numbers;
  for (const auto element : list) numbers.emplace_back(widen(static_cast<Element>(element)));
  return numbers;
}

}  // namespace

std::optional<std::vector<TensorNumber>> NumbersOf(const tf::Summary::Tensor& tensor) {
  const std::string& content = tensor.tensor_content();
  switch (tensor.dtype()) {
    case tf::DT_FLOAT:
      return Decode<float>(content, tensor.float_val(), kAs<float>);
    case tf::DT_DOUBLE:
      return Decode<double>(content, tensor.double_val(), kAs<double>);
    case tf::DT_HALF:
      return Decode<uint16_t>(content, tensor.half_val(), HalfToFloat);
    case tf::DT_BFLOAT16:
      return Decode<uint16_t>(content, tensor.half_val(), FromBfloat);
    case tf::DT_INT8:
      return Decode<int8_t>(content, tensor.int_val(), kAs<int64_t>);
    case tf::DT_INT16:
      return Decode<int16_t>(content, tensor.int_val(), kAs<int64_t>);
    case tf::DT_INT32:
      return Decode<int32_t>(content, tensor.int_val(), kAs<int64_t>);
    case tf::DT_INT64:
      return Decode<int64_t>(content, tensor.int64_val(), kAs<int64_t>);
    case tf::DT_UINT8:
      return Decode<uint8_t>(content, tensor.int_val(), kAs<uint64_t>);
    case tf::DT_UINT16:
      return Decode<uint16_t>(content, tensor.int_val(), kAs<uint64_t>);
    case tf::DT_UINT32:
      return Decode<uint32_t>(content, tensor.uint32_val(), kAs<uint64_t>);
    case tf::DT_UINT64:
      return Decode<uint64_t>(content, tensor.uint64_val(), kAs<uint64_t>);
    case tf::DT_BOOL:
      return Decode<uint8_t>(content, tensor.bool_val(), kAs<bool>);
    default:
      return std::nullopt;
  }
}

}  // namespace exampled
