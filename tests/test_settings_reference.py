"""docs/settings.md lists every setting as the code defines it. Run this file to write its tables anew."""

import re
from pathlib import Path

from bicrawl_lib.settings import Settings, Template

PAGE = Path(__file__).parents[1] / "docs/settings.md"
TABLE = re.compile(r"\| Setting \| Default \|.*?\n(?=\n)", re.DOTALL)


def table(model):
    rows = ["| Setting | Default | Meaning |", "|---|---|---|"]
    for name, field in model.model_fields.items():
        if field.description:
            default = "" if field.default is None or isinstance(field.default, list | dict) else f"`{field.default}`"
            rows.append(f"| `{name}` | {default} | {field.description} |")
    return "\n".join(rows) + "\n"


def test_the_reference_is_current():
    assert TABLE.findall(PAGE.read_text(encoding="utf-8")) == [table(Settings), table(Template)]


if __name__ == "__main__":
    tables = map(table, (Settings, Template))
    PAGE.write_text(TABLE.sub(lambda _: next(tables), PAGE.read_text(encoding="utf-8")), encoding="utf-8")
