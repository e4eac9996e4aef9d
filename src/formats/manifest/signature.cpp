#include "formats/manifest/signature.hpp"

#include <cstdlib>
#include <filesystem>

#include "core/base/text.hpp"
#include "core/io/atomic_file.hpp"
#include "core/io/file.hpp"
#include "core/io/process.hpp"
#include "core/io/scratch_folder.hpp"

namespace dsverify::manifest {
namespace {

constexpr const char* kNamespace = "dsverify";

// ssh-keygen writes a signature beside its file, and reads one only by name.
using io::ScratchFolder;

// Without a `message`, it may use the terminal.
io::Process::Ending ssh_keygen(std::vector<std::string> words, const io::HeldCopy* message = nullptr) {
  words.insert(words.begin(), {"ssh-keygen", "-Y"});
  std::optional<io::Process> process;
  try {
    process.emplace(words, message != nullptr ? io::Process::Input::kSent : io::Process::Input::kInherited);
  } catch (const io::Error& error) {
    throw SshKeygenFailed(error.what());
  }
  uint64_t sent = 0;
  while (message != nullptr && sent < message->size() && process->send(message->read(sent, kMiB)))
    sent += kMiB;
  return process->finish();
}

// ssh-keygen also fails if it is older than OpenSSH 8.2, is killed, or finds no account for its user. So a
// failure counts against the signature only if it comes with the words of a refusal.
void require_refusal(const io::Process::Ending& ending, Bytes words) {
  if ((ending.output + ending.complaint).find(words) != Bytes::npos) return;
  const std::string complaint = ending.complaint.substr(0, ending.complaint.find(" usage:"));
  throw SshKeygenFailed("ssh-keygen ended with status " + std::to_string(ending.status) +
                        (complaint.empty() ? "" : " (" + complaint + ")"));
}

}  // namespace

std::string sign(const std::string& file, const std::string& key, const std::string& tmp_dir) {
  const ScratchFolder scratch(tmp_dir);
  const std::string copy = scratch.file("manifest");
  std::error_code error;
  if (!std::filesystem::copy_file(file, copy, error))
    throw io::Error(io::Error::Access::kSpill, tmp_dir, error.value());
  const io::Process::Ending ending = ssh_keygen({"sign", "-q", "-n", kNamespace, "-f", key, copy});
  if (ending.status != 0) throw SshKeygenFailed(ending.complaint);
  return io::read_start(copy + std::string(kSignatureSuffix), kLargestSignature);
}

Signer find_signer(const io::HeldCopy& manifest, Bytes signature, const std::string& allowed_signers,
                   const std::string& tmp_dir) {
  if (!signature.starts_with("-----BEGIN SSH SIGNATURE-----")) return {"", {Reason::kNoSshSignature}};
  const ScratchFolder scratch(tmp_dir);
  const std::string copy = scratch.file("signature");
  io::AtomicFile file(copy);
  file.append(signature);
  file.commit_unsynced();

  const io::Process::Ending found = ssh_keygen({"find-principals", "-f", allowed_signers, "-s", copy});
  if (found.output.empty()) require_refusal(found, "No principal matched");
  Remark objection{Reason::kUnknownSigner, found.complaint};
  for (const Line& line : lines_of(found.output)) {
    const std::string name(line.text);
    const io::Process::Ending verified =
        ssh_keygen({"verify", "-f", allowed_signers, "-I", name, "-n", kNamespace, "-s", copy}, &manifest);
    if (verified.status == 0) return {name};
    require_refusal(verified, "Could not verify signature");
    objection = {Reason::kSignatureFails, verified.complaint};
  }
  return {"", objection};
}

}  // namespace dsverify::manifest
