import sys

from grilly._cli._commands import main

sys.exit(main())
