"""Writes a frame as a workbook, column by column: the libraries go cell by cell, and take minutes to fill a sheet.

Text that repeats goes into the shared strings, and text that does not stays in its cell.
"""

import zipfile
from pathlib import Path

import polars as pl

SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main"'
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"
PARTS = {"worksheet": "worksheets/sheet1.xml", "styles": "styles.xml", "sharedStrings": "sharedStrings.xml"}
SERIAL_OF_1970 = 25_569


def relationships(targets: dict[str, str]) -> str:
    links = (f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="{to}"/>' for kind, to in targets.items())
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{"".join(links)}</Relationships>'


def content_types() -> str:
    family = "application/vnd.openxmlformats"
    overrides = (
        f'<Override PartName="/xl/{part}" ContentType="{family}-officedocument.spreadsheetml.{kind}+xml"/>'
        for kind, part in (PARTS | {"sheet.main": "workbook.xml"}).items()
    )
    default = f'<Default Extension="rels" ContentType="{family}-package.relationships+xml"/>'
    return f'<Types xmlns="{SCHEMAS}/package/2006/content-types">{default}{"".join(overrides)}</Types>'


def cell_ending(column: pl.Series, shared: list[str]) -> pl.Expr:
    """What follows a cell's address. The text must need no escaping."""
    value = pl.col(column.name)
    if column.dtype == pl.Date:
        return pl.format(' s="1"><v>{}</v></c>', value.cast(pl.Int32) + SERIAL_OF_1970)
    if column.dtype != pl.String:
        return pl.format("><v>{}</v></c>", value)
    distinct = column.unique(maintain_order=True)
    if len(distinct) == len(column):
        return pl.format(' t="inlineStr"><is><t>{}</t></is></c>', value)
    positions = range(len(shared), len(shared) + len(distinct))
    shared += distinct.to_list()
    return pl.format(' t="s"><v>{}</v></c>', value.replace_strict(distinct, list(positions)))


def write_workbook(rows: pl.DataFrame, stem: Path) -> None:
    shared, letters = list(rows.columns), "ABCDEFGHIJ"
    header = "".join(f'<c r="{letters[at]}1" t="s"><v>{at}</v></c>' for at in range(rows.width))
    line = pl.int_range(2, pl.len() + 2)
    cells = [
        pl.format(f'<c r="{letters[at]}{{}}"', line) + cell_ending(column, shared) for at, column in enumerate(rows)
    ]
    body = rows.select(pl.concat_str(pl.format('<row r="{}">', line), *cells, pl.lit("</row>")).str.join()).item()
    files = {
        "[Content_Types].xml": content_types(),
        "_rels/.rels": relationships({"officeDocument": "xl/workbook.xml"}),
        "xl/_rels/workbook.xml.rels": relationships(PARTS),
        "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{RELATIONS}">'
        '<sheets><sheet name="Rows" sheetId="1" r:id="worksheet"/></sheets></workbook>',
        "xl/styles.xml": f'<styleSheet {MAIN}><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
        "xl/sharedStrings.xml": f"<sst {MAIN}>{''.join(f'<si><t>{text}</t></si>' for text in shared)}</sst>",
        "xl/worksheets/sheet1.xml": f'<worksheet {MAIN}><sheetData><row r="1">{header}</row>{body}</sheetData>'
        "</worksheet>",
    }
    with zipfile.ZipFile(stem.with_suffix(".xlsx"), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
