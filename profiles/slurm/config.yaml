# ./run snakemake --profile profiles/slurm --configfile workflow/config/large.yaml
# Add your site's settings with --default-resources slurm_account=... slurm_partition=...
executor: slurm
jobs: 200
cores: 2 # of one Slurm job: a group's members beyond that run one after another
local-cores: 1
latency-wait: 60
rerun-incomplete: true
scheduler: greedy

# These take seconds, which is less than a wait in the queue, so several share a Slurm job.
groups:
  dataset: datasets
  spectrum: spectra
  summarise: summaries
  summarise_core: summaries
  judge: verdicts
  figure: figures
  regret_figure: figures
  sweep_figure: figures
  horizons_figure: figures
  notebook: notebooks
group-components:
  datasets: 10
  spectra: 10
  summaries: 10
  verdicts: 100 # all of them
  figures: 20
  notebooks: 4
