// AirBuilder and its tables.

#include <nanobind/stl/filesystem.h>

#include "gyre/api/air_builder.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/python/casters.hpp"

namespace gyre::python {
namespace {

using namespace nb::literals;
using Table = TableBuilder;
using Text = const std::string&;
using Operands = const std::vector<Operand>&;

// Each of these lets a method take integers where C++ converts them.

template <class Result>
auto of_one(Result (Table::*method)(const Expr&) const) {
  return [method](const Table& table, const Operand& value) { return (table.*method)(value); };
}

template <class Result>
auto of_one(Result (Table::*method)(Text, const Expr&) const) {
  return [method](const Table& table, Text name, const Operand& value) {
    return (table.*method)(name, value);
  };
}

template <class Result, class List>
auto of_list(Result (Table::*method)(Text, List) const) {
  return [method](const Table& table, Text name, Operands values) {
    return (table.*method)(name, exprs_of(values));
  };
}

void bind_declarations(nb::class_<Table>& table) {
  table.def("column", &Table::column, "name"_a, "Declares the next column of the trace.")
      .def(
          "columns",
          [](const Table& self, const nb::args& names) {
            std::vector<std::string> texts;
            if (!nb::try_cast(names, texts)) throw nb::type_error("write it as columns('a', 'b')");
            return map_vector(texts, [&](Text name) { return self.column(name); });
          },
          nb::sig("def columns(self, *names: str) -> list[Expr]"), "Declares several columns.")
      .def("column_array", &Table::column_array, "name"_a, "size"_a,
           "Declares the columns `name[0]`, `name[1]` and so on.")
      .def("fixed_column", &Table::fixed_column, "name"_a, "file"_a, "id"_a = "",
           "Declares a column that the verifier knows too, from a file.")
      .def("public_value", &Table::public_value, "name"_a, "Declares a public value.")
      .def("public_array", &Table::public_array, "name"_a, "size"_a,
           "Declares an array of public values.")
      .def("let", of_one(&Table::let), "name"_a, "value"_a, "Names an expression.")
      .def("let_array", of_list(&Table::let_array), "name"_a, "values"_a,
           "Names an array of expressions.")
      .def("add_cached_group", &Table::add_cached_group, "columns"_a,
           "Makes columns a group, which SWIRL commits to apart from the rest.")
      .def("__getitem__", &Table::operator[], "name"_a,
           R"(A name that is already declared, or "first" or "last".)");
}

void bind_recipe(nb::class_<Table>& table) {
  table
      .def("compute", of_one(&Table::compute), "name"_a, "formula"_a,
           "Declares a column that Gyre computes. The formula constrains nothing.")
      .def("compute_array", of_list(&Table::compute_array), "name"_a, "formulas"_a,
           "Declares an array of computed columns.")
      .def("compute_fixed", of_one(&Table::compute_fixed), "name"_a, "formula"_a,
           "Declares a fixed column, by a formula of `ROW` and `ROWS`.")
      .def("periodic", of_list(&Table::periodic), "name"_a, "values"_a,
           "Declares a fixed column that repeats these values.")
      .def("compute_public", of_one(&Table::compute_public), "name"_a, "formula"_a,
           "Declares a public value, by a formula for the last row.")
      .def("compute_public_array", of_list(&Table::compute_public_array), "name"_a, "formulas"_a,
           "Declares an array of computed public values.")
      .def("word", of_one(&Table::word), "name"_a, "formula"_a,
           "Declares a value of 64 bits that only formulas read.")
      .def("word_array", of_list(&Table::word_array), "name"_a, "formulas"_a,
           "Declares an array of words.")
      .def(
          "then",
          [](const Table& self, const Expr& value, const Operand& formula) {
            self.then(value, formula);
          },
          "value"_a, "formula"_a,
          "Makes a computed column or a word a recurrence. Its own formula then starts each run.")
      .def("compute_bits", of_one(&Table::compute_bits), "name"_a, "formula"_a,
           "Declares the 32 bits of a word as columns, and constrains each to 0 or 1.")
      .def("compute_halves", of_one(&Table::compute_halves), "name"_a, "formula"_a,
           "Declares the two halves of a word as columns, with no constraints.")
      .def("carry", &Table::carry, "name"_a, "sum"_a, "bus"_a,
           "The sum modulo 2^32, wherever you constrain it to equal a word whose halves have 16 "
           "bits.\n\nIts carries are looked up on `bus`, which must offer only numbers below 2^14.")
      .def("pad", of_one(&Table::pad), "column"_a, "formula"_a,
           "Fills a column up to the table's height, so that its trace may have any.")
      .def("set_least_rows", of_one(&Table::set_least_rows), "formula"_a,
           "Gives the table at least this many rows.")
      .def("mark_free", of_one(&Table::mark_free), "column"_a, "when"_a = 1,
           "Tells `check` that a column is the prover's choice on purpose.");
}

void bind_rules(nb::class_<Table>& table) {
  table
      .def("when", of_one(&Table::when), "condition"_a,
           "The same table, with constraints and lookups' counts multiplied by the condition.")
      .def("when_first_row", &Table::when_first_row, "As `when`, for the first row.")
      .def("when_last_row", &Table::when_last_row, "As `when`, for the last row.")
      .def("when_transition", &Table::when_transition, "As `when`, for all rows but the last.")
      .def("in_batch", &Table::in_batch, "batch"_a,
           "The same table, with lookups put in this batch.")
      .def("named", &Table::named, "name"_a,
           "The same table, with this name in messages for the rules that it adds.")
      .def("assert_zero", of_one(&Table::assert_zero), "value"_a, "Adds a constraint.")
      .def("assert_bool", of_one(&Table::assert_bool), "value"_a, "Constrains a value to 0 or 1.")
      .def(
          "assert_eq",
          [](const Table& self, const Operand& left, const Operand& right) {
            self.assert_eq(left, right);
          },
          "left"_a, "right"_a, "Constrains two values, or two words, to be equal.")
      .def(
          "assert_eq",
          [](const Table& self, const Word32& left, const Word32& right) {
            self.assert_eq(left, right);
          },
          "left"_a, "right"_a)
      .def(
          "send",
          [](const Table& self, Text bus, Operands values, const Operand& count, uint32_t weight) {
            self.send(bus, exprs_of(values), count, weight);
          },
          "bus"_a, "values"_a, "count"_a = 1, "weight"_a = 1,
          "Looks a tuple up. Your constraints must keep the count within the weight.")
      .def(
          "receive",
          [](const Table& self, Text bus, Operands values, const Operand& count) {
            self.receive(bus, exprs_of(values), count);
          },
          "bus"_a, "values"_a, "count"_a = 1, "Offers a tuple this many times.")
      .def("offer", of_list(&Table::offer), "bus"_a, "values"_a,
           "Offers a tuple on every row, and has Gyre count its uses.");
}

void bind_air_builder(nb::module_& module) {
  using Count = std::optional<uint64_t>;
  nb::class_<AirBuilder>(module, "AirBuilder", "Writes an AIR file.")
      .def(nb::init<>())
      .def_static("load", &AirBuilder::load, "path"_a, "Starts from an AIR file.")
      .def_static(
          "parse", [](Text text) { return AirBuilder::parse(text); }, "text"_a,
          "Starts from an AIR file's text.")
      .def(
          "set_protocol",
          [](const AirBuilder& self, Text name) { self.set_protocol(protocol_named(name)); },
          "protocol"_a, R"(Chooses "circle" or "swirl".)")
      .def("set_secret", &AirBuilder::set_secret, "is_secret"_a,
           "With False, proofs may give the traces away.")
      .def("set_bus_number", &AirBuilder::set_bus_number, "bus"_a, "number"_a,
           "Fixes a bus's number, to match another system's.")
      .def("add_input", &AirBuilder::add_input, "name"_a, "columns"_a = nb::tuple(),
           "Declares values that only formulas read. Without columns they are bytes.")
      .def(
          "add_table",
          [](const AirBuilder& self, Text name, Count rows, Count max_rows, bool optional,
             Count run) {
            return self.add_table(name, {rows, max_rows, optional, run});
          },
          "name"_a, nb::kw_only(), "rows"_a = nb::none(), "max_rows"_a = nb::none(),
          "optional"_a = false, "run"_a = nb::none(),
          "Adds a table. The keywords are the AIR file's keys.")
      .def("table", &AirBuilder::table, "name"_a, "A table that it already has.")
      .def(
          "build",
          [](const AirBuilder& self, const std::optional<std::string>& protocol,
             const std::optional<FixedFiles>& fixed) {
            return self.build(air_options(protocol, fixed));
          },
          nb::kw_only(), "protocol"_a = nb::none(), "fixed"_a = nb::none(),
          "Checks the AIR as `Air.load` does. Messages cite the lines of `to_json`.")
      .def("to_json", &AirBuilder::to_json, "The AIR file's text.")
      .def("save", &AirBuilder::save, "path"_a, "Writes the AIR file, atomically.");
}

}  // namespace

void bind_builder(nb::module_& module) {
  nb::class_<Table> table(module, "Table", "Adds to one table of an `AirBuilder`.");
  bind_declarations(table);
  bind_recipe(table);
  bind_rules(table);
  bind_air_builder(module);
}

}  // namespace gyre::python
