"""The one wrapper of the functions that have SciPy's names."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from grilly._runtime._dtypes import UnsupportedDTypeError
from grilly.array._common._function import planned
from grilly.scipy._fallback import twins
from grilly.scipy._on_host import call_scipys, run_in_scipy

Body = TypeVar("Body", bound=Callable[..., Any])


class LeftToSciPy(Exception):
    """Raised, before anything is written, for an option that no device can serve.

    Its message names the option, as in "with a callable metric".
    """


def function(body: Body) -> Body:
    """Makes a public function of the same name as one of SciPy's.

    It is `planned`, so it converts each `Operand`, and must depend on its arguments alone. SciPy's
    own function gets the call for a dtype that no device holds, and as a fallback on `LeftToSciPy`.
    """
    return unplanned_function(planned(body))


def unplanned_function(ours: Body) -> Body:
    """As `function`, without the plans or the conversions."""
    module = ours.__module__.partition("._")[0]
    path = f"{module.removeprefix('grilly.scipy.')}.{ours.__name__}"

    @functools.wraps(ours)
    def public(*arguments: Any, **options: Any) -> Any:
        try:
            return ours(*arguments, **options)
        except UnsupportedDTypeError:
            on_host: Callable[..., Any] = call_scipys
        except LeftToSciPy as reason:
            on_host = functools.partial(run_in_scipy, f"{path} {reason}")
        return on_host(twins.original(path), arguments, options)

    public.__module__ = module
    return cast(Body, public)
