#include "support/archives.hpp"
#include "support/changes.hpp"
#include "support/samples.hpp"
#include "support/specimens.hpp"

namespace dsverify::test {
namespace {

using namespace std::string_literals;

// In a GNU or v7 archive of ten_records().
constexpr size_t kMemberSize = 512 + 9216;
constexpr size_t kFifth = 5 * kMemberSize;
constexpr size_t kEnd = 10 * kMemberSize;

Change set_field(size_t field, const std::string& value) {
  return rewrite([=](std::string bytes) { return with_field(std::move(bytes), kFifth, field, value); });
}

Strings lost_from(size_t first, const std::string& code) {
  Strings keys;
  for (size_t i = first; i < 10; ++i) keys.push_back(record_key(i));
  return each(code, keys);
}

std::vector<KnownFault> plain_faults() {
  const Strings cut = {"error truncated"};
  const Strings broken = {"error structure"};
  const Strings corrupt = {"error file-corrupt"};
  const Strings half_cut = lost_from(5, "truncated");
  const Strings half_broken = lost_from(5, "file-corrupt");
  const Strings whole_file = {"file-corrupt a.tar"};
  return {
      {"a value's bit", put(kFifth + 600, "?"), {}, corrupt, {"file-corrupt " + record_key(5)}},
      {"a bit of padding", put(kFifth - 1, "?"), {}, corrupt, whole_file},
      {"a cut in a member", cut_at(kFifth + 900), cut, cut, half_cut},
      {"a cut in padding", cut_at(kFifth - 1), cut, cut, half_cut},
      {"a cut between members", cut_at(kFifth), cut, cut, half_cut},
      {"a cut in a header", cut_at(kFifth + 100), cut, cut, half_cut},
      {"a cut in the first header", cut_at(100), cut, cut, lost_from(0, "truncated")},
      {"no end marker", cut_at(kEnd), cut, cut, {"truncated a.tar"}},
      {"half an end marker", cut_at(kEnd + 512), cut, cut, {"truncated a.tar"}},
      {"a header's bit", put(kFifth, "1"), broken, corrupt, half_broken},
      {"noise over the first header", put(0, noise("", 512)), broken, corrupt, lost_from(0, "file-corrupt")},
      {"a zeroed header", put(kFifth, std::string(512, '\0')), broken, corrupt, half_broken},
      {"zeros from a header on", zero_from(kFifth), broken, corrupt, half_broken},
      {"zeros from inside a member on", zero_from(kFifth + 2000), broken, corrupt, half_broken},
      {"two joined", rewrite([](const std::string& bytes) { return bytes + bytes; }), broken, corrupt,
       whole_file},
      {"a size past the end", set_field(kSizeField, "\x80\0\0\0\x10\0\0\0\0\0\0\0"s), cut, corrupt,
       half_broken},
      {"a negative size", set_field(kSizeField, std::string(12, '\xFF')), broken, corrupt, half_broken},
      {"a size that is no number", set_field(kSizeField, "many"), broken, corrupt, half_broken},
      {"a malformed pax header", set_field(kTypeField, "x"), broken, corrupt, half_broken},
      {"a member turned into a link", set_field(kTypeField, "2"), broken, corrupt, half_broken},
      {"a renamed member",
       set_field(0, "1"),
       {},
       corrupt,
       {"file-corrupt " + record_key(5), "file-corrupt 10000005.bin"}},
  };
}

std::vector<KnownFault> compressed_faults(const std::string& name) {
  const Strings cut = {"error truncated"};
  return {{"garbage after the stream",
           rewrite([](const std::string& bytes) { return bytes + "garbage"; }),
           {"error structure"},
           {"error file-corrupt"},
           {"file-corrupt " + name}},
          {"a cut in the stream's header", cut_at(6), cut, cut, lost_from(0, "truncated")}};
}

std::vector<KnownFault> gzip_faults() {
  std::vector<KnownFault> faults = compressed_faults("a.tar.gz");
  faults.push_back(
      {"no trailer", drop_last(8), {"error truncated"}, {"error truncated"}, {"truncated a.tar.gz"}});
  faults.push_back({"a wrong CRC",
                    [](const fs::path& file) { flip(file, fs::file_size(file) - 6); },
                    {"error structure"},
                    {"error file-corrupt"},
                    {"file-corrupt a.tar.gz"}});
  return faults;
}

Oddity written(const std::string& name, const std::function<std::string()>& bytes, uint64_t records) {
  return {name, [=](const fs::path& file) { write_file(file, bytes()); }, records};
}

// The script writes $1, in a folder of its own.
Oddity scripted(const std::string& name, const std::string& script, uint64_t records) {
  return {name,
          [=](const fs::path& file) {
            ASSERT_EQ(shell("set -e; mkdir d; cd d; " + script, {file}).exit_code, 0);
          },
          records};
}

std::string ten_in_a_tar() { return tar_of(members_of(ten_records())); }

std::string with_signed_checksum() {
  std::string bytes = tar_of({{"\xE9\xE9.txt", "text"}});
  const unsigned long sum = std::stoul(bytes.substr(148, 6), nullptr, 8) - 2 * 256;
  for (size_t digit = 0; digit < 6; ++digit)
    bytes[153 - digit] = static_cast<char>('0' + (sum >> 3 * digit & 7));
  return bytes;
}

std::vector<Oddity> plain_oddities() {
  const std::string long_name = std::string(120, 'd') + "/" + std::string(90, 'n') + ".txt";
  const std::string sparse =
      "for i in $(seq 30); do echo x | dd of=s.bin bs=64k seek=$i status=none; done; echo y >t.txt; ";
  std::vector<Oddity> oddities = {
      written(
          "no members", [] { return std::string(10240, '\0'); }, 0),
      written(
          "an empty member",
          [] {
            return tar_of({{"empty", ""}});
          },
          1),
      written(
          "a member of zeros",
          [] {
            return tar_of({{"zeros.bin", std::string(kMiB, '\0')}});
          },
          1),
      written(
          "a name twice",
          [] {
            return tar_of({{"a.txt", "1"}, {"b.txt", ""}, {"a.txt", "2"}, {"a.txt", "2"}});
          },
          4),
      written(
          "no padding after the marker", [] { return ten_in_a_tar().substr(0, kEnd + 1024); }, 10),
      written("a signed checksum", with_signed_checksum, 1),
      written(
          "a size in base 256",
          [] { return with_field(ten_in_a_tar(), kFifth, kSizeField, "\x80\0\0\0\0\0\0\0\0\0\x23\x28"s); },
          10),
      written(
          "gzip under a plain name", [] { return deflated(ten_in_a_tar(), true); }, 10),
      written(
          "archives in an archive",
          [] {
            return tar_of({{"a.tar", ten_in_a_tar()},
                           {"b.tgz", deflated(ten_in_a_tar(), true)},
                           {"c", ten_in_a_tar()},
                           {"d.txt", ""}});
          },
          31),
      written(
          "a checkpoint in an archive",
          [] {
            return tar_of({{"model.pth.tar", "\x80\x02" + noise("", 900)}, {"._a.tar", "\0\x05\x16\x07"s}});
          },
          2),
      scripted("folders, links and a FIFO",
               R"(mkdir e; echo 1 >e/a; ln e/a hard; ln -s e/a soft; mkfifo fifo; tar cf "$1" .)", 1),
      scripted("records of 1 MiB", R"(echo 1 >a; tar cf "$1" -b 2048 a)", 1),
      scripted("a label, and an incremental dump",
               R"(mkdir e; echo 1 >e/a; tar cf "$1" -V label -g ../snapshot e)", 1),
      scripted("a global pax header", R"(echo 1 >a; tar cf "$1" --format pax --pax-option comment=hello a)",
               1),
      scripted("a sparse file of GNU's", sparse + R"(tar cSf "$1" --format gnu s.bin t.txt)", 2),
      scripted("a sparse file of pax's", sparse + R"(tar cSf "$1" --format pax s.bin t.txt)", 2),
  };
  for (const std::string format : {"pax", "gnutar", "ustar"})
    oddities.push_back(written(
        "a long name in " + format,
        [=] {
          return tar_of({{long_name, "text"}}, format);
        },
        1));
  return oddities;
}

std::vector<Oddity> gzip_oddities() {
  const auto in_two = [] {
    return deflated(ten_in_a_tar().substr(0, 777), true) + deflated(ten_in_a_tar().substr(777), true);
  };
  return {written("two gzip members", in_two, 10),
          written("a plain archive under this name", ten_in_a_tar, 10),
          written(
              "zeros after the stream",
              [] { return deflated(ten_in_a_tar(), true) + std::string(9000, '\0'); }, 10)};
}

std::vector<Oddity> zstd_oddities() {
  const auto as_pzstd_writes = [] {
    return "\x50\x2A\x4D\x18\x04\0\0\0size"s + tar_of(members_of(ten_records()), "gnutar", "zstd");
  };
  return {written("a skippable frame first", as_pzstd_writes, 10)};
}

Specimen tar_specimen(const std::string& format, const std::string& filter, const std::string& file_name) {
  const auto read = [](const fs::path& file) {
    const Extracted extracted = read_with_libarchive(file);
    std::string all;
    for (const auto& [name, content] : extracted.records) all.append(name).append(content);
    return extracted.ended_well ? std::optional(all) : std::nullopt;
  };
  return {
      .name = format + filter,
      .format = "tar",
      .file_name = file_name,
      .write = [=](const fs::path& file,
                   const Records& records) { write_file(file, tar_of(members_of(records), format, filter)); },
      .read = read,
      .code_for_impostor = "wrong-format",
      .checksums_values = filter == "gzip"};
}

}  // namespace

std::vector<Specimen> tar_specimens() {
  Specimen gnu = tar_specimen("gnutar", "", "a.tar");
  gnu.faults = plain_faults();
  gnu.oddities = plain_oddities();
  Specimen v7 = tar_specimen("v7tar", "", "a.tar");
  v7.faults = plain_faults();
  Specimen gzip = tar_specimen("pax", "gzip", "a.tar.gz");
  gzip.faults = gzip_faults();
  gzip.oddities = gzip_oddities();
  Specimen zstd = tar_specimen("gnutar", "zstd", "a.tar.zst");
  zstd.faults = compressed_faults("a.tar.zst");
  zstd.oddities = zstd_oddities();
  return {gnu, v7, tar_specimen("pax", "", "a.tar"), gzip, zstd};
}

}  // namespace dsverify::test
