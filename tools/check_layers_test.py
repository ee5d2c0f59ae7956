import tempfile
import unittest
from pathlib import Path

import check_layers


def faults(files: dict[str, str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        src = Path(folder, "src")
        for name, text in ({"gyre.hpp": "", "gyre.h": ""} | files).items():
            path = src / "gyre" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return list(check_layers.faults(src))


class CheckLayersTest(unittest.TestCase):
    def test_the_prover_and_tests_may_use_a_device(self) -> None:
        text = '#include "gyre/hal/ops.hpp"'
        self.assertEqual(faults({"circle/prover/a.cpp": text, "circle/a_test.cpp": text}), [])

    def test_the_verifier_may_not(self) -> None:
        self.assertEqual(
            faults({"circle/verifier/a.cpp": '\n#include "gyre/hal/ops.hpp"'}),
            ["src/gyre/circle/verifier/a.cpp:2: circle may not include gyre/hal/ops.hpp"],
        )

    def test_another_spelling_does_not_hide_an_include(self) -> None:
        for header in ('"../hal/a.hpp"', "<gyre/hal/a.hpp>", '"gyre/math/../hal/a.hpp"'):
            with self.subTest(header):
                self.assertEqual(len(faults({"kernels/a.cu": f"# include {header}"})), 1)

    def test_only_one_file_chooses_the_protocol(self) -> None:
        text = "if (air.protocol() == Protocol::kSwirl) return;"
        (fault,) = faults({"protocol/choice.hpp": text, "swirl/a.cpp": text, "cli/a.cpp": text})
        self.assertIn("cli/a.cpp:1: ask the proof system", fault)

    def test_a_new_folder_needs_a_layer(self) -> None:
        (fault,) = faults({"new/a.cpp": ""})
        self.assertIn("in no layer", fault)

    def test_the_public_header_exposes_no_dependency(self) -> None:
        files = {
            "gyre.hpp": '#include <vector>\n#include "gyre/base/a.hpp"',
            "base/a.hpp": "#include <fmt/core.h>",
            "base/private.hpp": "#include <fmt/format.h>",
        }
        self.assertEqual(
            faults(files), ["src/gyre/base/a.hpp:1: gyre/gyre.hpp would expose fmt/core.h"]
        )
