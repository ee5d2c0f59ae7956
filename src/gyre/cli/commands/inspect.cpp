// `gyre inspect` and `gyre export`, which read a proof or a key without its AIR.

#include <unistd.h>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/io/file.hpp"
#include "gyre/protocol/choice.hpp"

namespace gyre::cli {
namespace {

struct ExportArguments : Arguments {
  std::optional<std::string> proof;
  bool wants_statement = false;
};

// Until a verifier has matched them with an AIR's, a proof's names may be any bytes.
Statement with_printable_names(Statement statement) {
  for (TableRows& table : statement.tables) table.name = printable(table.name);
  for (const auto& [name, value] : std::exchange(statement.public_values, {})) {
    statement.public_values[printable(name)] = value;
  }
  return statement;
}

void inspect_key(const Arguments& arguments) {
  const Statement statement = with_printable_names(Key::load(arguments.operand).statement());
  Json json{{"ok", true}, {"key", true}};
  jobs::add_statement(json, statement);
  json.erase("public");
  print(arguments.json ? json_line(json)
                       : fmt::format("{} is a key; it pins\n{}  settings: {}\n",
                                     io::display(arguments.operand), describe(statement),
                                     proof_system_of(statement.protocol).flags_text(statement)));
}

bool run_inspect(const Arguments& arguments) {
  if (air::kind_of_file(arguments.operand) == air::FileKind::kKey) {
    inspect_key(arguments);
    return true;
  }
  const Proof proof = Proof::load(arguments.operand);
  const Statement statement = with_printable_names(proof.statement());
  const size_t total_bytes = proof.bytes().size();
  Json json{{"ok", true}, {"verified", false}, {"bytes", total_bytes}};
  jobs::add_statement(json, statement);
  std::string text = fmt::format(
      "{} is not verified; it claims\n{}  settings: {}\n{} bytes\n", io::display(arguments.operand),
      describe(statement), proof_system_of(statement.protocol).flags_text(statement), total_bytes);
  for (const auto& [name, size_bytes] : state_of(proof).parts()) {
    json["parts"].push_back({{"name", name}, {"bytes", size_bytes}});
    text += fmt::format("  {:<20}{:>10}{:>7.1f}%\n", name, size_bytes,
                        100 * static_cast<double>(size_bytes) / static_cast<double>(total_bytes));
  }
  print(arguments.json ? json_line(json) : text);
  return true;
}

void print_export(Protocol protocol, const std::string& bytes, const char* after_json) {
  if (proof_system_of(protocol).traits.exports_json) return print(bytes + after_json);
  if (isatty(STDOUT_FILENO) != 0) {
    fail_input("OpenVM's encoding is binary, so send standard output to a file or a pipe");
  }
  print(bytes);
}

bool run_export(const ExportArguments& arguments) {
  const std::optional<Proof> proof =
      arguments.proof ? std::optional(Proof::load(*arguments.proof)) : std::nullopt;
  if (arguments.job.key) {
    const Key key = Key::load(*arguments.job.key);
    print_export(key.statement().protocol, key.export_key(), "\n");
  } else if (!proof) {
    fail_input("give a proof to export, or a key with --key");
  } else if (arguments.wants_statement) {
    print(proof->export_statement() + '\n');
  } else {
    print_export(proof->statement().protocol, proof->export_proof(), "");
  }
  return true;
}

}  // namespace

void declare_inspect(Flags& flags) {
  Arguments& arguments = flags.bind(run_inspect);
  flags.required("PROOF", "", arguments.operand, "The proof file, or a key file");
}

void declare_export(Flags& flags) {
  ExportArguments& arguments = flags.bind(run_export);
  flags.text("PROOF", "", arguments.proof, "The proof file");
  flags.toggle("--statement", arguments.wants_statement,
               "Instead: the heights, public values and lookup sums");
  flags.add_key("Instead: this key");
  flags.exclude("--key", "--statement");
}

}  // namespace gyre::cli
