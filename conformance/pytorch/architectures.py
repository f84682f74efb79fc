"""Any architecture of transformers, made small, with random weights and inputs."""

import inspect
from typing import Any

VOCABULARY, _SIDE, _FRAMES = 300, 64, 16
_NAMES_BY_SIZE = {
    0: "pad_token_id num_kv_shared_layers",
    1: "bos_token_id n_group topk_group",
    2: """eos_token_id num_hidden_layers num_layers n_layer n_layers encoder_layers decoder_layers
        num_encoder_layers num_decoder_layers num_key_value_heads num_experts_per_tok
        linear_num_key_heads""",
    4: """num_attention_heads n_head n_heads num_heads encoder_attention_heads
        decoder_attention_heads num_experts num_local_experts n_routed_experts
        linear_num_value_heads""",
    8: """rotary_dim mamba_n_heads mamba_d_state mamba_chunk_size linear_key_head_dim
        linear_value_head_dim qk_rope_head_dim qk_nope_head_dim max_source_positions""",
    16: "head_dim d_head d_kv v_head_dim kv_lora_rank q_lora_rank mamba_d_head",
    _SIDE: """hidden_size d_model n_embd embedding_size dim emb_dim word_embed_proj_dim
        attention_hidden_size image_size""",
    96: """intermediate_size moe_intermediate_size shared_expert_intermediate_size d_ff d_inner
        shared_intermediate_size encoder_ffn_dim decoder_ffn_dim ffn_dim ffn_hidden_size
        hidden_dim""",
    VOCABULARY: "vocab_size vocab_size_per_layer_input",
}
_SMALL = {name: size for size, names in _NAMES_BY_SIZE.items() for name in names.split()}
_HEADS = ("SEQ_TO_SEQ_CAUSAL_LM", "SPEECH_SEQ_2_SEQ", "MASKED_LM", "CAUSAL_LM")


def _small_settings(usual: Any) -> dict[str, Any]:
    """A network in stages has lists of sizes, which stay as they are."""
    own = vars(usual)
    sizes = {usual.attribute_map.get(name, name): size for name, size in _SMALL.items()}
    settings: dict[str, Any] = {
        name: size for name, size in sizes.items() if type(own.get(name, ())) in (int, type(None))
    }
    if "depths" in own or "hidden_sizes" in own:
        settings = {"image_size": _SIDE} if "image_size" in settings else {}
        settings |= {"depths": [min(it, 2) for it in own["depths"]]} if "depths" in own else {}
    elif "layer_types" in own:
        settings["num_hidden_layers"] = 4  # so that a hybrid has each kind
    if usual.is_encoder_decoder:
        settings["decoder_start_token_id"] = 0
    if "kv_lora_rank" in settings:
        settings["num_key_value_heads"] = settings["num_attention_heads"]
        settings.pop("head_dim", None)
    for name in usual.sub_configs:
        if (part := own.get(name)) is not None:
            settings[name] = {"model_type": part.model_type, **_small_settings(part)}
    return settings


def small_model(name: str) -> Any:
    """With a head for language, if it has one."""
    import torch
    import transformers
    from transformers.models.auto import modeling_auto

    settings = _small_settings(transformers.AutoConfig.for_model(name))
    config = transformers.AutoConfig.for_model(name, **settings)
    tables = [getattr(modeling_auto, f"MODEL_FOR_{head}_MAPPING") for head in _HEADS]
    kind = next((table[type(config)] for table in tables if type(config) in table), None)
    model = (kind or transformers.AutoModel.from_config)(config).float()
    # Weights that start as zeros would hide gradients, and leave a router's choice to a tie.
    for weights in model.parameters():
        if not weights.any():
            torch.nn.init.normal_(weights, std=0.02)
    return model


def inputs_for(model: Any) -> dict[str, Any]:
    import torch

    config, main = model.config, model.main_input_name
    taken = inspect.signature(model.forward).parameters
    tokens = torch.randint(3, VOCABULARY, (2, 12))
    inputs = {}
    if main == "input_values":
        inputs[main] = torch.randn(2, 4000)
    elif main == "input_features":
        inputs[main] = torch.randn(2, config.num_mel_bins, _FRAMES)
    elif "input_ids" in taken:
        mask = torch.arange(12) >= torch.tensor([[0], [2]])
        inputs = {"input_ids": tokens, "attention_mask": mask * 1}
    if "pixel_values" in taken and (main == "pixel_values" or not model.can_generate()):
        frames = [config.num_frames] if hasattr(config, "num_frames") else []
        inputs["pixel_values"] = torch.randn(2, *frames, 3, _SIDE, _SIDE)
    if config.is_encoder_decoder and "decoder_input_ids" in taken:
        inputs["decoder_input_ids"] = tokens[:, :5]
    return inputs
