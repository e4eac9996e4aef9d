#include "integrity/remote/ssh.hpp"

#include <algorithm>

#include "core/base/machine.hpp"
#include "formats/manifest/wire.hpp"
#include "integrity/remote/session.hpp"

namespace dsverify::remote {
namespace {

constexpr int kCommandNotFound = 127;
constexpr int kBadUsage = 2;

// A config may hand the name to a shell, as in a ProxyCommand.
bool is_plain_host(Bytes host) {
  return !host.starts_with('-') && host.find("@-") == Bytes::npos && percent_encoded(host, "@:[]+%") == host;
}

std::vector<std::string> ssh_command(const Address& address) {
  std::string destination = address.scheme.empty() ? address.host : address.origin();
  if (address.scheme.empty()) std::erase_if(destination, [](char c) { return c == '[' || c == ']'; });
  const std::string chosen = variable("DSVERIFY_REMOTE_COMMAND");
  // A terminal would change the bytes.
  return {"ssh", "-T", destination, (chosen.empty() ? "dsverify" : chosen) + " serve"};
}

std::string explained(const Session::Ending& ending) {
  if (ending.status != kCommandNotFound && ending.status != kBadUsage) return ending.reason;
  return std::string(ending.status == kBadUsage ? "the dsverify there is too old"
                                                : "dsverify was not found there") +
         ". Install it there, by unpacking its tarball or with `pip install` of its wheel. If it is not on "
         "the PATH that ssh gives, set DSVERIFY_REMOTE_COMMAND to its path.";
}

class SshHost final : public io::Remote {
 public:
  SshHost(Address address, Monitor& monitor)
      : address_(std::move(address)), patience_(address_.shown(), monitor) {}

  std::unique_ptr<Handle> open(const std::string& path) override {
    return std::make_unique<FarFile>(*this, path);
  }

  std::optional<std::vector<Entry>> list(const std::string& folder) override {
    std::string packed;
    ask({.kind = RequestHead::kList}, folder, [&](uint64_t length) {
      packed.resize(std::min(length, manifest::kMaxBlockSize));
      return std::span(packed);
    });
    std::vector<Entry> entries;
    try {
      const std::string bytes = manifest::decompress(packed);
      manifest::Decoder wire(bytes);
      lay_out_listing(wire, entries);
    } catch (const manifest::Damaged&) {
      patience_.give_up(folder, "its listing makes no sense, or is over 1 GiB");
    }
    return entries;
  }

  bool has_folders() const override { return true; }

 private:
  class FarFile final : public Handle {
   public:
    FarFile(SshHost& host, std::string path) : host_(host), path_(std::move(path)) {}

    Reply read(uint64_t offset, std::span<char> out) override {
      for (size_t got = 0;;) {
        const std::span<char> piece = out.subspan(got, std::min(out.size() - got, kLongestRead));
        const ReplyHead head =
            host_.ask({.offset = offset + got, .size = piece.size()}, path_,
                      [&](uint64_t length) { return piece.first(std::min(length, piece.size())); });
        got += head.length;
        if (got == out.size() || head.length < piece.size())
          return {static_cast<int>(head.error), head.size, head.version, got};
      }
    }

   private:
    SshHost& host_;
    std::string path_;
  };

  // The far end starts in the home folder.
  std::string far_path(const std::string& shown) const {
    std::string path = shown.substr(address_.origin().size());
    if (!address_.scheme.empty() && path.starts_with("/~")) path.erase(0, 1);
    if (path == "~" || path.starts_with("~/")) path[0] = '.';
    return path.empty() ? "/" : path;
  }

  ReplyHead ask(const RequestHead& request, const std::string& path, const Session::Room& room) {
    const Patience::Wait wait(patience_);
    Patience::Tries tries;
    for (std::shared_ptr<Session> session;;) {
      session = session_after(session, tries);
      if (const std::optional<ReplyHead> reply = session->ask(request, far_path(path), room)) return *reply;
    }
  }

  // The current one, or a new one if that is the one that was lost.
  std::shared_ptr<Session> session_after(const std::shared_ptr<Session>& lost, Patience::Tries& tries) {
    const std::lock_guard lock(mutex_);
    patience_.stop_if_ended();
    if (session_ != lost) return session_;
    while (true) {
      if (session_) patience_.back_off(tries, address_.shown(), session_->ending().reason);
      const bool is_first = !session_;
      try {
        session_ = std::make_shared<Session>(ssh_command(address_), patience_);
      } catch (const io::Error& error) {
        patience_.give_up(address_.shown(), "ssh could not be started: " + error.code().message());
      }
      if (session_->start()) break;
      patience_.stop_if_ended();
      // A login that was refused is not tried again, which could lock the account.
      if (is_first || session_->ending().reason.find("Permission denied") != Bytes::npos)
        patience_.give_up(address_.shown(), explained(session_->ending()));
    }
    patience_.note_answer();
    return session_;
  }

  Address address_;
  Patience patience_;
  std::mutex mutex_;
  std::shared_ptr<Session> session_;
};

}  // namespace

std::shared_ptr<io::Remote> connect_by_ssh(const Address& address, Monitor& monitor) {
  if (!is_plain_host(address.host))
    throw io::Unreachable(address.shown(),
                          "there is no such path, and what comes before its colon is no host's name");
  return std::make_shared<SshHost>(address, monitor);
}

}  // namespace dsverify::remote
