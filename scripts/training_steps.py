"""Records the kernels that torch.compile makes for a training step of a small model.

    python scripts/training_steps.py llama bfloat16 96 37 launches/llama   # needs a card
    mufu run launches/*/*.safetensors

The arguments are a model of `transformers`, its type, its width (a multiple of 16), the length of
its sequences, and a folder. The weights are random. One launch of each distinct PTX is kept.

The manual's rate is that of these runs:

    mistral bfloat16 128 53     opt float16 96 41       gemma bfloat16 160 64
    gptj float32 256 33         bloom float16 64 100    granite bfloat16 112 29
    stablelm float32 192 77     gpt2 float32 80 50

Two of StableLM's kernels read rows of 3,696 elements at a padded stride of 3,712, from a buffer
with no padding. mufu stops those at the buffer's end.
"""

import sys
from pathlib import Path

import torch
import transformers
from safetensors import safe_open

import mufu

VOCABULARY = 523


def record(model_type: str, dtype: str, width: int, length: int, folder: Path) -> None:
    config = transformers.AutoConfig.for_model(
        model_type,
        vocab_size=VOCABULARY,
        hidden_size=width,
        intermediate_size=3 * width,
        num_hidden_layers=1,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=width // 4,
        pad_token_id=0,
        use_cache=False,
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    model = model.to("cuda", getattr(torch, dtype)).train()
    tokens = torch.randint(VOCABULARY, (3, length), device="cuda")
    with mufu.triton.record(folder) as paths:
        torch.compile(model)(input_ids=tokens, labels=tokens).loss.backward()

    seen = set()
    for path in paths:
        with safe_open(path, "np") as file:
            ptx = file.get_tensor("ptx").tobytes()
        if ptx in seen:
            path.unlink()
        seen.add(ptx)
    print(f"{model_type}: {len(seen)} kernels in {len(paths)} launches")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [model_type, dtype, width, length, folder]:
            record(model_type, dtype, int(width), int(length), Path(folder))
        case _:
            sys.exit(__doc__)
