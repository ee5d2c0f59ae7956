"""Links and cited paths lead somewhere. The link checker comes from tools/setup/linters.sh."""

import re
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def git(*arguments: str) -> list[str]:
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).splitlines()


class DocsTest(unittest.TestCase):
    def test_every_relative_link_and_anchor_resolves(self) -> None:
        command = ["lychee", "--offline", "--include-fragments", *git("ls-files", "*.md")]
        run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)

    def test_every_page_that_code_cites_exists(self) -> None:
        self.assert_exist(git("grep", "-IoE", r"\bdocs/[a-zA-Z_./-]+\.(md|json|svg)"))

    def test_every_path_that_the_docs_cite_exists(self) -> None:
        pattern = r"`(cmake|examples|rust|src|tests|tools)/[a-zA-Z0-9_./-]*[` ]"
        self.assert_exist(git("grep", "-oE", pattern, "--", "docs/*.md", "README.md"))

    def assert_exist(self, citations: list[str]) -> None:
        paths = {line: re.sub(r"^.*:|[` ]", "", line) for line in citations}
        self.assertEqual([line for line, path in paths.items() if not (ROOT / path).exists()], [])
