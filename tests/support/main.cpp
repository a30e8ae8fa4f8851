// The entry point of every test program. add_test_cases.cmake is the other half of its dealings with ctest.

#define CATCH_CONFIG_RUNNER
#include <cstdlib>
#include <iostream>
#include <string_view>

#include "support/catch.hpp"
#include "support/files.hpp"

namespace {

constexpr int skip_status = 77;

/// The argument that makes Catch2 run the test of this name.
std::string filter_for(std::string_view name) {
  std::string filter;
  for (const char letter : name) {
    if (std::string_view(R"(\,[]*~")").find(letter) != std::string_view::npos) filter += '\\';
    filter += letter;
  }
  return filter;
}

void print_entry(const Catch::TestCaseInfo& test) {
  const auto has = [&](const char* tag) { return test.tagsAsString().find(tag) != std::string::npos; };
  if (has("[table]")) return;  // One that makes a table for the manual takes too long for ctest.
  const char* label = has("[slow]") ? "slow" : has("[long]") ? "long" : "";
  std::cout << "add_test_case([==[" << test.name << "]==] [==[" << filter_for(test.name) << "]==] \"" << label
            << "\" " << skip_status << ")\n";
}

void print_entries() {
  const auto& registry = Catch::getRegistryHub().getTestCaseRegistry();
#if CATCH_VERSION_MAJOR >= 3
  for (const Catch::TestCaseInfo* test : registry.getAllInfos()) print_entry(*test);
#else
  for (const Catch::TestCaseInfo& test : registry.getAllTests()) print_entry(test);
#endif
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): an exception ends the program, which fails the test.
int main(int argc, char** argv) {
  Catch::Session session;
  if (argc == 2 && std::string_view(argv[1]) == "--list-for-ctest") {
    print_entries();
    return EXIT_SUCCESS;
  }
#if CATCH_VERSION_MAJOR < 3
  session.configData().warnings = Catch::WarnAbout::NoTests;  // A name that matches nothing fails, as in 3.
#endif
  // Catch2's own status is a count of failures, which could be mistaken for a skip.
  if (session.run(argc, argv) != 0) return EXIT_FAILURE;
  return uq::test::skipped() ? skip_status : EXIT_SUCCESS;
}
