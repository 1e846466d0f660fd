from nmfx.cli import main

main(prog_name="nmfx")
