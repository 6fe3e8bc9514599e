from headstart.cli.main import main

main(prog_name="headstart")
