// Expr, Word32 and the functions of formulas.

#include <nanobind/operators.h>
#include <nanobind/stl/pair.h>

#include "gyre/air/builder/air_draft.hpp"
#include "gyre/python/casters.hpp"

namespace gyre::python {
namespace {

using namespace nb::literals;
using Binary = Expr (*)(const Expr&, const Expr&);

void bind_arithmetic(nb::class_<Expr>& expr, const std::string& name, Binary apply) {
  expr.def(("__" + name + "__").c_str(),
           [apply](const Expr& left, const Operand& right) { return apply(left, right); },
           nb::is_operator())
      .def(("__r" + name + "__").c_str(),
           [apply](const Expr& right, const Operand& left) { return apply(left, right); },
           nb::is_operator());
}

void bind_comparison(nb::class_<Expr>& expr, const char* name, const char* symbol) {
  expr.def(name, [symbol](const Expr& left, const Operand& right) {
    return detail::ExprNode::operation(detail::Precedence::kComparison, &left, symbol, &right);
  });
}

void bind_expr(nb::module_& module) {
  nb::class_<Expr> expr(
      module, "Expr",
      "An expression over one table's names.\n\n"
      "Constraints and lookups have the field's `+`, `-`, `*` and `**`. Formulas also have `//`, "
      "`%`, `<<`, `>>`, `&`, `|`, `^` and the comparisons, on integers of 64 bits.");
  expr.def("next", &Expr::next, "The value in the next row. Rows wrap around.")
      .def("prev", &Expr::prev, "The value in the row before.")
      .def("shift", &Expr::shift, "rows"_a, "The value this many rows on.")
      .def(-nb::self)
      .def("__pow__", &Expr::pow, nb::is_operator())
      .def("__bool__", [](const Expr& /*value*/) -> bool {
        throw nb::type_error(
            "an Expr has a value on each row, so `if`, `and`, `or` and `not` cannot test it; use "
            "`select`, `&`, `|` or `table.when`");
      });
  bind_arithmetic(expr, "add", [](const Expr& a, const Expr& b) { return a + b; });
  bind_arithmetic(expr, "sub", [](const Expr& a, const Expr& b) { return a - b; });
  bind_arithmetic(expr, "mul", [](const Expr& a, const Expr& b) { return a * b; });
  bind_arithmetic(expr, "floordiv", operator/);
  bind_arithmetic(expr, "mod", operator%);
  bind_arithmetic(expr, "lshift", operator<<);
  bind_arithmetic(expr, "rshift", operator>>);
  bind_arithmetic(expr, "and", operator&);
  bind_arithmetic(expr, "or", operator|);
  bind_arithmetic(expr, "xor", [](const Expr& a, const Expr& b) {
    return formula::call("xor", {a, b});
  });
  bind_comparison(expr, "__eq__", " == ");
  bind_comparison(expr, "__ne__", " != ");
  bind_comparison(expr, "__lt__", " < ");
  bind_comparison(expr, "__le__", " <= ");
  bind_comparison(expr, "__gt__", " > ");
  bind_comparison(expr, "__ge__", " >= ");
  expr.attr("__hash__") = nb::none();
  module.def(
      "pack", [](const std::vector<Operand>& bits) { return pack(exprs_of(bits)); }, "bits"_a,
      "The number that has these bits, from the lowest. There are from 1 to 30.");
}

void bind_word32(nb::module_& module) {
  nb::class_<Word32>(
      module, "Word32",
      "A word of 32 bits: both a formula that computes it, and expressions for constraints.\n\n"
      "`^`, `>>`, `rotr` and `choose` need its bits. `+` adds the halves, until `Table.carry` "
      "takes "
      "their excess off. `flag * word` is the word or zero.")
      .def(nb::init<uint32_t>(), "constant"_a)
      .def(nb::init<Operand, Operand>(), "low"_a, "high"_a)
      .def_prop_ro("formula", &Word32::formula, nb::rv_policy::copy, "What computes it.")
      .def_prop_ro("bits", &Word32::bits, nb::rv_policy::copy, "From the lowest, if it has them.")
      .def_prop_ro(
          "halves",
          [](const Word32& word) { return std::pair(word.halves()[0], word.halves()[1]); },
          nb::rv_policy::move, "Of 16 bits each, the low one first.")
      .def("next", &Word32::next, "The word in the next row, for constraints.")
      .def("rotr", &Word32::rotr, "bits"_a, "The word rotated to the right.")
      .def("__eq__",
           [](const Word32& /*word*/, nb::handle /*other*/) -> bool {
             throw nb::type_error("compare two words with `table.assert_eq`, or their `formula`s");
           })
      .def(nb::self + nb::self)
      .def(nb::self ^ nb::self)  // NOLINT(misc-redundant-expression): nanobind's notation.
      .def(nb::self >> uint32_t())
      .def(
          "__rmul__", [](const Word32& word, const Operand& flag) { return flag * word; },
          nb::is_operator());
  module.def(
      "choose",
      [](const Word32& mask, const Word32& ones, const Word32& zeros) {
        return choose(mask, ones, zeros);
      },
      "mask"_a, "ones"_a, "zeros"_a,
      "Has the bit of `ones` where `mask` has a 1, and that of `zeros` elsewhere.");
}

}  // namespace

void bind_expressions(nb::module_& module) {
  bind_expr(module);
  bind_word32(module);
  module.def("source", formula::source);
  module.def("call", [](const std::string& function, const std::vector<Operand>& arguments) {
    return formula::call(function, exprs_of(arguments));
  });
}

}  // namespace gyre::python
