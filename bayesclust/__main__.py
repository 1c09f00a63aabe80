from bayesclust.cli import run

run()
