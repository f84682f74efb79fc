"""Plans for the functions that make an array out of nothing, which inner loops call too."""

from typing import Any, cast

from grilly.array._common._function import Body, function


def creating(body: Body) -> Body:
    """As `function`, but a call is planned although none of its arguments is an array.

    The body may depend on the default device, since a change of that forgets every plan. It must
    not return a scalar.
    """
    made: Any = function(body)
    getattr(made, "__func__", made)._plans_without_arrays = True
    return cast(Body, made)
