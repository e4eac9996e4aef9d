// A dataset on the Hugging Face Hub: hf://datasets/OWNER/NAME[@REVISION][/PATH].
#pragma once

#include "integrity/remote/address.hpp"

namespace dsverify::remote {

// It stays at the commit that the revision names now.
std::shared_ptr<io::Remote> connect_to_hub(const Address& address, const io::Context& context);

// The user's token, from where Hugging Face's own client finds it. Empty unless the address is the Hub's.
std::string hub_token_for(const Address& address);

}  // namespace dsverify::remote
