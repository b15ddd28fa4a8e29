"""Seeded random input, for the tests of what must hold for any input."""

import copy
import json
import random
from contextlib import suppress

ATOMS = [
    *"|`\\<>&*_[]()!#@:$~%,\"' \n\r-=a1é🙂",
    "``",
    "```",
    "\r\n",
    "::",
    "##[",
    "%0A",
    "&amp;",
    "</details>",
    "<!--",
    "www.a.com",
    "a@b.co",
]
ODD_VALUES = [None, True, -1, 0, 1.5, 10**30, "", " ", "x", "\0", [], [[]], [None], {}, {"a": {}}, ["x"], [{}]]


def random_texts(seed, number=300):
    """Short texts that are full of markup. Three in ten begin with a plain letter."""
    rng = random.Random(seed)
    texts = ("".join(rng.choices(ATOMS, k=rng.randint(1, 10))) for _ in range(number))
    return [text if rng.random() < 0.7 else f"x{text}" for text in texts]


def damaged(rng, data):
    """Cut, double or replace some bytes. In JSON, one value may be swapped for an odd one instead."""
    with suppress(ValueError):
        document = holder = json.loads(data)
        while rng.random() < 0.7 and holder:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            while isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.8:
                holder = holder[key]
                key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            holder[key] = copy.deepcopy(rng.choice(ODD_VALUES))
            return json.dumps(document).encode()
    start = rng.randrange(len(data) + 1)
    end = min(len(data), start + rng.choice([0, 1, 10, 100, len(data)]))
    return (
        data[:start] + rng.choice([b"", data[start:end] * 2, rng.randbytes(2), rng.choice(ATOMS).encode()]) + data[end:]
    )
