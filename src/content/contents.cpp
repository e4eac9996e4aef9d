#include "content/contents.hpp"

#include "content/database_judge.hpp"
#include "content/member_judge.hpp"
#include "content/shard_indexes.hpp"

namespace dsverify::content {

std::unique_ptr<verify::RecordJudge> Contents::judge_of(const verify::Subject& subject) {
  if (subject.format->keys == container::Keys::kFileNames)
    return std::make_unique<MemberJudge>(run_.runtime, decoding_, subject.path());
  return std::make_unique<DatabaseJudge>(run_, decoding_, subject);
}

void Contents::conclude(const verify::Covered& covered) {
  if (!scope_.quick) files_.conclude();
  const Shards shards{run_, inventory_, scope_, decoding_.asked};
  check_shard_families(shards, check_shard_indexes(shards, covered));
}

}  // namespace dsverify::content
