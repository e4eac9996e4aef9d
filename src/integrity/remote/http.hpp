// What all sources behind HTTP share: redirects, errors, and how many requests run at once.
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
  virtual Complaint read_complaint(const HttpRequest& /*request*/, const HttpHead& /*head*/, Bytes /*body*/) {
    return {};
  }

  // One answer of an API. Its body is empty if there is none.
  struct Page {
    HttpHead head;
    std::string body;
  };
  // The request is made anew for each try.
  Page fetch_page(const std::string& place, const std::function<HttpRequest()>& request);

 private:
  class Turn;
  struct Exchange;
  Exchange send(const HttpRequest& request, const HttpReceiver& receiver);
  Exchange follow(const std::string& place, HttpRequest request, const HttpReceiver& receiver);
  std::string shortcut_for(const HttpRequest& request);
  void note_success();
  Ending judge_error(const std::string& place, const HttpRequest& request, const HttpHead& head, Bytes body,
                     Patience::Tries& tries);

  Patience patience_;
  std::string tmp_dir_;
  std::unique_ptr<HttpClient> client_;
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  unsigned in_flight_ = 0;
  unsigned successes_ = 0;
  unsigned most_in_flight_;
  std::map<std::string, std::string> shortcuts_;  // where the redirects of an address have led
};

// The same request for an address that a server has named. Its login goes along only if the scheme, the host
// and the port stay the same.
HttpRequest moved_to(HttpRequest request, const std::string& url);

// The certificates that the usual variables name. Empty for the system's.
std::string configured_ca_file();

}  // namespace dsverify::remote
