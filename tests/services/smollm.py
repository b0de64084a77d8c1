"""A real model: SmolLM2 on llama.cpp. Whatever is missing is installed into the user's cache folder."""

import json
import platform
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx2
import numpy as np
from platformdirs import user_cache_path

from tests.services import hub
from tests.services.programs import running
from tests.support.server import free_port

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
CACHE = user_cache_path("chat-switchboard-tests")
# The model's own template drops tools.
TEMPLATE = Path(__file__).with_name("chatml_tools.jinja")
KEY = "llama-test-key"


@contextmanager
def serving(*options):
    """Yield the address of a server that has the model "smol", and wants KEY."""
    port = str(free_port())
    url = f"http://127.0.0.1:{port}"

    def is_ready():
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{url}/health", trust_env=False).is_success

    command = [llama_server(), "-m", weights(), "--alias", "smol", "--api-key", KEY]
    command += ["--host", "127.0.0.1", "--port", port, "-t", "1", "-c", "2048", "-np", "1"]
    command += ["--temp", "0", "-n", "60", "--jinja", "--chat-template-file", TEMPLATE, *options]
    with running(command, is_ready):
        yield url


def llama_server():
    installed = CACHE / "llama.cpp" / "bin" / "llama-server"
    if found := shutil.which(installed) or shutil.which("llama-server"):
        return found
    conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    assert conda, "Put llama.cpp's llama-server on PATH, or micromamba so that it can be installed."
    package = "llama.cpp=*=cpu*" if platform.system() == "Linux" else "llama.cpp"
    subprocess.run(
        [conda, "create", "-y", "-p", installed.parents[1], "-c", "conda-forge", package], check=True
    )
    return installed


def weights():
    path = CACHE / "smollm2-135m-instruct.gguf"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        convert(unfinished := path.with_suffix(".part"))
        unfinished.rename(path)
    return path


def download(name):
    return hub.download(REPOSITORY, name).read_bytes()


def convert(path):
    config = json.loads(download("config.json"))
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_tokenizer(writer, config)
    add_tensors(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_tokenizer(writer, config):
    tokenizer = json.loads(download("tokenizer.json"))
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    added = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if each in added else gguf.TokenType.NORMAL for each in tokens]
    )
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def add_tensors(writer, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in tensors_in(download("model.safetensors")):
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp interleaves the two halves of each rotary head.
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        precision = np.float16 if tensor.ndim == 2 else np.float32
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), tensor.astype(precision))


def tensors_in(safetensors):
    """NumPy has no bfloat16, but each one is the upper half of a float32."""
    start = 8 + int.from_bytes(safetensors[:8], "little")
    for name, entry in json.loads(safetensors[8:start]).items():
        if name != "__metadata__":
            begin, end = entry["data_offsets"]
            halves = np.frombuffer(safetensors, np.uint16, (end - begin) // 2, start + begin)
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
