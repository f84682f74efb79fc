import sys

from grilly._cli._commands import main

if __name__ == "__main__":
    sys.exit(main())
