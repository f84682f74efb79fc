"""Spiking networks with SpikingJelly's conventions, and local learning rules."""

from grilly_nn.snn._attention import QKAttention, SpikingSelfAttention, TemporalWiseAttention
from grilly_nn.snn._cells import PlaceCell, TimeCell
from grilly_nn.snn._consolidation import EWC
from grilly_nn.snn._containers import MultiStepContainer, SeqToANNContainer
from grilly_nn.snn._conversion import Converter, VoltageScaler
from grilly_nn.snn._encoders import LatencyEncoder, RateEncoder
from grilly_nn.snn._monitor import SpikeMonitor, raster_plot
from grilly_nn.snn._neurons import IFNode, LIFNode, ParametricLIFNode
from grilly_nn.snn._plasticity import STDP, Hebbian, SangerGHA
from grilly_nn.snn._state import reset_net
from grilly_nn.snn._surrogates import ATan, FastSigmoid, Sigmoid, SurrogateFunction
from grilly_nn.snn._synapses import DualTimescaleSynapse, STPSynapse, SynapseFilter

__all__ = [
    "EWC", "STDP", "ATan", "Converter", "DualTimescaleSynapse", "FastSigmoid", "Hebbian", "IFNode",
    "LIFNode", "LatencyEncoder", "MultiStepContainer", "ParametricLIFNode", "PlaceCell",
    "QKAttention", "RateEncoder", "STPSynapse", "SangerGHA", "SeqToANNContainer", "Sigmoid",
    "SpikeMonitor", "SpikingSelfAttention", "SurrogateFunction", "SynapseFilter",
    "TemporalWiseAttention", "TimeCell", "VoltageScaler", "raster_plot", "reset_net",
]  # fmt: skip
