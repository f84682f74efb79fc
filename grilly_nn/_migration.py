"""Where the files went that pickles of release 0.1.0 name. Later pickles name public modules."""

import importlib
import sys

# The old package, the new one, and the files that went from one to the other.
_MOVED = (
    ("autograd", "_runtime", "_devices _dtypes _generators _hooks"),
    ("autograd._torch", "_tensor", "composites creation pointwise products reductions"),
    ("autograd._torch", "_tensor", "sampling selection shapes types"),
    ("modules", "modules._research", "_blocks _capsule _contrastive _flash_attention _fourier"),
    ("modules", "modules._research", "_hyla _lora _lora_model _memory _perceiver _perceiver_cache"),
    ("modules", "modules._research", "_rotary _routing _scan _sympformer _vision_language"),
)


def register_old_paths() -> None:
    """`pickle.load` imports `grilly_nn` on its way to such a file, and then finds it loaded."""
    for old, new, names in _MOVED:
        sys.modules.setdefault(f"grilly_nn.{old}", importlib.import_module(f"grilly_nn.{new}"))
        for name in names.split():
            moved = importlib.import_module(f"grilly_nn.{new}.{name}")
            sys.modules[f"grilly_nn.{old}.{name}"] = moved
