"""The manual's commands and programs run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, doc_blocks, torquelab, write_doc_files

PAGES = ["README.md", *(f"docs/{page.name}" for page in sorted(ROOT.glob("docs/*.md")))]
# These wait for a person or for a running simulator, and have tests of their own.
NOT_HERE = ("view", "switch")


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_commands_and_programs_run(page):
    write_doc_files(page)
    for language, text in doc_blocks(page):
        if language == "python" and not text.startswith("# "):
            subprocess.run([sys.executable, "-c", text], check=True)
        for line in text.splitlines() if language == "sh" else ():
            words = shlex.split(line, comments=True)
            if words[:3] == ["python", "-m", "pytest"]:
                subprocess.run([sys.executable, *words[1:]], check=True)
            if words[0] == "torquelab" and words[1] not in NOT_HERE:
                output = torquelab(*(words[1 : words.index(">")] if ">" in words else words[1:]))
                assert output.status == 0, output.err


def test_the_reference_of_keys_is_what_the_schema_gives():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    remedy = "run: torquelab schema --markdown > docs/reference.md"
    assert page == torquelab("schema", "--markdown").out, remedy


def test_the_reference_explains_every_key_that_the_schema_takes():
    def keys(schema):
        if isinstance(schema, dict):
            yield from schema.get("properties", ())
        if isinstance(schema, dict | list):
            for part in schema.values() if isinstance(schema, dict) else schema:
                yield from keys(part)

    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    explained = re.findall(r"^\| `(?:[\w.]+\.)?(\w+)` \|.*\. \|$", page, re.M)
    assert len(explained) == len(re.findall(r"^\| `", page, re.M))
    # The text around the tables has these three.
    assert {*keys(torquelab("schema").json)} - {*explained} == {"robots", "linear", "angular"}


def test_the_index_lists_every_page():
    index = (ROOT / "docs" / "README.md").read_text(encoding="utf-8")
    listed = {f"docs/{name}" for name in re.findall(r"\]\((\w+\.md)\)", index)}
    assert listed == {*PAGES} - {"README.md", "docs/README.md"}


def test_the_tutorials_late_loop_fails_as_it_says():
    write_doc_files("docs/tutorial.md")
    (text,) = (text for language, text in doc_blocks("docs/tutorial.md") if language == "console")
    check, run = (torquelab(*line.split()[1:]) for line in text.splitlines())
    assert (check.status, run.status) == (1, 1)
    assert "unstable" in check.out and "unmet" in run.out


def test_the_manuals_table_of_rates_is_what_its_sweeps_give():
    text = (ROOT / "docs" / "sweeps.md").read_text(encoding="utf-8")
    commands = re.findall(r"^torquelab (sweep arm_step .*)", text, re.M)
    errors = [
        row["final_error"]
        for command in commands
        for row in torquelab(*shlex.split(command), "--json").json
    ]
    printed = [
        float(cell)
        for row in re.findall(r"^\| \d+ Hz \| \d+ Hz \|(.*)\|", text, re.M)
        for cell in row.split("|")
    ]
    assert errors == pytest.approx(printed, rel=4e-5)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\(([^)#:]*)#?([^):]*)\)", (ROOT / page).read_text(encoding="utf-8")
    ):
        path = (ROOT / page).parent / (target or Path(page).name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
