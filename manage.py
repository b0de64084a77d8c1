#!/usr/bin/env python
from switchboard.cli import main

if __name__ == "__main__":
    main()
