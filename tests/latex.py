"""Compiling tables with LaTeX itself."""

import re
import shutil
import subprocess

import pytest


def overfull_boxes(tables, folder, in_floats=False):
    """What LaTeX says of boxes that stick out, in an article of one column and in one of two."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    form = r"\begin{table}\input{%s}\end{table}" if in_floats else r"\input{%s}"
    body, found = "".join(f"{form % path}\n\n" for path in tables), []
    for columns in ("onecolumn", "twocolumn"):
        opening = rf"\documentclass[{columns}]{{article}}\usepackage{{booktabs}}\begin{{document}}"
        (folder / "paper.tex").write_text(f"{opening}\n{body}\\end{{document}}\n")
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
        done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
        found += re.findall(r"Overfull .*|Float too large .*", done.stdout)
    return found
