// Keeps AWS keys fresh for as long as a transfer lasts.
#pragma once

#include <ctime>

#include "integrity/remote/aws.hpp"
#include "integrity/remote/patience.hpp"

namespace dsverify::remote {

// The keys stay in this process's memory. Thread-safe. Its methods throw io::Unreachable and Cancelled.
class AwsKeyring {
 public:
  explicit AwsKeyring(Patience& patience) : patience_(patience) {}

  AwsKeys current();
  // For keys that the server has refused. Says whether there are others now.
  bool renew(const AwsKeys& refused);

 private:
  void load();
  std::string output_of(const std::string& command);

  Patience& patience_;
  std::mutex mutex_;
  AwsKeys keys_;
  std::optional<std::time_t> next_load_ = 0;
};

}  // namespace dsverify::remote
