"""`lyre stats` against vaderSentiment, tokenizers, NumPy and SciPy."""

import csv
import json
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chi2_contingency
from tokenizers import Tokenizer
from vaderSentiment import vaderSentiment as vader

LEXICON = Path(vader.__file__).parent
ROUNDING = 5.1e-5  # the package and the JSON both keep four decimals
SONGS_A_FILE = 150  # the package's time is quadratic in a song's length

RULE_WORDS = """good great bad hate love like ok kind no or nor not never so this without doubt but
    least at very kinda sort of just enough isn't the a ! ? :)"""
TRICKY = [
    "",
    "?!?!",
    "The night is NOT so bad, but the morning is AWFUL!!!!!",
    "I LOVE YOU SO MUCH",
    "never been this happy, without a doubt happy, no joy or love",
    "no no no, no love nor hope",
    "at least kind, least kind, the very least kind of good",
    "that was sort of great and just enough fun",
    "she is the bomb, a bad ass with a beating heart to die for, yeah right",
    "waiting at the bus stop for the kiss of death",
    "love but like, love but love, ok but ok but ok",
    "ain't no sunshine, shouldn't've smiled, don\u2019t cry",
    "ok. ok :) :-( <3 :D (good) ...bad... 'sad' --win--",
    "happy\U0001f600sad \U0001f494\U0001f494 \u2764\ufe0f \U0001f51b good",
    "good\u00a0bad\u2003great\u2028evil\x1cnice\x85ugly\u200bfine",
    "\u00c9T\u00c9 GOOD \u042f \u00e9! GREAT",
    "\u00e9t\u00e9 GOOD \u6b4c \u00e9\u00e9! why?? really???",
]


def run(*command, text=None):
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def score():
    analyzer = vader.SentimentIntensityAnalyzer()
    return lambda text: analyzer.polarity_scores(text)["compound"]


def assert_same_scores(bin_dir, score, texts):
    lines = "".join(json.dumps(text) + "\n" for text in texts)
    ours = [float(line) for line in run(bin_dir / "score_texts", LEXICON, text=lines).split()]
    pairs = zip(texts, ours, strict=True)
    assert [(text, got) for text, got in pairs if abs(got - score(text)) > ROUNDING] == []


def some_rows(path):
    csv.field_size_limit(1 << 24)
    with path.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if len(row["lyrics"]) < 10_000]
    return random.Random(0).sample(rows, min(len(rows), SONGS_A_FILE))


def test_tricky_sentences(bin_dir, score):
    assert_same_scores(bin_dir, score, TRICKY)


def test_every_word_of_the_rules_and_the_lexicon(bin_dir, score):
    analyzer = vader.SentimentIntensityAnalyzer()
    phrases = [*vader.NEGATE, *vader.BOOSTER_DICT, *vader.SPECIAL_CASES]
    texts = [f"it is all {phrase} good" for phrase in phrases]
    assert_same_scores(bin_dir, score, [*texts, *analyzer.lexicon, *analyzer.emojis])


def test_random_sentences_of_rule_words(bin_dir, score):
    words = [*RULE_WORDS.split(), *vader.SPECIAL_CASES]
    draw = random.Random(1)
    texts = [
        " ".join(w.upper() if draw.random() < 0.15 else w for w in draw.choices(words, k=length))
        for length in draw.choices(range(1, 25), k=4000)
    ]
    assert_same_scores(bin_dir, score, texts)


def test_lyrics(bin_dir, score, lyrics_files):
    for path in lyrics_files:
        lyrics = [row["lyrics"] for row in some_rows(path)]
        # A whole song's score is so near 1 or -1 that it would hide a small fault.
        lines = [line for song in lyrics for line in song.split("\n")[:20]]
        assert_same_scores(bin_dir, score, lyrics + lines)


def assert_spread(spread, values):
    assert (spread["songs"], spread["min"], spread["max"]) == (
        len(values),
        min(values),
        max(values),
    )
    assert spread["mean"] == pytest.approx(np.mean(values), abs=ROUNDING)
    for key, percent in {"p5": 5, "p25": 25, "median": 50, "p75": 75, "p95": 95}.items():
        digits = str(int(np.percentile(values, percent, method="inverted_cdf")))
        assert spread[key] == max(int(digits[:3].ljust(len(digits), "0")), min(values))


def words_of(song):
    runs = re.findall(r"(?:[^\W_]|')+", song["lyrics"].lower().replace("\u2019", "'"))
    return [word.strip("'") for word in runs]


def assert_words(genre, inside, outside):
    uses = Counter(word for song in inside for word in words_of(song))
    listed = [(word["word"], word["uses"]) for word in genre["frequent_words"]]
    assert listed == sorted(((w, uses[w]) for w, _ in listed), key=lambda p: (-p[1], p[0]))
    assert len(listed) == 20
    assert genre["distinctive_words"]
    for word in genre["distinctive_words"]:
        hits = [sum(word["word"] in words_of(song) for song in side) for side in (inside, outside)]
        assert hits == [word["songs"], word["songs_elsewhere"]]
        table = [hits, [len(inside) - hits[0], len(outside) - hits[1]]]
        ratio = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
        assert word["log_likelihood"] == pytest.approx(ratio, abs=ROUNDING)


def test_the_summary_of_the_sample(bin_dir, score, lyrics_files, distilbert_dir):
    path = lyrics_files[0]
    with path.open(encoding="utf-8", newline="") as file:
        songs = list(csv.DictReader(file))
    cleaned = run(bin_dir / "lyre", "clean", path, "--format", "jsonl").splitlines()
    for song, line in zip(songs, cleaned, strict=True):
        song["lyrics"] = json.loads(line)["lyrics"]
    tokenizer = Tokenizer.from_file(str(distilbert_dir / "tokenizer.json"))
    stats = json.loads(
        run(bin_dir / "lyre", "stats", path, "--model", distilbert_dir, "--lexicon", LEXICON)
    )

    assert stats["rows_read"] == stats["all"]["songs"] == len(songs)
    assert {g["name"]: g["songs"] for g in stats["genres"]} == Counter(s["tag"] for s in songs)
    for genre in stats["genres"]:
        inside = [song for song in songs if song["tag"] == genre["name"]]
        assert_spread(genre["words"], [len(song["lyrics"].split()) for song in inside])
        assert_spread(genre["tokens"], [len(tokenizer.encode(song["lyrics"])) for song in inside])
        assert_spread(genre["views"], [int(song["views"]) for song in inside])
        assert_words(genre, inside, [song for song in songs if song["tag"] != genre["name"]])
        scores = np.array([score(song["lyrics"]) for song in inside])
        assert genre["sentiment"]["mean"] == pytest.approx(scores.mean(), abs=2 * ROUNDING)
        assert genre["sentiment"]["positive"] == (scores >= 0.05).sum()
        assert genre["sentiment"]["negative"] == (scores <= -0.05).sum()
        years = np.array([int(song["year"]) for song in inside])
        assert {year["year"]: year["songs"] for year in genre["years"]} == Counter(years)
        for year in genre["years"]:
            mean = scores[years == year["year"]].mean()
            assert year["sentiment"] == pytest.approx(mean, abs=2 * ROUNDING)
