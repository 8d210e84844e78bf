"""Which edits change the fingerprint of a job: to a researcher's package, and to ours."""

import pytest
from workflows import ROOT

from kernelucb.study.pipeline import fingerprint
from kernelucb.study.policies import BUILT_IN, ON_ACTIONS

FILES = {
    "own/__init__.py": "",
    "own/deep/__init__.py": "",
    "own/deep/policy.py": "from .. import near\nfrom ..far import x\nimport beside, numpy\n",
    "own/near.py": "def f():\n    from .lazy import y\n",
    "own/lazy.py": "from . import Helper\n",
    "own/Helper.py": "",
    "own/far/__init__.py": "from .inner import x\n",
    "own/far/inner.py": "",
    "beside.py": "raise SystemExit('the source is read, and never run')\n",
    "own/unused.py": "",
}


def afresh():
    for function in vars(fingerprint).values():
        getattr(function, "cache_clear", lambda: None)()
    return fingerprint.fingerprint("own.deep.policy")


@pytest.mark.parametrize("edited", FILES)
def test_it_changes_with_every_file_that_an_import_would_run(edited, tmp_path, monkeypatch):
    for name, code in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    before = afresh()
    (tmp_path / edited).write_text(FILES[edited] + "EDITED = True\n")
    assert (afresh() != before) == (edited != "own/unused.py")


def test_no_job_of_the_paper_depends_on_the_recommender_or_the_feed_reader(monkeypatch):
    """Nor on `compare` or the benchmark. All built-in kinds and claims count as the paper's."""
    reached, read = set(), fingerprint._read
    monkeypatch.setattr(
        fingerprint, "_read", lambda source: reached.add(str(source)) or read(source)
    )
    steps = [ROOT / f"scripts/steps/{name}.py" for name in "data runs tables claims pages".split()]
    sources = [*steps, *ROOT.glob("scripts/claims/*.py"), *ROOT.glob("notebooks/*.ipynb")]
    sources += [*ROOT.glob("src/kernelucb/study/datasets/*.py"), BUILT_IN, ON_ACTIONS]
    fingerprint.fingerprint.__wrapped__(*sources)
    assert "kernelucb.ridge.posterior" in reached
    apart = "recommender", "service", "compare", "cli", "tables.opml"
    assert not [name for name in reached if name.startswith(tuple(f"kernelucb.{a}" for a in apart))]
    assert not [name for name in reached if name.startswith("kernelucb_workflow.benchmark")]
