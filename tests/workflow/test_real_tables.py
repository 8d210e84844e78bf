import pandas as pd
import yaml
from sklearn.datasets import load_iris
from workflows import snakemake


def test_the_target_plays_a_folders_tables_and_writes_one_row_a_run(tmp_path):
    (tmp_path / "mine").mkdir()
    flowers = load_iris(as_frame=True).frame.rename(columns={"target": "label"})
    flowers.to_csv(tmp_path / "mine/flowers.csv", index=False)
    small = {"tables": ["flowers"], "horizon": 60, "seeds": 2}
    config = {
        "real_tables_dir": "mine",
        "real_tables": small | {"policies": ["kernel_bandit", "lin_ucb"]},
        "noisy_tables": {"tables": []},
        "ablation": small | {"policies": ["kernel_bandit", "no_bonus"]},
    }
    (tmp_path / "own.yaml").write_text(yaml.safe_dump(config))
    snakemake(tmp_path, "real_tables", "--configfile", "own.yaml")
    results = tmp_path / "results/own"
    runs, ablation = (pd.read_csv(results / f"tables/{n}.csv") for n in ("real_tables", "ablation"))
    assert list(runs) == "table policy seed rounds mistakes cpu_seconds".split()
    assert runs[["policy", "seed", "rounds"]].to_numpy().tolist() == [
        [policy, seed, 60] for policy in ("kernel_bandit", "lin_ucb") for seed in (0, 1)
    ]
    assert runs["mistakes"].between(1, 30).all()  # guessing makes 40
    assert list(ablation["mistakes"][:2]) == list(runs["mistakes"][:2])  # the same rounds
    assert pd.read_csv(results / "tables/real_tables_summary.csv")["source"][0] == "flowers.csv"
    figures = {path.name for path in results.glob("figures/*.png")}
    assert figures == {"real_tables.png", "cost_real_tables.png"}
