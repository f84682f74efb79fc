"""The modules, as in `torch.nn`."""

from grilly_nn.functional._scan import prefix_scan_causal
from grilly_nn.modules._activation import (
    CELU,
    ELU,
    GCU,
    GELU,
    GLU,
    SELU,
    Hardshrink,
    Hardsigmoid,
    Hardswish,
    Hardtanh,
    LeakyReLU,
    LogSigmoid,
    LogSoftmax,
    Mish,
    PReLU,
    ReLU,
    ReLU6,
    RoSwish,
    Sigmoid,
    SiLU,
    Softmax,
    Softmin,
    Softplus,
    Softshrink,
    Softsign,
    SwiGLU,
    Tanh,
    Tanhshrink,
    Threshold,
)
from grilly_nn.modules._attention import MultiheadAttention
from grilly_nn.modules._container import ModuleDict, ModuleList, Residual, Sequential
from grilly_nn.modules._convolution import Conv1d, Conv2d, ConvTranspose1d, ConvTranspose2d
from grilly_nn.modules._dropout import Dropout, Dropout1d, Dropout2d, Dropout3d
from grilly_nn.modules._embedding import Embedding
from grilly_nn.modules._linear import Bilinear, Identity, Linear
from grilly_nn.modules._loss import (
    BCELoss,
    BCEWithLogitsLoss,
    CosineSimilarity,
    CrossEntropyLoss,
    HuberLoss,
    KLDivLoss,
    L1Loss,
    MSELoss,
    NLLLoss,
    SmoothL1Loss,
)
from grilly_nn.modules._module import Module
from grilly_nn.modules._normalization import (
    BatchNorm1d,
    BatchNorm2d,
    GroupNorm,
    InstanceNorm1d,
    InstanceNorm2d,
    LayerNorm,
    RMSNorm,
)
from grilly_nn.modules._padding import (
    ConstantPad1d,
    ConstantPad2d,
    ReflectionPad1d,
    ReflectionPad2d,
    ReplicationPad1d,
    ReplicationPad2d,
    ZeroPad1d,
    ZeroPad2d,
)
from grilly_nn.modules._parameter_container import ParameterDict, ParameterList
from grilly_nn.modules._pooling import (
    AdaptiveAvgPool1d,
    AdaptiveAvgPool2d,
    AdaptiveMaxPool1d,
    AdaptiveMaxPool2d,
    AvgPool1d,
    AvgPool2d,
    MaxPool1d,
    MaxPool2d,
)
from grilly_nn.modules._recurrent import GRU, LSTM, RNN
from grilly_nn.modules._recurrent_cells import GRUCell, LSTMCell, RNNCell
from grilly_nn.modules._resampling import PixelShuffle, Upsample
from grilly_nn.modules._research._capsule import CapsuleEmbedding
from grilly_nn.modules._research._contrastive import ImageBindFusion
from grilly_nn.modules._research._flash_attention import FlashAttention2, FlashAttention3
from grilly_nn.modules._research._fourier import FNetMixing
from grilly_nn.modules._research._hyla import HYLAAttention
from grilly_nn.modules._research._lora import LoRAAttention, LoRALinear
from grilly_nn.modules._research._lora_model import LoRAConfig, LoRAModel, apply_lora
from grilly_nn.modules._research._memory import MemoryContextAggregate, MemoryRead, MemoryWrite
from grilly_nn.modules._research._perceiver import PerceiverIO, PerceiverResampler
from grilly_nn.modules._research._rotary import RoPE
from grilly_nn.modules._research._routing import (
    DomainPredictor,
    DomainRouter,
    ExpertCombiner,
    GumbelSoftmaxRouter,
)
from grilly_nn.modules._research._scan import CausalSequenceMixer
from grilly_nn.modules._research._sympformer import SympFormerBlock
from grilly_nn.modules._research._vision_language import FlamingoFusion, VisionLanguageModel
from grilly_nn.modules._shape import Flatten, Unflatten
from grilly_nn.modules._transformer import (
    Transformer,
    TransformerDecoder,
    TransformerEncoder,
)
from grilly_nn.modules._transformer_layers import TransformerDecoderLayer, TransformerEncoderLayer

__all__ = [
    "CELU", "ELU", "GCU", "GELU", "GLU", "GRU", "LSTM", "RNN", "SELU", "AdaptiveAvgPool1d",
    "AdaptiveAvgPool2d", "AdaptiveMaxPool1d", "AdaptiveMaxPool2d", "AvgPool1d", "AvgPool2d",
    "BCELoss", "BCEWithLogitsLoss", "BatchNorm1d", "BatchNorm2d", "Bilinear", "CapsuleEmbedding",
    "CausalSequenceMixer", "ConstantPad1d", "ConstantPad2d", "Conv1d", "Conv2d", "ConvTranspose1d",
    "ConvTranspose2d", "CosineSimilarity", "CrossEntropyLoss", "DomainPredictor", "DomainRouter",
    "Dropout", "Dropout1d", "Dropout2d", "Dropout3d", "Embedding", "ExpertCombiner", "FNetMixing",
    "FlamingoFusion", "FlashAttention2", "FlashAttention3", "Flatten", "GRUCell", "GroupNorm",
    "GumbelSoftmaxRouter", "HYLAAttention", "Hardshrink", "Hardsigmoid", "Hardswish", "Hardtanh",
    "HuberLoss", "Identity", "ImageBindFusion", "InstanceNorm1d", "InstanceNorm2d", "KLDivLoss",
    "L1Loss", "LSTMCell", "LayerNorm", "LeakyReLU", "Linear", "LoRAAttention", "LoRAConfig",
    "LoRALinear", "LoRAModel", "LogSigmoid", "LogSoftmax", "MSELoss", "MaxPool1d", "MaxPool2d",
    "MemoryContextAggregate", "MemoryRead", "MemoryWrite", "Mish", "Module", "ModuleDict",
    "ModuleList", "MultiheadAttention", "NLLLoss", "PReLU", "ParameterDict", "ParameterList",
    "PerceiverIO", "PerceiverResampler", "PixelShuffle", "RMSNorm", "RNNCell", "ReLU", "ReLU6",
    "ReflectionPad1d", "ReflectionPad2d", "ReplicationPad1d", "ReplicationPad2d", "Residual",
    "RoPE", "RoSwish", "Sequential", "SiLU", "Sigmoid", "SmoothL1Loss", "Softmax", "Softmin",
    "Softplus", "Softshrink", "Softsign", "SwiGLU", "SympFormerBlock", "Tanh", "Tanhshrink",
    "Threshold", "Transformer", "TransformerDecoder", "TransformerDecoderLayer",
    "TransformerEncoder", "TransformerEncoderLayer", "Unflatten", "Upsample", "VisionLanguageModel",
    "ZeroPad1d", "ZeroPad2d", "apply_lora", "prefix_scan_causal",
]  # fmt: skip
