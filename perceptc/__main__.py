"""`python -m perceptc` is the `perceptc` command."""

from perceptc.cli import main

if __name__ == "__main__":
    main(prog_name="perceptc")
