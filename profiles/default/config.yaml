rerun-incomplete: true # after a kill, redo the jobs that were running
scheduler: greedy # the default solves an integer program between jobs, which outlasts most of them
