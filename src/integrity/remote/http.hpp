// Files behind HTTP. S3 builds on it.
#pragma once

#include <condition_variable>

#include "integrity/remote/address.hpp"
#include "integrity/remote/http_client.hpp"
#include "integrity/remote/patience.hpp"

namespace dsverify::remote {

class HttpServer : public io::Remote {
 public:
  HttpServer(const Address& address, const io::Context& context);

  std::unique_ptr<Handle> open(const std::string& path) override;

  // How one try has ended.
  enum class Ending { kAnswered, kAbsent, kTryAgain };
  // Sends a request, and gives `receiver` the reply if it has any of the file. After a failure that may pass,
  // it backs off. `place` is for messages.
  Ending try_once(const std::string& place, const HttpRequest& request, const HttpReceiver& receiver,
                  Patience::Tries& tries);

  virtual HttpRequest request_for(const std::string& path) = 0;
  Patience& patience() { return patience_; }
  const std::string& tmp_dir() const { return tmp_dir_; }

 protected:
  // What a reply that is an error says beyond its status.
  struct Complaint {
    std::string text{};
    bool is_of_the_file = true;  // and not of all that is there
    bool is_mended = false;      // the next request will be different
  };
  virtual Complaint read_complaint(const HttpHead& /*head*/, Bytes /*body*/) { return {}; }

 private:
  class Turn;
  void note_success();
  Ending judge_error(const std::string& place, const HttpHead& head, Bytes body, Patience::Tries& tries);

  Patience patience_;
  std::string tmp_dir_;
  std::unique_ptr<HttpClient> client_;
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  unsigned in_flight_ = 0;
  unsigned successes_ = 0;
  unsigned most_in_flight_;
};

std::shared_ptr<io::Remote> connect_by_http(const Address& address, const io::Context& context);

// The certificates that the usual variables name. Empty for the system's.
std::string configured_ca_file();

}  // namespace dsverify::remote
