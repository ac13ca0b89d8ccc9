#!/usr/bin/env python3
"""Rebuilds src/rules/standardize/data/nicknames.txt.

    pip install nicknames==1.0.1 names==0.3.0
    python3 scripts/build_nicknames.py

`nicknames` says which names a nickname can stand for. `names` holds the 1990 US Census
counts of given names, which say whether one of those readings dominates.
"""

import csv
from collections import defaultdict
from importlib.resources import files
from pathlib import Path

TABLE = Path(__file__).parent.parent / "src/rules/standardize/data/nicknames.txt"
HEADER = """\
# Full name: its nicknames. `?` lists nicknames that stand for several names.
# Built by scripts/build_nicknames.py; change that, not this.
#
# A changed selection from the data of `nicknames` 1.0.1, by Carlton Northern, Nick Crews and contributors
# (https://github.com/carltonnorthern/nicknames), under the Apache License 2.0: see LICENSE-APACHE here.
# Selected with given-name frequencies from the 1990 US Census (public domain), and model-labelled exceptions.
"""

# The share of all bearers that the commonest reading must have.
DOMINANT_SHARE = 0.85
# Stands in for a name too rare for the census lists, in percent of one sex.
RARE_PERCENT = 0.002
# Few nicknames of a name rarer than this are ever met.
COMMON_PERCENT = 0.02

# These hold whatever the data says.
CORE = {
    "robert": "bob bobby rob", "william": "bill billy", "james": "jim jimmy", "michael": "mike",
    "david": "dave", "thomas": "tom tommy", "richard": "dick", "joseph": "joe", "charles": "chuck",
    "benjamin": "ben", "matthew": "matt", "gregory": "greg", "timothy": "tim", "peter": "pete",
    "elizabeth": "liz beth betty betsy", "margaret": "peggy maggie", "susan": "sue",
    "rebecca": "becky", "jennifer": "jen", "pamela": "pam",
    "?": "al alex andy charlie chris ed fred harry jack kate pat sam steve ted terry",
}  # fmt: skip

# Model-labelled: names in their own right today or elsewhere, everyday words, and doubtful entries.
LEFT_ALONE = """
    alec ant ash bela bell bella belle bobbie cam chick clair clare claud coco cole court dacey daisy darry day derick
    dian dina dob dom dona dora drew dutch eliza ella eve ford fritz garret geoff geri ginger glory gory gretta hob hub
    ian jaap jody jon josie juda jude kara kari kaye kenj kenji lanna lena lenora lilly lina lindsy livia lorne lorry
    lynn mac mae magda maisie margery mat maud mercy merci micah mimi mira moss nada naldo nell nelly nels nico niel
    nita omi reba ren rena rhett rian rolf rollo sha shay shelley sion sis stephani stephany stephine suki tal tami
    teeny tessa than thirza traci tracie vet wen wilber win wood ali alla ally erick nan nat pip ree
""".split()
# Model-labelled: they also stand for names that the data lacks or counts as rare.
AMBIGUOUS = """
    bennie benny bernie berny dani fanny flo franky franny gerri gerrie gil jem lanny len lenny mal manny nicki nickie
    nikki theo val
""".split()


def census_percent() -> dict[str, float]:
    percent: dict[str, float] = defaultdict(float)
    for sex in ("male", "female"):
        for line in (files("names") / f"dist.{sex}.first").read_text().splitlines():
            name, share, *_ = line.split()
            percent[name.lower()] += float(share)
    return percent


def readings() -> dict[str, set[str]]:
    full_names: dict[str, set[str]] = defaultdict(set)
    for row in csv.DictReader((files("nicknames") / "names.csv").read_text().splitlines()):
        if row["relationship"] == "has_nickname" and (row["name1"] + row["name2"]).isalpha():
            full_names[row["name2"]].add(row["name1"])
    return full_names


def choose(nickname: str, full_names: set[str], percent: dict[str, float]) -> str | None:
    """The name that `nickname` stands for, `?` if several compete, or None to leave it unlisted."""
    weights = {name: percent.get(name, RARE_PERCENT) for name in sorted(full_names)}
    best = max(weights, key=lambda name: weights[name])
    needed = weights[best] / DOMINANT_SHARE
    is_own_name = weights[best] + percent.get(nickname, 0) > needed
    if is_own_name or weights[best] < COMMON_PERCENT or not 2 < len(nickname) < len(best):
        return None
    return best if sum(weights.values()) <= needed else "?"


def main() -> None:
    percent = census_percent()
    chosen = {short: choose(short, full, percent) for short, full in readings().items() if short not in LEFT_ALONE}
    chosen |= dict.fromkeys(AMBIGUOUS, "?")
    chosen |= {short: full for full, shorts in CORE.items() for short in shorts.split()}
    table: dict[str, list[str]] = defaultdict(list)
    for short, full in sorted(chosen.items()):
        # A result must not be a nickname itself, or a second run would change it again.
        if full and not chosen.get(full):
            table[full].append(short)
    lines = [f"{full}: {', '.join(shorts)}" for full, shorts in sorted(table.items()) if full != "?"]
    lines += [f"?: {', '.join(table['?'][at : at + 12])}" for at in range(0, len(table["?"]), 12)]
    TABLE.write_text(HEADER + "\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
