# dtree/study/launch.py also reads this, for Snakemake's API.
cores: all
keep-going: true
# A job costs a few milliseconds as a thread, and seconds as a new Snakemake process.
force-use-threads: true
scheduler: greedy
scheduler-subsample: 4
max-jobs-per-timespan: 100000/1s
# dtree locks the results folder and checksums what is finished, in ways that survive a kill.
nolock: true
ignore-incomplete: true
rerun-triggers: mtime
max-checksum-file-size: 0
