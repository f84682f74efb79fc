import sys

from grilly._cli import main

sys.exit(main())
