#include "integrity/remote/connect.hpp"

#include "integrity/remote/hugging_face.hpp"
#include "integrity/remote/s3.hpp"
#include "integrity/remote/ssh.hpp"
#include "integrity/remote/web.hpp"

namespace dsverify::remote {

std::shared_ptr<io::Remote> connect(const Address& address, const io::Context& context) {
  if (address.host.empty()) throw io::Unreachable(address.shown(), "it names no host");
  if (address.scheme.empty() || address.scheme == "ssh") return connect_by_ssh(address, context.monitor);
  if (address.is_http()) return connect_by_http(address, context);
  if (address.scheme == "s3") return connect_to_s3(address, context);
  if (address.scheme == "hf") return connect_to_hub(address, context);
  throw io::Unreachable(
      address.shown(),
      "a source is a path, [user@]host:path, or an address in ssh://, http://, https://, s3:// or hf://");
}

}  // namespace dsverify::remote
