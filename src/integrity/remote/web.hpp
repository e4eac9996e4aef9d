// Any web server. It cannot list its files.
#pragma once

#include "integrity/remote/address.hpp"

namespace dsverify::remote {

std::shared_ptr<io::Remote> connect_by_http(const Address& address, const io::Context& context);

}  // namespace dsverify::remote
