#include "integrity/remote/aws_keyring.hpp"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "core/io/process.hpp"

namespace dsverify::remote {
namespace {

constexpr const char* kKeyCommand = "the keys of credential_process";
constexpr std::time_t kSecondsBeforeExpiry = 120;
// A command may go on giving the same keys until their very end.
constexpr std::time_t kSecondsBetweenLoads = 10;

// Such as 2027-01-02T03:04:05.678+01:00.
std::optional<std::time_t> time_in(const std::string& text) {
  std::tm parts{};
  const char* rest = ::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) return std::nullopt;
  std::tm zone{};
  ::strptime(rest + std::strspn(rest, ".0123456789"), "%z", &zone);
  return ::timegm(&parts) - zone.tm_gmtoff;
}

}  // namespace

AwsKeys AwsKeyring::current() {
  const std::lock_guard lock(mutex_);
  if (next_load_ && std::time(nullptr) >= *next_load_) load();
  return keys_;
}

bool AwsKeyring::renew(const AwsKeys& refused) {
  const std::lock_guard lock(mutex_);
  if (keys_ == refused) load();
  return keys_ != refused;
}

// The files are read again too, since a login in another terminal rewrites them.
void AwsKeyring::load() {
  patience_.stop_if_ended();
  const AwsSettings settings = AwsSettings::find();
  next_load_.reset();
  keys_ = settings.keys;
  if (settings.key_command.empty()) return;

  const auto given = nlohmann::json::parse(output_of(settings.key_command), nullptr, false);
  const auto field = [&](const char* name) {
    return given.contains(name) && given[name].is_string() ? given[name].get<std::string>() : "";
  };
  keys_ = {field("AccessKeyId"), field("SecretAccessKey"), field("SessionToken")};
  // What it has printed is never shown, since it may hold a secret.
  if (keys_.id.empty() || keys_.secret.empty() || given.value("Version", nlohmann::json()) != 1)
    patience_.give_up(kKeyCommand, "it has to print JSON with Version 1, AccessKeyId and SecretAccessKey");
  if (const std::optional<std::time_t> expiry = time_in(field("Expiration")))
    next_load_ = std::max(*expiry - kSecondsBeforeExpiry, std::time(nullptr) + kSecondsBetweenLoads);
}

std::string AwsKeyring::output_of(const std::string& command) {
  using namespace std::chrono_literals;
  // It may ask for a code, or wait for a login in a browser. Input that is no terminal's is meant for the
  // job.
  const std::string script = (::isatty(STDIN_FILENO) != 0 ? "" : "exec </dev/null; ") + command;
  io::Process process({"/bin/sh", "-c", script}, io::Process::Input::kInherited);
  const auto deadline = std::chrono::steady_clock::now() + patience_.longest_wait();
  while (!process.has_output(100ms)) {
    patience_.note_sign_of_life();
    patience_.stop_if_ended();
    if (std::chrono::steady_clock::now() > deadline) patience_.give_up(kKeyCommand, "it gives no answer");
  }
  const io::Process::Ending ending = process.finish();
  if (ending.status != 0)
    patience_.give_up(kKeyCommand, "it has ended with status " + std::to_string(ending.status) +
                                       (ending.complaint.empty() ? "" : ": " + ending.complaint));
  return ending.output;
}

}  // namespace dsverify::remote
