#!/usr/bin/env python3
"""Open the HTML report in headless Chromium and the workbook in LibreOffice and openpyxl, and check what they show.

    check_reports.py BINARY [--screenshot docs/report.png]

It also checks that workbooks from those two programs are read right. It needs openpyxl, and chromium, chromedriver
and soffice on PATH (Debian: chromium chromium-driver libreoffice-calc-nogui).
The screenshot is of the report of examples/month-end.
"""

import argparse
import base64
import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl

EXAMPLE = Path(__file__).resolve().parent.parent / "examples/month-end/tieout.yaml"
MARKUP = '</td><img src="x.png" onerror="document.title=1"><script>document.title=2</script>'
PARSER = "{date_col: date, date_layout: '2006-01-02', amount_col: amount, ref_col: ref, name_col: name}"
CONFIG = f"""version: 1
sources:
  bank: {{file_pattern: bank.csv, parser: {PARSER}}}
  books: {{file_pattern: books.csv, parser: {PARSER}}}
pairs:
  main: {{left: bank, right: books}}
"""
HEADER = ["date", "amount", "ref", "name"]
OPEN_ROWS = [
    ["2026-03-03", "9.50", "B", MARKUP],
    ["2026-03-04", "-1200.10", "C", "=1+1"],
    ["2026-03-05", "100.25", "D", "Harbour\x01 Freight\uffff"],
]
FILES = {
    "bank.csv": [["2026-03-02", "10.00", "A", "Rent"], *OPEN_ROWS],
    "books.csv": [["2026-03-02", "10.00", "A", "Rent"]],
}
CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
]
# Comma, quote, UTF-8, text in quotes, stored values rather than shown ones, and every sheet.
CSV_EXPORT = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,true,true,false,false,false,-1"


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"{name} is not on PATH")


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        sys.exit(f"FAILED: {what}: found {found!r}, expected {expected!r}")
    print(f"ok: {what}")


class Browser:
    """As much of the WebDriver protocol as these checks need."""

    def __init__(self, port: int, profile: Path) -> None:
        self.url = f"http://127.0.0.1:{port}/session"
        flags = [*CHROMIUM_FLAGS, f"--user-data-dir={profile}"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            flags.append("--no-sandbox")
        options = {
            "goog:chromeOptions": {"binary": program("chromium"), "args": flags},
            "goog:loggingPrefs": {"performance": "ALL", "browser": "ALL"},
        }
        self.url += "/" + self.call("", {"capabilities": {"alwaysMatch": options}})["sessionId"]

    def call(self, path: str, body: dict[str, Any] | None = None, method: str | None = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Content-Type": "application/json"}, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as response:
            return json.load(response)["value"]

    def element(self, xpath: str) -> str:
        (identifier,) = self.call("/element", {"using": "xpath", "value": xpath}).values()
        return f"/element/{identifier}"

    def evaluate(self, expression: str) -> Any:
        return self.call("/execute/sync", {"script": f"return {expression}", "args": []})

    def column(self, title: str) -> list[str]:
        """The cells that can be seen under one header of the first list."""
        header = f"[...document.querySelectorAll('.list th')].find(th => th.textContent == {json.dumps(title)})"
        rows = "[...document.querySelectorAll('.list tbody tr')].filter(row => row.checkVisibility())"
        return list(self.evaluate(f"{rows}.map(row => row.cells[{header}.cellIndex].textContent)"))

    def requests_from(self, page: str) -> list[str]:
        events = [json.loads(entry["message"])["message"] for entry in self.call("/se/log", {"type": "performance"})]
        sent = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
        return [request["request"]["url"] for request in sent if request["documentURL"] == page]


@contextmanager
def open_browser(profile: Path) -> Iterator[Browser]:
    with subprocess.Popen([program("chromedriver"), "--port=0"], stdout=subprocess.PIPE, text=True) as driver:
        try:
            announcements = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout or [])
            browser = Browser(int(next(filter(None, announcements))[1]), profile)
            try:
                yield browser
            finally:
                browser.call("", method="DELETE")
        finally:
            driver.terminate()


def check_page(browser: Browser, page: Path) -> None:
    browser.call("/url", {"url": page.as_uri()})
    expect("no script from the data ran", browser.call("/title"), "main: 3 exceptions to review")
    expect("markup made no element", browser.evaluate("[document.images.length, document.scripts.length]"), [0, 1])
    expect("the largest item comes first", browser.column("Amount"), ["-1,200.10", "100.25", "9.50"])

    header = browser.element("//button[text()='Amount']")
    browser.call(f"{header}/click", {})
    expect("a click sorts by value", browser.column("Amount"), ["-1,200.10", "9.50", "100.25"])
    browser.call(f"{header}/click", {})
    expect("a second click turns the order", browser.column("Amount"), ["100.25", "9.50", "-1,200.10"])

    search = browser.element("//input[@type='search']")
    browser.call(f"{search}/value", {"text": "<IMG onerror"})
    expect("a search finds the markup, as text", browser.column("Name"), [MARKUP])
    browser.call(f"{search}/clear", {})
    browser.call(f"{search}/value", {"text": "1200.10"})
    expect("a search finds an amount", browser.column("Reference"), ["C"])

    expect("nothing else was requested", browser.requests_from(page.as_uri()), [page.as_uri()])
    expect("the console is empty", browser.call("/se/log", {"type": "browser"}), [])


def save_screenshot(browser: Browser, page: Path, picture: Path) -> None:
    metrics = {"width": 1200, "height": 1046, "deviceScaleFactor": 1.5, "mobile": False}
    browser.call("/goog/cdp/execute", {"cmd": "Emulation.setDeviceMetricsOverride", "params": metrics})
    browser.call("/url", {"url": page.as_uri()})
    picture.write_bytes(base64.b64decode(browser.call("/screenshot")))


def convert(workbook: Path, form: str, folder: Path) -> None:
    profile = f"-env:UserInstallation={(workbook.parent / 'office').as_uri()}"
    command = [program("soffice"), profile, "--headless", "--convert-to", form, "--outdir", str(folder)]
    subprocess.run([*command, str(workbook)], check=True, capture_output=True, timeout=180)


def check_workbook(workbook: Path) -> None:
    folder = workbook.parent
    convert(workbook, CSV_EXPORT, folder)

    def sheet(name: str) -> list[list[Any]]:
        """Text is quoted in the export and numbers are not, so a number that was stored as text shows."""
        lines = (folder / f"{workbook.stem}-{name}.csv").read_text(encoding="utf-8")
        dates_quoted = re.sub(r"(?<=,)(\d{4}-\d\d-\d\d)(?=,)", r'"date \1"', lines)
        return list(csv.reader(dates_quoted.splitlines(), quoting=csv.QUOTE_NONNUMERIC))

    header, *rows = sheet("Unmatched left")
    cells = {title: [row[at] for row in rows] for at, title in enumerate(header)}
    amounts = [Decimal(row[1]) for row in OPEN_ROWS]
    expect("amounts are numbers", cells["Amount"], [float(amount) for amount in amounts])
    expect("dates are dates", cells["Date"], [f"date {row[0]}" for row in OPEN_ROWS])
    expect("markup and formulas are text", cells["Name"][:2], [MARKUP, "=1+1"])
    proof = {row[0]: row[2:6] for row in sheet("Proof")}
    expect("the proof has the open rows", proof["Unmatched"], [3, float(sum(amounts)), 0, 0])
    expect("the proof has the files' totals", proof["Read from the files"], [4, float(sum(amounts) + 10), 1, 10])
    summary = {row[0]: row[1] for row in sheet("Summary") if row}
    expect("the summary has the open money", summary["Open money"], float(sum(map(abs, amounts))))


def check_with_openpyxl(workbook: Path) -> None:
    header, *rows = openpyxl.load_workbook(workbook)["Unmatched left"].rows
    cells = {title.value: [(row[at].data_type, row[at].value) for row in rows] for at, title in enumerate(header)}
    expect("openpyxl finds numbers", cells["Amount"], [("n", float(row[1])) for row in OPEN_ROWS])
    expect("openpyxl finds dates", cells["Date"], [("d", datetime.fromisoformat(row[0])) for row in OPEN_ROWS])
    expect("openpyxl finds text", cells["Name"][:2], [("s", MARKUP), ("s", "=1+1")])


def check_reading(binary: Path, config: Path) -> None:
    """The same rows must come from a CSV file, from openpyxl's workbook, and from that as LibreOffice saves it."""
    rows = [["2026-03-02", "1234567.89", "00123", "Müller & <Söhne>"], ["1999-12-31", "-0.07", "4471", 'a,\n"b" _x']]
    folder, book = config.parent, openpyxl.Workbook()
    write_csv(folder / "rows.csv", rows)
    sheet = book.worksheets[0]
    sheet.append(["Statement"])
    sheet.append(HEADER)
    for day, amount, reference, name in rows:
        stored = reference if reference.startswith("0") else int(reference)
        sheet.append([datetime.fromisoformat(day), float(amount), stored, name])
        sheet.cell(sheet.max_row, 2).number_format = '#,##0 "USD"'
    book.save(folder / "rows.xlsx")
    convert(folder / "rows.xlsx", "xlsx", folder / "saved")

    def parsed(name: str) -> bytes:
        command = [str(binary), "parse", "-c", str(config), "--source", "bank", "--format", "csv"]
        return subprocess.run([*command, "--file", str(folder / name)], check=True, capture_output=True).stdout

    expect("a workbook from openpyxl is read", parsed("rows.xlsx"), parsed("rows.csv"))
    expect("a workbook from LibreOffice is read", parsed("saved/rows.xlsx"), parsed("rows.csv"))


def write_csv(path: Path, rows: list[list[str]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([HEADER, *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--screenshot", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def report(config: Path, name: str) -> Path:
            subprocess.run([arguments.binary.resolve(), "reconcile", "-c", config, "-o", folder / name], check=True)
            return folder / name

        config = folder / "tieout.yaml"
        config.write_text(CONFIG)
        for name, rows in FILES.items():
            write_csv(folder / name, rows)
        with open_browser(folder / "browser") as browser:
            check_page(browser, report(config, "report.html"))
            if arguments.screenshot:
                save_screenshot(browser, report(EXAMPLE, "example.html"), arguments.screenshot)
        workbook = report(config, "report.xlsx")
        check_workbook(workbook)
        check_with_openpyxl(workbook)
        check_reading(arguments.binary.resolve(), config)


if __name__ == "__main__":
    main()
