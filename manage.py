#!/usr/bin/env python
"""The same command as ``dflweb``."""

from dflweb.cli import main

if __name__ == "__main__":
    main()
