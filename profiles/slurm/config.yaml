# One Slurm job for each dataset's trees. docs/clusters.md says what to change for your site.
executor: slurm
jobs: 50
# The most CPUs that one Slurm job asks for.
cores: 8
local-cores: 2
# For each step. A Slurm job asks for the memory of its steps side by side, and their time in turn.
default-resources:
  mem_mb: 2000
  runtime: 10
latency-wait: 60
force-use-threads: true
scheduler: greedy
keep-going: true
nolock: true
ignore-incomplete: true
# A step that fails must not take its Slurm job's finished results with it.
keep-incomplete: true
rerun-triggers: mtime
