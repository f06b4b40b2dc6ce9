"""Prints, as JSON, what outside readers make of the reports in a folder."""

import json
import sys
from html.parser import HTMLParser
from pathlib import Path

import cmarkgfm
from cmarkgfm.cmark import Options
from junitparser import JUnitXml
from sarif import loader


class Page(HTMLParser):
    """The elements of a page, and its text outside code."""

    def __init__(self) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.prose = ""
        self.in_code = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.add(tag)
        self.in_code |= tag == "code"

    def handle_endtag(self, tag: str) -> None:
        self.in_code &= tag != "code"

    def handle_data(self, data: str) -> None:
        if not self.in_code:
            self.prose += data


def main(folder: Path) -> None:
    cases = [case for suite in JUnitXml.fromfile(str(folder / "report.junit")) for case in suite]
    alerts = loader.load_sarif_file(str(folder / "report.sarif")).get_records()
    page = Page()
    markdown = (folder / "report.markdown").read_text(encoding="utf-8")
    page.feed(cmarkgfm.markdown_to_html_with_extensions(markdown, Options.CMARK_OPT_UNSAFE, ["table", "autolink"]))
    read = {
        "junit": {case.name: "".join(type(result).__name__ for result in case.result) for case in cases},
        "sarif": [[alert["Code"], alert["Severity"], alert["Location"]] for alert in alerts],
        "tags": sorted(page.tags),
        "prose": page.prose,
    }
    json.dump(read, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
