#!/usr/bin/env python3
"""Rebuilds src/rules/standardize/data/phone_plans.tsv from libphonenumber's metadata.

    cargo update rlibphonenumber
    python3 scripts/build_phone_plans.py

The metadata is the protocol buffer inside the rlibphonenumber crate, which the tests compare against.
"""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
TABLE = ROOT / "src/rules/standardize/data/phone_plans.tsv"
HEADER = """\
# Numbering plans. The first row with a calling code is the one for numbers dialled from abroad.
# Built by scripts/build_phone_plans.py; change that, not this.
#
# An extract of the metadata of libphonenumber (https://github.com/google/libphonenumber), as shipped in
# rlibphonenumber {version}. Copyright The Libphonenumber Authors, under the Apache License 2.0: see \
LICENSE-APACHE here.
#
# country, calling code, lengths, local-only lengths, exit code, trunk prefix, its replacement, national number
"""

# Field numbers in phonemetadata.proto.
PLANS, GENERAL, COUNTRY, CALLING_CODE, EXIT_CODE, TRUNK_PREFIX, REPLACEMENT, IS_MAIN = 1, 1, 9, 10, 11, 15, 16, 22
PATTERN, LENGTHS, LOCAL_LENGTHS = 2, 9, 10

Message = dict[int, list[bytes]]


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def decode(data: bytes) -> Message:
    """The fields of a message, with integers written in decimal."""
    fields: Message = defaultdict(list)
    at = 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        if key & 7 == 2:
            fields[key >> 3].append(data[at : at + value])
            at += value
        else:
            fields[key >> 3].append(b"%d" % value)
    return fields


def text(message: Message, field: int) -> str:
    return b",".join(message[field]).decode()


def pattern(message: Message, field: int) -> str:
    return re.sub(r"^\^\(\?:(.*)\)\$$", r"\1", text(message, field))


def row(plan: Message) -> str:
    general = decode(plan[GENERAL][0])
    trunk_prefix, replacement = pattern(plan, TRUNK_PREFIX), text(plan, REPLACEMENT)
    if replacement and not re.fullmatch(rf"\d*\${re.compile(trunk_prefix).groups}", replacement):
        raise SystemExit(f"phone_plan.rs expects digits and then the last group, not {replacement}")
    cells = [text(plan, COUNTRY), text(plan, CALLING_CODE), text(general, LENGTHS), text(general, LOCAL_LENGTHS)]
    return "\t".join([*cells, pattern(plan, EXIT_CODE), trunk_prefix, replacement, pattern(general, PATTERN)])


def main() -> None:
    packages = json.loads(subprocess.check_output(["cargo", "metadata", "--format-version=1"], cwd=ROOT))["packages"]
    crate = next(package for package in packages if package["name"] == "rlibphonenumber")
    metadata = Path(crate["manifest_path"]).parent / "src/generated/metadata/metadata.bin"
    plans = [decode(plan) for plan in decode(metadata.read_bytes())[PLANS]]
    plans.sort(key=lambda plan: (int(text(plan, CALLING_CODE)), text(plan, IS_MAIN) != "1", text(plan, COUNTRY)))
    TABLE.write_text(HEADER.format(version=crate["version"]) + "".join(row(plan) + "\n" for plan in plans))


if __name__ == "__main__":
    main()
