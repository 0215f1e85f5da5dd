"""Run the command line as ``python -m symriem``."""

from symriem.cli import main

if __name__ == "__main__":
    main()
