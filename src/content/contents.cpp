#include "content/contents.hpp"

#include "content/database_judge.hpp"

namespace dsverify::content {

std::unique_ptr<verify::RecordJudge> Contents::judge_of(const verify::Subject& subject) {
  return std::make_unique<DatabaseJudge>(run_, decoding_, subject);
}

void Contents::conclude() { files_.conclude(); }

}  // namespace dsverify::content
