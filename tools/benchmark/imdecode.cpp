// Decodes the images in a folder as a trainer does, with cv::imdecode.
// usage: imdecode FOLDER THREADS
#include <atomic>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <opencv2/imgcodecs.hpp>
#include <thread>

int main(int argc, char** argv) try {
  namespace fs = std::filesystem;
  if (argc != 3) throw std::invalid_argument("usage: imdecode FOLDER THREADS");
  const std::vector<fs::path> files(fs::directory_iterator(argv[1]), {});
  std::atomic<size_t> next = 0;
  std::atomic<bool> failed = false;
  std::vector<std::thread> decoders(std::stoul(argv[2]));
  for (std::thread& decoder : decoders) {
    decoder = std::thread([&] {
      for (size_t i = next++; i < files.size(); i = next++) {
        std::vector<uchar> bytes(fs::file_size(files[i]));
        std::ifstream(files[i]).read(reinterpret_cast<char*>(bytes.data()),
                                     static_cast<std::streamsize>(bytes.size()));
        if (cv::imdecode(bytes, cv::IMREAD_COLOR).empty()) failed = true;
      }
    });
  }
  for (std::thread& decoder : decoders) decoder.join();
  return failed ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
