// Signatures of manifests, which `ssh-keygen -Y` makes and checks as it does git's.
#pragma once

#include <optional>
#include <stdexcept>

#include "core/findings/remark.hpp"
#include "core/io/held_copy.hpp"

namespace dsverify::manifest {

// What a manifest's path gains to be its signature's.
constexpr Bytes kSignatureSuffix = ".sig";
constexpr uint64_t kLargestSignature = 64 * kKiB;

// ssh-keygen could not be run, gave no verdict, or would not sign. The message says why.
class SshKeygenFailed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Returns the signature of a file. `key` is a private key, or the public half of one that ssh-agent holds.
// Throws SshKeygenFailed and io::Error.
std::string sign(const std::string& file, const std::string& key, const std::string& tmp_dir);

struct Signer {
  std::string name;    // as the file of allowed signers has it
  Remark objection{};  // why there is none
};

// Throws SshKeygenFailed and io::Error.
Signer find_signer(const io::HeldCopy& manifest, Bytes signature, const std::string& allowed_signers,
                   const std::string& tmp_dir);

}  // namespace dsverify::manifest
