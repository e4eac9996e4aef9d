#pragma once

#include "integrity/remote/address.hpp"

namespace dsverify::remote {

std::shared_ptr<io::Remote> connect_to_s3(const Address& address, const io::Context& context);

}  // namespace dsverify::remote
