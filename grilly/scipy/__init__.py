"""SciPy's compiled parts on the device, with SciPy's names and signatures.

Any other name of SciPy's runs on the host, with a `grilly.FallbackWarning`. It needs SciPy.
"""

from grilly.scipy import _fallback

__getattr__ = _fallback.twins.module_getattr("")
__dir__ = _fallback.twins.module_dir("")

_fallback.twins.install()
