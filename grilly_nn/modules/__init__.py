"""The modules, as in `torch.nn`."""

from grilly_nn._runtime._paths import register_paths as _register_paths
from grilly_nn.functional._scan import prefix_scan_causal
from grilly_nn.modules import _private_names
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
    RReLU,
    Sigmoid,
    SiLU,
    Softmax,
    Softmax2d,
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
from grilly_nn.modules._convolution import (
    Conv1d,
    Conv2d,
    Conv3d,
    ConvTranspose1d,
    ConvTranspose2d,
    ConvTranspose3d,
)
from grilly_nn.modules._data_parallel import DataParallel, SyncBatchNorm
from grilly_nn.modules._dropout import (
    AlphaDropout,
    Dropout,
    Dropout1d,
    Dropout2d,
    Dropout3d,
    FeatureAlphaDropout,
)
from grilly_nn.modules._embedding import Embedding, EmbeddingBag
from grilly_nn.modules._lazy import (
    LazyBatchNorm1d,
    LazyBatchNorm2d,
    LazyBatchNorm3d,
    LazyConv1d,
    LazyConv2d,
    LazyConv3d,
    LazyConvTranspose1d,
    LazyConvTranspose2d,
    LazyConvTranspose3d,
    LazyInstanceNorm1d,
    LazyInstanceNorm2d,
    LazyInstanceNorm3d,
    LazyLinear,
)
from grilly_nn.modules._likelihood_loss import (
    CTCLoss,
    GaussianNLLLoss,
    LinearCrossEntropyLoss,
    PoissonNLLLoss,
)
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
from grilly_nn.modules._margin_loss import (
    CosineEmbeddingLoss,
    HingeEmbeddingLoss,
    MarginRankingLoss,
    MultiLabelMarginLoss,
    MultiLabelSoftMarginLoss,
    MultiMarginLoss,
    PairwiseDistance,
    SoftMarginLoss,
    TripletMarginLoss,
    TripletMarginWithDistanceLoss,
)
from grilly_nn.modules._module import Module
from grilly_nn.modules._module_tree import Buffer
from grilly_nn.modules._normalization import (
    BatchNorm1d,
    BatchNorm2d,
    BatchNorm3d,
    GroupNorm,
    InstanceNorm1d,
    InstanceNorm2d,
    InstanceNorm3d,
    LayerNorm,
    LocalResponseNorm,
    RMSNorm,
)
from grilly_nn.modules._padding import (
    CircularPad1d,
    CircularPad2d,
    CircularPad3d,
    ConstantPad1d,
    ConstantPad2d,
    ConstantPad3d,
    ReflectionPad1d,
    ReflectionPad2d,
    ReflectionPad3d,
    ReplicationPad1d,
    ReplicationPad2d,
    ReplicationPad3d,
    ZeroPad1d,
    ZeroPad2d,
    ZeroPad3d,
)
from grilly_nn.modules._parameter_container import ParameterDict, ParameterList
from grilly_nn.modules._pooling import (
    AdaptiveAvgPool1d,
    AdaptiveAvgPool2d,
    AdaptiveAvgPool3d,
    AdaptiveMaxPool1d,
    AdaptiveMaxPool2d,
    AdaptiveMaxPool3d,
    AvgPool1d,
    AvgPool2d,
    AvgPool3d,
    MaxPool1d,
    MaxPool2d,
    MaxPool3d,
)
from grilly_nn.modules._rare_pooling import (
    FractionalMaxPool2d,
    FractionalMaxPool3d,
    LPPool1d,
    LPPool2d,
    LPPool3d,
    MaxUnpool1d,
    MaxUnpool2d,
    MaxUnpool3d,
)
from grilly_nn.modules._recurrent import GRU, LSTM, RNN
from grilly_nn.modules._recurrent_cells import GRUCell, LSTMCell, RNNCell
from grilly_nn.modules._resampling import (
    ChannelShuffle,
    Fold,
    PixelShuffle,
    PixelUnshuffle,
    Unfold,
    Upsample,
    UpsamplingBilinear2d,
    UpsamplingNearest2d,
)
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
    "AdaptiveAvgPool2d", "AdaptiveAvgPool3d", "AdaptiveMaxPool1d", "AdaptiveMaxPool2d",
    "AdaptiveMaxPool3d", "AlphaDropout", "AvgPool1d", "AvgPool2d", "AvgPool3d", "BCELoss",
    "BCEWithLogitsLoss", "BatchNorm1d", "BatchNorm2d", "BatchNorm3d", "Bilinear", "Buffer",
    "CTCLoss", "CapsuleEmbedding", "CausalSequenceMixer", "ChannelShuffle", "CircularPad1d",
    "CircularPad2d", "CircularPad3d", "ConstantPad1d", "ConstantPad2d", "ConstantPad3d", "Conv1d",
    "Conv2d", "Conv3d", "ConvTranspose1d", "ConvTranspose2d", "ConvTranspose3d",
    "CosineEmbeddingLoss", "CosineSimilarity", "CrossEntropyLoss", "DataParallel",
    "DomainPredictor", "DomainRouter", "Dropout", "Dropout1d", "Dropout2d", "Dropout3d",
    "Embedding", "EmbeddingBag", "ExpertCombiner", "FNetMixing", "FeatureAlphaDropout",
    "FlamingoFusion", "FlashAttention2", "FlashAttention3", "Flatten", "Fold",
    "FractionalMaxPool2d", "FractionalMaxPool3d", "GRUCell", "GaussianNLLLoss", "GroupNorm",
    "GumbelSoftmaxRouter", "HYLAAttention", "Hardshrink", "Hardsigmoid", "Hardswish", "Hardtanh",
    "HingeEmbeddingLoss", "HuberLoss", "Identity", "ImageBindFusion", "InstanceNorm1d",
    "InstanceNorm2d", "InstanceNorm3d", "KLDivLoss", "L1Loss", "LPPool1d", "LPPool2d", "LPPool3d",
    "LSTMCell", "LayerNorm", "LazyBatchNorm1d", "LazyBatchNorm2d", "LazyBatchNorm3d", "LazyConv1d",
    "LazyConv2d", "LazyConv3d", "LazyConvTranspose1d", "LazyConvTranspose2d", "LazyConvTranspose3d",
    "LazyInstanceNorm1d", "LazyInstanceNorm2d", "LazyInstanceNorm3d", "LazyLinear", "LeakyReLU",
    "Linear", "LinearCrossEntropyLoss", "LoRAAttention", "LoRAConfig", "LoRALinear", "LoRAModel",
    "LocalResponseNorm", "LogSigmoid", "LogSoftmax", "MSELoss", "MarginRankingLoss", "MaxPool1d",
    "MaxPool2d", "MaxPool3d", "MaxUnpool1d", "MaxUnpool2d", "MaxUnpool3d", "MemoryContextAggregate",
    "MemoryRead", "MemoryWrite", "Mish", "Module", "ModuleDict", "ModuleList",
    "MultiLabelMarginLoss", "MultiLabelSoftMarginLoss", "MultiMarginLoss", "MultiheadAttention",
    "NLLLoss", "PReLU", "PairwiseDistance", "ParameterDict", "ParameterList", "PerceiverIO",
    "PerceiverResampler", "PixelShuffle", "PixelUnshuffle", "PoissonNLLLoss", "RMSNorm", "RNNCell",
    "RReLU", "ReLU", "ReLU6", "ReflectionPad1d", "ReflectionPad2d", "ReflectionPad3d",
    "ReplicationPad1d", "ReplicationPad2d", "ReplicationPad3d", "Residual", "RoPE", "RoSwish",
    "Sequential", "SiLU", "Sigmoid", "SmoothL1Loss", "SoftMarginLoss", "Softmax", "Softmax2d",
    "Softmin", "Softplus", "Softshrink", "Softsign", "SwiGLU", "SympFormerBlock", "SyncBatchNorm",
    "Tanh", "Tanhshrink", "Threshold", "Transformer", "TransformerDecoder",
    "TransformerDecoderLayer", "TransformerEncoder", "TransformerEncoderLayer", "TripletMarginLoss",
    "TripletMarginWithDistanceLoss", "Unflatten", "Unfold", "Upsample", "UpsamplingBilinear2d",
    "UpsamplingNearest2d", "VisionLanguageModel", "ZeroPad1d", "ZeroPad2d", "ZeroPad3d",
    "apply_lora", "prefix_scan_causal",
]  # fmt: skip

globals().update(_private_names.NAMES)
_register_paths(
    __name__,
    """activation batchnorm channelshuffle container conv distance dropout flatten fold instancenorm
    linear loss module normalization padding pixelshuffle pooling rnn sparse transformer upsampling
    utils""",
)
