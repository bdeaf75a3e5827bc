from scoti.cli.main import run

run()
