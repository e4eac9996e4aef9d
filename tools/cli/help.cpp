#include "cli/help.hpp"

#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

namespace dsverify::cli {
namespace {

struct CommandHelp {
  const char* name;
  const char* group;
  const char* example;
};

constexpr const char* kVerifying = "To verify a dataset";
constexpr const char* kMending = "To fetch or mend one";
constexpr const char* kLooking = "To see what it holds";

constexpr auto kCommands = std::to_array<CommandHelp>({
    {"manifest", kVerifying, "dsverify manifest train --decode"},
    {"check", kVerifying, "dsverify check /scratch/train"},
    {"run", kVerifying, "dsverify run /scratch/train --from s3://team/train -- python train.py"},
    {"merge", kVerifying, "dsverify merge 0.json 1.json"},
    {"sync", kMending, "dsverify sync host:/data/train /scratch/train"},
    {"repair", kMending, "dsverify repair /scratch/train --from /data/train"},
    {"undo", kMending, "dsverify undo /scratch/train --dry-run"},
    {"clean", kMending, "dsverify clean train --quarantine train.quarantine --dry-run"},
    {"salvage", kMending, "dsverify salvage train_lmdb -o saved_lmdb"},
    {"inspect", kLooking, "dsverify inspect train --batch 64 --gpu-memory 8GB"},
    {"describe", kLooking, "dsverify describe train --write"},
    {"diff", kLooking, "dsverify diff old.manifest train"},
    {"list", kLooking, "dsverify list train"},
});

// Each name has a space on both sides. A flag that is in none stays under "Options".
constexpr auto kFlagGroups = std::to_array<std::pair<const char*, std::string_view>>({
    {"Which version is meant", " --manifest --no-manifest --expect-id --expect-manifest --signers "},
    {"How much is read",
     " --quick --records --hash --only --sample --seed --shard --fail-fast --cached --no-cache --max-age "},
    {"Whether samples load", " --decode --description --classes --shape --no-leaks "},
    {"The GPU and its memory",
     " --gpu --device --batch --resize --dtype --gpu-memory --activation-factor --model --subdivisions "},
    {"The verdict and the report",
     " --strict --ignore --json --quiet --list-bad --html --resend --progress "},
    {"This machine", " --direct --threads --tmp-dir "},
});

// Commands come in the order of the table, and not in that of their definitions.
class GroupedFormatter : public CLI::Formatter {
 public:
  std::string make_subcommands(const CLI::App* app, CLI::AppFormatMode /*mode*/) const override {
    std::string text;
    std::string_view group;
    for (const CommandHelp& command : kCommands) {
      if (std::exchange(group, command.group) != command.group)
        text += std::string("\n") + command.group + ":\n";
      text += make_subcommand(app->get_subcommand(command.name));
    }
    return text;
  }
};

}  // namespace

void arrange_help(CLI::App& app) {
  app.formatter(std::make_shared<GroupedFormatter>());
  app.footer(
      "`dsverify COMMAND --help` gives its flags, and an example.\nExit codes: 0 ok, 1 damaged, 2 bad usage, "
      "3 unverified. `run` adds 120 to the last three.");
  for (const CommandHelp& help : kCommands) {
    CLI::App& command = *app.get_subcommand(help.name);
    command.footer(std::string("Example: ") + help.example);
    for (CLI::Option* flag : command.get_options()) {
      const auto lists_it = [&](const auto& group) {
        return group.second.find(" " + flag->get_name() + " ") != std::string_view::npos;
      };
      const auto* group = std::find_if(kFlagGroups.begin(), kFlagGroups.end(), lists_it);
      if (group != kFlagGroups.end() && !flag->get_group().empty()) flag->group(group->first);
    }
  }
}

}  // namespace dsverify::cli
