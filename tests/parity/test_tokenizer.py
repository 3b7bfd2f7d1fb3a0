"""Lyre's token ids against those of Hugging Face's `tokenizers` and `transformers`."""

import csv
import json
import random
import subprocess
from pathlib import Path

import pytest
from tokenizers import Tokenizer
from tokenizers.implementations import BertWordPieceTokenizer
from transformers import AutoTokenizer

SCALARS = [chr(c) for c in [*range(0xD800), *range(0xE000, 0x110000)]]
SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
# Words on both sides of the fast path's 8 and 16 bytes, and whatever may end or join them.
FRAGMENTS = [
    *["love", "Night", "RAIN", "1999", "lovelier", "understanding", "responsibilities", "a", "Z"],
    *[" "] * 12,
    *map(chr, range(128)),
    *"éÉİßΣς’—…夜한🔥≠\u0301\u200b\u00a0\u2028\ufffd\ufeff",
    *[*SPECIAL_TOKENS, "[sep]", "[SEP", "##", "<solo>", "la" * 26],
]


@pytest.fixture
def encode(bin_dir):
    def run(folder, texts, *max_tokens):
        lines = "".join(json.dumps(text) + "\n" for text in texts)
        command = [bin_dir / "encode_texts", folder, *map(str, max_tokens)]
        done = subprocess.run(command, input=lines, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


def reference(folder):
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def assert_same_ids(texts, ours, tokenizer):
    for text, ids in zip(texts, ours, strict=True):
        assert ids == tokenizer.encode(text).ids, ascii(text)


def mixed_texts(count):
    draw = random.Random(1)
    return ["".join(draw.choices(FRAGMENTS, k=draw.randrange(80))) for _ in range(count)]


def test_recorded_cases(encode, distilbert_dir):
    lines = Path(__file__).with_name("tokenizer_cases.jsonl").read_text().splitlines()
    cases = [json.loads(line) for line in lines]
    assert encode(distilbert_dir, [c["lyrics"] for c in cases]) == [c["ids"] for c in cases]


def test_every_song(encode, distilbert_dir, lyrics_files):
    csv.field_size_limit(1 << 30)
    for path in lyrics_files:
        with path.open(newline="", encoding="utf-8") as file:
            songs = [row["lyrics"] for row in csv.DictReader(file)]
        assert songs
        ours = encode(distilbert_dir, songs)
        assert_same_ids(songs, ours, reference(distilbert_dir))
        print(f"{path.name}: {len(songs)} songs, {sum(map(len, ours))} tokens")


@pytest.mark.parametrize("lower_case", [True, False], ids=["uncased", "cased"])
def test_every_scalar_between_two_letters(encode, distilbert_dir, tmp_path, lower_case):
    """The real vocabulary makes [UNK] of most characters, which would hide a wrong folding. So this
    one adds a piece for every character of the planes that have letters and marks."""
    real = reference(distilbert_dir).get_vocab()
    added = [
        f"##{c}" for c in SCALARS if " " < c < "\U00030000" or "\U000e0000" <= c < "\U000e1000"
    ]
    vocabulary = {token: i for i, token in enumerate({**real, **dict.fromkeys(added)})}
    tokenizer = BertWordPieceTokenizer(vocabulary, lowercase=lower_case)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": lower_case}))
    texts = scalar_texts()
    assert_same_ids(texts, encode(tmp_path, texts), tokenizer)


def scalar_texts():
    return [" ".join(f"a{c}b" for c in SCALARS[i : i + 64]) for i in range(0, len(SCALARS), 64)]


def test_every_scalar_with_the_real_vocabulary(encode, distilbert_dir):
    texts = scalar_texts()
    assert_same_ids(texts, encode(distilbert_dir, texts), reference(distilbert_dir))


@pytest.mark.parametrize("max_tokens", [3, 16, 512])
def test_mixed_text_and_truncation(encode, minilm_dir, max_tokens):
    """MiniLM's tokenizer.json asks for padding and truncation of its own, which must not apply."""
    texts = mixed_texts(3000)
    tokenizer = reference(minilm_dir)
    tokenizer.enable_truncation(max_tokens)
    assert_same_ids(texts, encode(minilm_dir, texts, max_tokens), tokenizer)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"do_lower_case": False, "strip_accents": None},
        {"do_lower_case": False, "strip_accents": True},
        {"do_lower_case": True, "strip_accents": False},
        {"tokenize_chinese_chars": False},
        {"additional_special_tokens": ["<solo>"]},
    ],
    ids=str,
)
def test_settings_mean_what_they_do_in_transformers(encode, distilbert_dir, tmp_path, settings):
    """First as an old folder with vocab.txt, then as `transformers` saves it today."""
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    added = "\n".join(["Night", "R", "##A", "##I", "##N", "é", "##é", "É", "##É", "E", "<solo>"])
    (old / "vocab.txt").write_text((distilbert_dir / "vocab.txt").read_text() + added + "\n")
    config = {"tokenizer_class": "BertTokenizer", **settings}
    (old / "tokenizer_config.json").write_text(json.dumps(config))
    tokenizer = AutoTokenizer.from_pretrained(old)
    tokenizer.save_pretrained(new)
    texts = mixed_texts(1000)
    expected = tokenizer(texts)["input_ids"]
    assert encode(old, texts) == expected
    assert encode(new, texts) == expected
