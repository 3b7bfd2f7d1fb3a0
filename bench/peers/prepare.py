"""prepare.py sample|all SONGS MODEL OUT: `lyre prepare` as one would write it with pandas.

"sample" follows genre.cfg. It does less than Lyre: it removes only bracketed notes, and its split
does not look for near duplicates.
"""

import sys
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tokenizers

GENRES = ["pop", "rap", "rock", "rb", "country"]
COLUMNS = ["title", "tag", "artist", "year", "views", "lyrics", "id", "language"]
BATCH_SONGS = 10_000


def clean(songs: Any, is_sample: bool) -> Any:
    if is_sample:
        is_english = songs["language"] == "en"
        is_known = (songs["year"] >= 1960) & (songs["views"] >= 1000)
        songs = songs[is_english & is_known & songs["tag"].isin(GENRES)]
    songs = songs.assign(lyrics=songs["lyrics"].str.replace(r"\[[^\]]*\]", "", regex=True))
    songs = songs.dropna(subset="lyrics")
    return songs[[len(text.split()) > 150 for text in songs["lyrics"]]] if is_sample else songs


def load_encoder(model: str) -> Any:
    """The fastest call of tokenizers 1.x, or of 0.x."""
    package: Any = tokenizers
    tokenizer = package.Tokenizer.from_file(str(Path(model) / "tokenizer.json"))
    if hasattr(tokenizer, "compile"):
        tokenizer.truncation = package.Truncation(max_length=512)
        return tokenizer.compile().encode_batch
    tokenizer.enable_truncation(512)
    return tokenizer.encode_batch_fast


def main(task: str, path: str, model: str, out: str) -> None:
    chunks = pd.read_csv(path, usecols=COLUMNS, chunksize=100_000)
    songs = pd.concat(clean(chunk, task == "sample") for chunk in chunks).drop_duplicates("lyrics")
    if task == "sample":
        size = min(10_000, songs["tag"].value_counts().min())
        songs = songs.groupby("tag").sample(size, random_state=42)
    splits = np.random.default_rng(42).choice(3, len(songs), p=[0.7, 0.1, 0.2])

    encode = load_encoder(model)
    texts, ids = songs["lyrics"].tolist(), []
    lengths: list[int] = []
    for first in range(0, len(texts), BATCH_SONGS):
        batch = encode(texts[first : first + BATCH_SONGS])
        lists = [song.ids for song in batch]
        lengths += map(len, lists)
        ids.append(np.fromiter(chain.from_iterable(lists), np.int32))
    labels = pd.factorize(songs["tag"])[0]
    np.savez(out, ids=np.concatenate(ids), lengths=lengths, labels=labels, splits=splits)
    print(f"kept {len(songs)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
