"""What the manual mentions exists: commands, options, Python names, files and pages."""

import ast
import inspect
import pkgutil
import re
import shlex

import typer.main

from rheoid.cli import app

RHEOID = typer.main.get_command(app)
# Their options are not ours.
OTHER_PROGRAMS = ("uv ", "python ", "pip ", "pytest ")


def descend(words):
    """The command that the words after `rheoid` name, and the words that are left."""
    command = RHEOID
    while words and hasattr(command, "commands") and words[0] != "COMMAND":
        command, words = command.commands[words[0]], words[1:]
    return command, words


def options_of(command):
    own = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    return own.union(["--help"], *map(options_of, getattr(command, "commands", {}).values()))


def test_every_command_parses(page_with_code):
    """Even in the blocks that cannot be run."""
    blocks = [block for block in page_with_code.blocks if block.language == "sh"]
    for words in (words for block in blocks for words in block.commands()):
        if "rheoid" in words:
            command, rest = descend(words[words.index("rheoid") + 1 :])
            command.make_context("rheoid", rest)


def test_the_options_in_the_text_exist(page):
    for span in page.spans:
        command = RHEOID
        if span.startswith("rheoid "):
            command, _ = descend(shlex.split(span)[1:])
        elif span.startswith(OTHER_PROGRAMS) or ".py " in span:
            continue
        assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", span)) <= options_of(command), span


def test_the_python_names_and_their_keywords_exist(page):
    for name in re.findall(r"(?<![\w/.-])rheoid(?:\.[A-Za-z_]\w*)+", page.text):
        pkgutil.resolve_name(name)
    for span in page.spans:
        if called := re.fullmatch(r"(rheoid[\w.]+)\(.*\)", span):
            keywords = {each.arg: None for each in ast.parse(span, mode="eval").body.keywords}
            inspect.signature(pkgutil.resolve_name(called[1])).bind_partial(**keywords)


def test_the_files_and_links_lead_somewhere(page, root):
    for span in page.spans:
        for path in re.findall(r"(?<![\w/])(?:src|tests|benchmarks|examples|docs)/[\w./-]*", span):
            assert (root / path).exists(), span
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]+\.(?:md|png))', page.text):
        assert (page.path.parent / link).exists(), link


def test_no_example_escapes_the_checks(page):
    assert len(re.findall(r"^\s*```", page.text, re.MULTILINE)) == 2 * len(page.blocks)
    assert {block.language for block in page.blocks} <= {"sh", "python", "text", "toml", "json"}


def test_the_source_names_only_pages_that_exist(root):
    for path in (root / "src").rglob("*.py"):
        for name in re.findall(r"docs/[\w/-]+\.md", path.read_text(encoding="utf-8")):
            assert (root / name).exists(), path
