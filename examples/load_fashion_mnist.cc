// Stores Fashion-MNIST's images as examples with the features "image" and "label". It also writes
// each example to standard output, so that what was stored can be compared with what is read.
//
// Usage: example_load_fashion_mnist COLLECTION IMAGES.gz LABELS.gz
#include <iostream>
#include <memory>
#include <string>

#include <exampled/client.h>
#include <zlib.h>

namespace {

// An IDX file has a header, and then one byte for each pixel or label.
constexpr size_t kImagesHeader = 16;
constexpr size_t kLabelsHeader = 8;
constexpr size_t kPixels = size_t{28} * 28;

absl::StatusOr<std::string> Gunzip(const std::string& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  std::string content;
  std::string piece(1 << 16, 0);
  int size = -1;
  while (file && (size = gzread(file.get(), piece.data(), piece.size())) > 0) {
    content.append(piece, 0, size);
  }
  if (size < 0) return absl::DataLossError("cannot read " + path);
  return content;
}

absl::Status Load(const std::string& collection, const std::string& images_path,
                  const std::string& labels_path) {
  const auto images = Gunzip(images_path);
  if (!images.ok()) return images.status();
  const auto labels = Gunzip(labels_path);
  if (!labels.ok()) return labels.status();
  const size_t count = labels->size() - kLabelsHeader;
  if (labels->size() < kLabelsHeader || images->size() != kImagesHeader + count * kPixels) {
    return absl::InvalidArgumentError("these are not images of 28 by 28 and their labels");
  }

  auto client = exampled::Client::Connect();
  if (!client.ok()) return client.status();
  auto writer = client->NewWriter(collection);
  if (!writer.ok()) return writer.status();
  for (size_t i = 0; i < count; ++i) {
    const std::string example =
        exampled::ExampleBuilder()
            .Bytes("image", std::string_view(*images).substr(kImagesHeader + i * kPixels, kPixels))
            .Int64("label", (*labels)[kLabelsHeader + i])
            .Build();
    if (auto status = writer->Append({.example = example}); !status.ok()) return status;
    std::cout << example;
  }
  return writer->Flush();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: " << argv[0] << " COLLECTION IMAGES.gz LABELS.gz\n";
    return 2;
  }
  const absl::Status status = Load(argv[1], argv[2], argv[3]);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
