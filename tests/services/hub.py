"""Files of public models, from Hugging Face."""

from pathlib import Path

from huggingface_hub import constants, hf_hub_download

LONGEST_WAIT_SECONDS = 600


def download(repository, name):
    # A machine behind a slow mirror may set this to years, which overflows httpcore2's wait for a connection.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT_SECONDS)
    return Path(hf_hub_download(repository, name))
