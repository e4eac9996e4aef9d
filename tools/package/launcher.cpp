// A bundle's bin/NAME. It starts libexec/dsverify/NAME.program with the loader and the libraries that lie
// there. It is linked statically, so it needs neither a shell nor the system's glibc.
#include <sys/auxv.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes it
  const fs::path self = fs::canonical(reinterpret_cast<const char*>(getauxval(AT_EXECFN)), ignored);
  const fs::path folder = self.parent_path().parent_path() / "libexec/dsverify";

  // The loader has the program's name, which the process then has too.
  const std::string loader = folder / self.filename();

  // The option takes the place of LD_LIBRARY_PATH, through which a container may supply the GPU's driver.
  // The variable itself stays as it is, for the job that `dsverify run` starts.
  std::string libraries = folder;
  if (const char* more = std::getenv("LD_LIBRARY_PATH"); more != nullptr && *more != '\0')
    libraries.append(":").append(more);
  std::vector<std::string> words{loader,           "--inhibit-rpath", "",
                                 "--library-path", libraries,         loader + ".program"};
  words.insert(words.end(), argv + 1, argv + argc);

  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execv(arguments[0], arguments.data());
  std::perror(arguments[0]);
  return 127;
}
