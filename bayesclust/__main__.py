from bayesclust.cli import app

app(prog_name="bayesclust")
