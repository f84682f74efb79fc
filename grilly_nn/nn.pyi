# At run time this module is `grilly_nn` itself.

from grilly_nn import *  # noqa: F403
