// `run --watch` once the survey has passed: it runs the job beside a Watch, and decides how all ends.
#pragma once

#include <chrono>
#include <span>

#include "cli/command.hpp"

namespace dsverify::cli {

// `become` turns a child process into the job. It ends this process, with the job's status or one of its own.
[[noreturn]] void guard_job(Guarding& guarding, const std::function<int()>& become, const Stream& err,
                            std::span<char*> own_words);

}  // namespace dsverify::cli
