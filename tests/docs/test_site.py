import re
import subprocess
import sys

FETCHED = re.compile(r'<(?:script|link|img|iframe)\b[^>]*(?:src|href)="((?:https?:)?//[^"]*)"')


def test_the_site_builds_strictly_and_fetches_nothing(root, tmp_path):
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    subprocess.run(build, cwd=root, check=True, timeout=120)
    assert (tmp_path / "walkthroughs" / "fluid.html").exists()
    for page in tmp_path.rglob("*.html"):
        assert not FETCHED.findall(page.read_text(encoding="utf-8")), page
