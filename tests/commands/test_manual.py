"""The manual says what the product does."""

import itertools
import json
import os
import random
import re
import shutil
import subprocess

import pytest
from alarms import write_calls
from datasets import write_pictures
from harness import BIN, BUILD, ROOT, nas, scripted
from models import swings, write_log
from sounds import write_whistles

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/export.md"])
def test_the_commands_run(tmp_path, page):
    """With few trials in place of a time, and small stand-ins for the data. scripts/ has the tests themselves."""
    write_pictures(tmp_path / "photos", ["cats", "dogs"], each=20)
    shutil.copy(tmp_path / "photos/cats/part0_0.png", tmp_path / "new.jpg")
    shutil.copy(write_whistles(tmp_path / "words", each=8) / "up/up_p0_0.wav", tmp_path / "new.wav")
    if page == "docs/tutorial.md":
        write_calls(tmp_path / "wake")
    generator = random.Random(1)
    for person, label in itertools.product(["anna", "ben", "cleo", "dan", "eva"], range(2)):
        write_log(tmp_path / f"logs/class{label}/{person}_1.csv", swings(label, 300, generator))
    rows = "".join(f"{cement},{cement / 7 + generator.random():.2f}\n" for cement in generator.sample(range(999), 100))
    (tmp_path / "mixtures.csv").write_text(f"cement,strength\n{rows}")
    shutil.make_archive(tmp_path / "cifar-10-binary", "gztar", ROOT / "tests/samples/format-1/data")
    (tmp_path / "build").symlink_to(BUILD)
    commands = re.findall(r"^    ((?:build/bin/)?nas-.*)", (ROOT / page).read_text(), re.MULTILINE)
    assert len(commands) >= 3
    for command in commands:
        small = re.sub(r"--time (\d+)m", r"--trials 3 --set training.epochs=1 --set final.epochs=1", command)
        small = small.replace("--final", "--final --set final.epochs=1").replace("--trial 17", "--trial 2")
        path = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}
        done = subprocess.run(small, shell=True, cwd=tmp_path, env=path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{command}\n{done.stderr}"


def test_every_setting_is_in_the_reference(tmp_path):
    printed = nas("run", *scripted(tmp_path), "--dry-run").stdout
    settings = json.JSONDecoder().raw_decode(printed)[0]
    keys = [f"{group}.{key}" for group, inner in settings.items() if isinstance(inner, dict) for key in inner]
    keys = [key for key in keys if not key.startswith("input.")]  # facts of the data
    reference = (ROOT / "docs/settings.md").read_text()
    assert len(keys) > 50
    missing = [key for key in keys if f"`{key}`" not in reference]
    assert [key for key in missing if f"`{key.replace('final.', 'training.')}`" not in reference] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for target, _, anchor in (
            link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text())
        ):
            path = page.parent / target if target else page
            assert path.exists(), f"{page}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], anchor
    assert all(f"docs/{page.name}" in PAGES[0].read_text() for page in PAGES[1:])
