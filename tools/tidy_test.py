import subprocess
import tempfile
import unittest
from pathlib import Path

import tidy

FILES = {
    ".clang-tidy": "",
    "src/a.cpp": '#include "a.hpp"\n',
    "src/a.hpp": "",
    "src/b.cpp": '#include "a.hpp"\n#include "only_b.hpp"\n',
    "src/only_b.hpp": "",
}


class ChoiceTest(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        (self.root / "src").mkdir()
        for name, text in FILES.items():
            (self.root / name).write_text(text)
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "start"]):
            subprocess.run([*git, *arguments], cwd=self.root, check=True)

    def checked_after_changing(self, *names: str, since: str = "HEAD") -> list[str]:
        for name in names:
            (self.root / name).write_text(FILES.get(name, "") + "\n")
        sources = sorted(self.root.glob("src/*.cpp"))
        units = [tidy.Unit(source, self.root, ("g++", str(source))) for source in sources]
        files = tidy.files_to_check(units, since, self.root)
        return [unit.source.name for unit in tidy.units_for(files, units)]

    def test_a_new_source_is_checked_alone(self) -> None:
        self.assertEqual(self.checked_after_changing("src/new.cpp", "notes.md"), ["new.cpp"])

    def test_a_header_is_checked_through_a_source_that_includes_it(self) -> None:
        self.assertEqual(self.checked_after_changing("src/only_b.hpp"), ["b.cpp"])

    def test_a_changed_source_serves_for_its_headers(self) -> None:
        self.assertEqual(self.checked_after_changing("src/a.hpp", "src/b.cpp"), ["b.cpp"])

    def test_a_new_configuration_checks_everything(self) -> None:
        self.assertEqual(self.checked_after_changing(".clang-tidy"), ["a.cpp", "b.cpp"])

    def test_a_shallow_clone_checks_everything(self) -> None:
        self.assertEqual(self.checked_after_changing(since="0" * 40), ["a.cpp", "b.cpp"])

    def test_a_header_that_nothing_includes_is_an_error(self) -> None:
        with self.assertRaisesRegex(SystemExit, "stray.hpp: no compile command"):
            self.checked_after_changing("src/stray.hpp")
