"""Writes decoder.json: what Transformers and PEFT give in 32 bits.

    python decoder.py > decoder.json

The tiny models' weights follow from their names, so decoder.rs can make the same ones.
"""

import json
from typing import Any

import peft
import torch
import transformers

TOKENS = [(7 * at * at + 3) % 128 for at in range(45)]
TINY: dict[str, Any] = {
    "vocab_size": 128,
    "hidden_size": 128,
    "intermediate_size": 192,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
    "rms_norm_eps": 1e-6,
    "rope_theta": 1000.0,
}
STRETCH = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 64}
FAMILIES: list[dict[str, Any]] = [
    {"model_type": "llama", "tie_word_embeddings": False, "rope_scaling": {"rope_type": "llama3", **STRETCH}},
    {"model_type": "qwen2", "tie_word_embeddings": True},
    {"model_type": "qwen3", "tie_word_embeddings": True, "head_dim": 64, "num_key_value_heads": 1},
]
PUBLISHED = "HuggingFaceTB/SmolLM2-135M-Instruct"
SYSTEM = "Answer from the notes."
USER = "Notes: Apixaban was stopped on 3 May after a nosebleed.\nWhy was apixaban stopped?"


def weights(name: str, shape: torch.Size) -> torch.Tensor:
    state, numbers = 0, []
    for byte in name.encode():
        state = (state * 31 + byte) % 2**32
    for _ in range(shape.numel()):
        state = (state * 1664525 + 1013904223) % 2**32
        numbers.append(((state >> 24) - 128) / 1024)
    return torch.tensor(numbers).reshape(shape) + ("norm" in name)


def last_logits(model: torch.nn.Module) -> list[float]:
    return [round(logit, 4) for logit in model(torch.tensor([TOKENS])).logits[0, -1, :16].tolist()]


def tiny(family: dict[str, Any]) -> dict[str, Any]:
    config = TINY | family
    settings = transformers.AutoConfig.for_model(**json.loads(json.dumps(config)))
    model = transformers.AutoModelForCausalLM.from_config(settings).eval()
    for name, weight in model.named_parameters():
        weight.copy_(weights(name, weight.shape))
    logits = last_logits(model)
    adapted = peft.get_peft_model(model, peft.LoraConfig(r=5, lora_alpha=5, target_modules="all-linear"))
    for name, weight in peft.get_peft_model_state_dict(adapted).items():
        weight.copy_(weights(name, weight.shape))
    return {"config": config, "logits": logits, "adapted": last_logits(adapted)}


def published() -> dict[str, Any]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(PUBLISHED)
    model = transformers.AutoModelForCausalLM.from_pretrained(PUBLISHED, dtype=torch.float32)
    turns = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": USER}]
    prompt = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt", return_dict=True)
    tokens = prompt["input_ids"][0].tolist()
    logits, best = model(**prompt).logits[0, -1].topk(8)
    written = model.generate(**prompt, max_new_tokens=12, do_sample=False)[0, len(tokens) :]
    likeliest = [[token, round(logit, 4)] for token, logit in zip(best.tolist(), logits.tolist())]
    text = tokenizer.decode(written, skip_special_tokens=True)
    return {"system": SYSTEM, "user": USER, "tokens": tokens, "likeliest": likeliest, "text": text}


if __name__ == "__main__":
    with torch.no_grad():
        print(json.dumps({"tokens": TOKENS, "tiny": [tiny(family) for family in FAMILIES], "published": published()}))
