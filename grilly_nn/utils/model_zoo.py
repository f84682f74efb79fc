"""`hub.load_state_dict_from_url`, under its older name."""

from grilly_nn.hub import load_state_dict_from_url as load_url

__all__ = ["load_url"]
