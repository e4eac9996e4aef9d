// Programs of ours that do what could crash. Each serves many requests, since starting one takes
// milliseconds.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "core/base/module.hpp"
#include "core/io/process.hpp"

namespace dsverify::io {

// Thread-safe. The programs end with it.
class Helpers {
 public:
  // An idle dsverify-NAME, or a new one. Null if it is not installed. Throws Error.
  std::unique_ptr<Process> take(const std::string& name) {
    if (const std::lock_guard lock(mutex_); auto idle = idle_.extract(name)) return std::move(idle.mapped());
    const std::optional<std::string> program = find_among_modules("dsverify-" + name);
    return program ? std::make_unique<Process>(std::vector{*program}) : nullptr;
  }

  // For one that has answered in full.
  void give_back(const std::string& name, std::unique_ptr<Process> helper) {
    const std::lock_guard lock(mutex_);
    idle_.emplace(name, std::move(helper));
  }

 private:
  std::mutex mutex_;
  std::multimap<std::string, std::unique_ptr<Process>> idle_;
};

}  // namespace dsverify::io
