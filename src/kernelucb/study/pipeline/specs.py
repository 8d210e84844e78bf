"""What each job is told. A rule makes one of these, and the script of the same name reads it."""

from typing import Literal

from kernelucb._types import State
from kernelucb.study.settings import Checked


class Spec(Checked):
    """`source` is a hash of the code that the job can reach. Editing that code changes the job."""

    source: str = ""


class MakeDataset(Spec):
    entry: State  # as in the config; its kind's model checks it again
    contents: list[str]  # hashes of the files that it reads


class MakeInstances(MakeDataset):
    tuning: bool
    seeds: tuple[int, int]  # the first and the last


class Download(Spec):
    url: str
    folder: str


class Summarise(Spec):
    dataset: str
    horizon: int
    policies: dict[str, str]  # for each name, where its parameters came from


class Offline(Spec):
    dataset: str


class Recommend(Spec):
    kinds: dict[str, str]  # of the policies
    given: dict[str, State]  # the parameters that the config gives to each
    labels: dict[str, str]


class PlayTable(Spec):
    table: str
    folder: str | None
    contents: str  # a hash of the table's file, if it has one
    noisy: bool
    horizon: int
    policy: str
    seeds: int


class Tables(Spec):
    labels: dict[str, str]  # of the policies; the others are paired with the first
    groups: dict[str, str]  # for each dataset that counts in a ranking, that ranking's name
    swept: dict[str, State]  # for each variant of a sweep, its values
    width: float  # in points, for LaTeX


class Figure(Spec):
    plot: str
    styles: dict[str, dict[str, str]]  # for each policy, its label, colour and line style
    dataset: str | None  # to show alone


class Judge(Spec):
    claim: str


class Measure(Judge):
    code: str  # a hash of the claim's `measure`, and of what that uses
    effort: float
    datasets: list[State]


class Results(Spec):
    """For a job that reads a whole run."""

    results: str


class Verify(Results):
    update: bool
    claim: str | None = None  # to compare alone


class Resolved(Spec):
    config: State


class Article(Results):
    config: State
    captions: State
    labels: dict[str, str]  # of the policies
    is_usual: bool  # whether the policies and the datasets are the default ones


class Report(Article):
    commit: str
    left_out: list[str]  # figures and tables that are not about this run's policies


class Benchmark(Spec):
    part: Literal["case", "suggest", "libraries", "policies", "learner", "service"]
    case: int
    scale: float
