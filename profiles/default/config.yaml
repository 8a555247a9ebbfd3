cores: all
# A job costs a few milliseconds as a thread, and two seconds as a process.
force-use-threads: true
scheduler: greedy
scheduler-subsample: 32
keep-going: true
# dtree locks the results folder and records what is finished, in ways that survive a kill.
nolock: true
ignore-incomplete: true
drop-metadata: true
rerun-triggers: mtime
