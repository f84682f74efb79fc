"""The first-order linear recurrence along the middle axis of (batch, time, channel) arrays."""

from grilly._compiler.shader import ceiling_divide, shader, workgroups_for
from grilly._native import Array
from grilly._ops.layers.layer_tuning import TUNING
from grilly._runtime import _dtypes, _views

_FEWEST_STEPS = 32
_MOST_STEPS = 4096


def scan_into(result: Array, x: Array, decay: Array) -> None:
    """result[t] = decay[t - 1] * result[t - 1] + x[t], for at least two steps.

    With few channels, time is cut into segments. The states between them obey the same recurrence.
    """
    batches, steps, channels = x.shape
    wanted = max(TUNING.scan_invocations // (batches * channels), 1)
    segment_steps = min(max(ceiling_divide(steps, wanted), _FEWEST_STEPS), _MOST_STEPS)
    shape = (batches, ceiling_divide(steps, segment_steps), channels)
    sum_dtype = _dtypes.computing_dtype(x.dtype)

    def launch(target: Array, products: Array | None, carries: Array | None) -> None:
        shader("nn/linear_scan.comp", T=x.dtype, SUM=sum_dtype, TOTALS=products is not None).launch(
            workgroups_for(batches * shape[1] * channels),
            x=x,
            decay=decay,
            carries=carries,
            result=target,
            products=products,
            x_strides=x._strides,
            decay_strides=decay._strides,
            result_strides=target._strides,
            batches=batches,
            steps=steps,
            segment_steps=segment_steps,
            channels=channels,
            segments=shape[1],
        )

    carries = None
    if shape[1] > 1:
        totals, products, carries = (_views.allocate(x, shape, sum_dtype) for _ in range(3))
        launch(totals, products, None)
        scan_into(carries, totals, products[:, 1:])
    launch(result, None, carries)
