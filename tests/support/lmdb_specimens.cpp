// named_faults_test.cpp and formats_test.cpp have LMDB's faults and oddities in depth.
#include "support/specimens.hpp"

namespace dsverify::test {

std::vector<Specimen> lmdb_specimens() {
  const auto write = [](const fs::path& file, const Records& records) {
    write_database(file.parent_path(), records);
  };
  const auto run_of = [](const fs::path& file, size_t record) {
    return Anatomy(file).run_of(record_key(record));
  };
  return {{.name = "lmdb",
           .format = "lmdb",
           .file_name = "data.mdb",
           .write = write,
           .read = [](const fs::path& file) { return read_with_liblmdb(file.parent_path()); },
           .code_for_impostor = "not-lmdb",
           .faults = {{"a value's bit",
                       [=](const fs::path& file) { flip(file, run_of(file, 3) + 100); },
                       {},
                       {"error record-corrupt"},
                       {"record-corrupt " + record_key(3)}},
                      {"a cut in the last value",
                       [=](const fs::path& file) { fs::resize_file(file, run_of(file, 9) + 100); },
                       {"error truncated"},
                       {"error truncated"},
                       {"truncated " + record_key(9)}}},
           .oddities = {{"a file far longer than its pages",
                         [=](const fs::path& file) {
                           write(file, ten_records());
                           fs::resize_file(file, 64 * kMiB);
                         },
                         10},
                        {"an empty value",
                         [=](const fs::path& file) {
                           write(file, {{"key", ""}});
                         },
                         1}}}};
}

}  // namespace dsverify::test
