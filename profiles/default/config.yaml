cores: all
# A job costs a few milliseconds as a thread, and seconds as a new Snakemake process.
force-use-threads: true
scheduler: greedy
keep-going: true
# dtree locks the results folder and records what is finished, in ways that survive a kill.
nolock: true
ignore-incomplete: true
drop-metadata: true
rerun-triggers: mtime
